"""Axial parenchyma and oil cells: wide, thin-walled cells of the wood that are no vessels."""

import numpy as np
from scipy.spatial import KDTree

from xylem_core.simulation.rng import Rng
from xylem_core.simulation.stem import Stem
from xylem_core.simulation.vessels import Vessels, without_overlaps

WIDEST_LONE = 0.65  # radius, in fibre widths


def axial_parenchyma(
    rng: Rng, stem: Stem, vessels: Vessels, points: np.ndarray, radius: np.ndarray, arc: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which seeds are lone cells of parenchyma, and which lie in its sheaths, wings and bands.

    Parameters
    ----------
    points, radius, arc
        Each seed's (x, y), its distance from the pith and its way round the stem, in fibre widths.
    """
    sparse = stem.porosity in ("sparse", "ring")
    soft = np.zeros(len(points), bool)
    lone = rng.random(len(points)) < rng.choice([0, 0.03, 0.1, 0.2], p=[0.33, 0.3, 0.27, 0.1])
    if rng.bernoulli(0.75 if sparse else 0.2):
        soft |= _paratracheal(rng, vessels, points, widest=6 if sparse else 2.5)
    if stem.root:
        return lone, soft
    if rng.bernoulli(0.1):
        patches = rng.smooth_field(arc / rng.uniform(2, 8), radius, rng.log_uniform(1.5, 6))
        soft |= patches > rng.uniform(0.6, 1.4)
    if rng.bernoulli(0.35 if sparse else 0.06):
        period = rng.log_uniform(5, 35)
        wavy = radius + rng.uniform(0.05, 0.3) * period * rng.smooth_field(arc / 2, radius, 1.5 * period)
        soft |= wavy % period < max(1, period * rng.uniform(0.08, 0.4))
    if rng.bernoulli(0.3):
        soft |= stem.season(radius)[1] < rng.uniform(1, 4) * (2 if stem.porosity == "ring" else 1)
    return lone, soft


def _paratracheal(rng: Rng, vessels: Vessels, points: np.ndarray, widest: float) -> np.ndarray:
    """Sheaths, which may be drawn out sideways into wings that meet."""
    if len(vessels.size) < 3 or not len(points):
        return np.zeros(len(points), bool)
    nearest = KDTree(vessels.points).query(points, k=3)[1]
    size = vessels.size[nearest]
    offset = (points[:, None] - vessels.points[nearest]) @ (1, 1j) * np.exp(-1j * vessels.direction[nearest])
    sheath = np.minimum(rng.uniform(0.7, widest), size)
    sheath *= 1 + 0.4 * rng.smooth_field(points[:, :1], points[:, 1:], 6)
    wings = rng.uniform(1.3, 3) if rng.bernoulli(0.35) else 1
    return (np.hypot(offset.real, offset.imag / wings) < size + sheath).any(axis=1)


def swollen_radii(
    rng: Rng, vessels: Vessels, lone: np.ndarray, massed: np.ndarray, file: np.ndarray, gap: np.ndarray
) -> np.ndarray:
    """The radius of each seed's cell in fibre widths if it is wide and round, and otherwise 0.

    Massed parenchyma, its oil cells and whole files of fibres can be as wide as another wood's vessels.
    The widest lie beside a vessel, from which each seed is `gap` fibre widths away.
    """
    count, parenchyma = len(file), lone | massed
    # They stay well under this wood's own vessels, or nothing would tell the two apart.
    widest = float(np.clip(0.42 * np.quantile(vessels.size, 0.3), 0.55, 1.7)) if len(vessels.size) else 0.55
    beside = gap < rng.uniform(3, 7)
    radius = np.where(beside, widest * rng.uniform(0.6, 1), min(widest, 0.85) * rng.uniform(0.7, 1))
    radius *= parenchyma & rng.bernoulli(0.85)
    if rng.bernoulli(0.55 if widest > 1.4 else 0.3):
        wide_file = rng.random(file.max(initial=0) + 1)[file] < rng.uniform(0, 0.35)
        fibres = ~parenchyma & (wide_file | (rng.random(count) < rng.uniform(0, 0.1)))
        radius[fibres] = min(widest, 1.2) * rng.uniform(0.6, 1)
        massed = massed | wide_file
    if widest > 1.2 and rng.bernoulli(0.45):
        radius[parenchyma & beside & (rng.random(count) < rng.uniform(0.02, 0.1))] = widest * rng.uniform(
            1.1, 1.5
        )
    # A wide cell on its own could not be told from a latewood vessel.
    return np.where(massed, radius, np.minimum(radius, WIDEST_LONE)) * rng.lognormal(0, 0.2, count)


def crowded_out(rng: Rng, points: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Which seeds give up their room when those with a `radius` swell to it, the widest as a rule first."""
    gone = radius > 0
    order = np.argsort(-radius * rng.lognormal(0, 0.15, len(radius)))[: gone.sum()]
    stays = order[without_overlaps(points[order], radius[order], order, 0.72)]
    if len(stays):
        distance, nearest = KDTree(points[stays]).query(points, distance_upper_bound=radius.max())
        gone |= distance < 0.85 * np.append(radius[stays], 0)[nearest]
    gone[stays] = False
    return gone
