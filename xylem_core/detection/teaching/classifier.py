"""Kernel logistic regression that corrects the network's verdicts, and only on cells like the examples."""

from typing import NamedTuple

import numpy as np

# These were chosen on the tuning species.
REACH = 3  # the distance in traits over which an example tells
STRENGTH = 3  # the log-odds by which a lesson can typically outvote the network
# Two deletions must not condemn all that looks like them. So the network's vessels are examples too, worth
# this many together at first, and less with each true example.
TRUST, FADING = 16, 0.87
STAND_INS, MOST_EXAMPLES = 40, 400


class Examples(NamedTuple):
    """Cells with a verdict."""

    traits: np.ndarray
    prior: np.ndarray  # the network's log-odds
    is_vessel: np.ndarray

    def only(self, chosen: np.ndarray) -> "Examples":
        """The examples that a mask or indices choose."""
        return Examples(*(column[chosen] for column in self))


def balanced_sample(is_vessel: np.ndarray, most: int = MOST_EXAMPLES) -> np.ndarray:
    """The positions of at most half of `most` examples of each kind, evenly spread.

    Examples
    --------
    >>> balanced_sample(np.array([True, True, True, True, False]), 4).tolist()
    [0, 3, 4]
    """
    return np.concatenate([_spread(np.flatnonzero(is_vessel == kind), most // 2) for kind in (True, False)])


def log_odds(examples: Examples, traits: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Judge candidates.

    Parameters
    ----------
    examples
        What has been taught. With none, the network's verdicts stand.
    traits, prior
        The candidates, and the network's log-odds that each is a vessel.

    Returns
    -------
    ndarray
        The log-odds after the lesson: 0 or more for a vessel.
    """
    if not len(examples.prior):
        return prior
    examples = examples.only(balanced_sample(examples.is_vessel))
    found, odds, count = prior >= 0, prior.copy(), len(examples.prior)
    own = _spread(np.flatnonzero(found), STAND_INS)
    stand_ins = Examples(traits[own], prior[own], np.ones(len(own), bool))
    both = Examples(*map(np.concatenate, zip(examples, stand_ins, strict=True)))
    weight = np.append(np.ones(count), np.full(len(own), TRUST * FADING**count / STAND_INS))
    odds[found] += _shift(both, weight, traits[found])
    odds[~found] += _shift(examples, weight[:count], traits[~found])  # only the user speaks for these
    return odds


def most_instructive(examples: Examples, traits: np.ndarray, odds: np.ndarray) -> int:
    """The position of the candidate to ask about: one that is uncertain, and unlike the examples."""
    likeness = _likeness(traits, examples.traits[-MOST_EXAMPLES:]).max(axis=1, initial=0)
    return int(np.argmax(np.sqrt(1.001 - likeness**2) / (np.abs(odds) + 0.5)))


def _shift(examples: Examples, weight: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """What the examples add to the log-odds of cells with these traits."""
    kernel, shares = STRENGTH**2 * _likeness(examples.traits, examples.traits), np.zeros(len(weight))
    for _ in range(50):  # Newton's method, in short steps since it overshoots where the network was sure
        chance = (1 + np.tanh((examples.prior + kernel @ shares) / 2)) / 2
        curvature = (weight * chance * (1 - chance))[:, None] * kernel + np.eye(len(weight))
        step = np.linalg.solve(curvature, weight * (examples.is_vessel - chance) - shares)
        length = np.abs(kernel @ step).max()
        shares += step / max(1, length)
        if length < 1e-2:
            break
    parts = np.array_split(traits, len(traits) // 20_000 + 1)
    return STRENGTH**2 * np.concatenate([_likeness(part, examples.traits) @ shares for part in parts])


def _likeness(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    squared = (one**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * one @ other.T
    return np.exp(-squared.clip(0) / (2 * REACH**2))


def _spread(positions: np.ndarray, most: int) -> np.ndarray:
    return positions[np.linspace(0, len(positions) - 1, min(most, len(positions))).round().astype(int)]
