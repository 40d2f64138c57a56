"""Scores for thin structures in 2D or 3D, which forgive a slightly wrong thickness."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from xylem_core.errors import InputError
from xylem_core.evaluation.pixels import confusion_matrix, detection_scores, ratio

RULES = ("ignore", "weight")


def filament_scores(
    truth: np.ndarray,
    predicted: np.ndarray,
    region: np.ndarray | None = None,
    tolerance: float = 0,
    rule: str = "ignore",
) -> dict[str, float]:
    """Score thin structures in a way that forgives a slightly wrong thickness.

    Parameters
    ----------
    truth, predicted
        Binary arrays of one shape, in 2D or 3D.
    region
        A mask of the pixels that count.
    tolerance
        σ in pixels.
    rule
        A background pixel at a distance d ≤ σ from the truth counts 0 under "ignore", and d/σ under "weight".

    Returns
    -------
    dict
        F1, precision, recall, specificity and MCC.

    Examples
    --------
    >>> filament_scores(np.eye(5), np.eye(5) + np.eye(5, k=1), tolerance=1)["f1"]
    1.0
    """
    if rule not in RULES or tolerance < 0:
        raise InputError(f"Give a tolerance of 0 or more, and one of the rules {' and '.join(RULES)}.")
    truth, predicted = np.asarray(truth) > 0, np.asarray(predicted) > 0
    weight = np.ones(truth.shape) if region is None else (np.asarray(region) > 0).astype(float)
    if tolerance and truth.any() and weight.shape == truth.shape:
        distance = distance_transform_edt(~truth)
        near = ~truth & (distance <= tolerance)
        weight[near] *= distance[near] / tolerance if rule == "weight" else 0
    (tn, fp), (fn, tp) = confusion_matrix(truth, predicted, 2, weight)
    return detection_scores(tp, fp, fn) | {
        "specificity": ratio(tn, tn + fp),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def disc_region(valid: np.ndarray, centre: Sequence[float], radius: float) -> np.ndarray:
    """Narrow a mask to a disc, or in 3D a ball.

    Parameters
    ----------
    valid
        The mask.
    centre, radius
        In pixels. The centre is in the array's axis order.

    Returns
    -------
    ndarray of bool
        The part of the mask in the disc.
    """
    if len(centre) != np.ndim(valid):
        raise InputError(
            f"The centre has {len(centre)} coordinates. Give {np.ndim(valid)}, one for each axis."
        )
    axes: tuple[np.ndarray, ...] = np.indices(np.shape(valid), sparse=True)
    squares = sum((axis - middle) ** 2 for axis, middle in zip(axes, centre, strict=True))
    return (np.asarray(valid) > 0) & (squares <= radius**2)
