"""Where the vessels lie and how large they are. All lengths are in fibre widths."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from xylem_core.simulation.rng import Rng
from xylem_core.simulation.stem import Stem

# Ranges of: the earlywood radius, latewood radius as its share, lumen cover, and chance of a neighbour.
_POROSITIES = {
    "diffuse": ((1.4, 4.8), (0.5, 1.0), (0.04, 0.30), (0.05, 0.65)),
    "crowded": ((1.6, 5.0), (0.35, 0.8), (0.35, 1.3), (0.1, 0.6)),
    "semi-ring": ((2.0, 7.5), (0.25, 0.5), (0.06, 0.8), (0.05, 0.5)),
    "ring": ((4.5, 28.0), (0.12, 0.28), (0.04, 0.25), (0.0, 0.5)),
    "sparse": ((3.0, 14.0), (0.6, 1.0), (0.06, 0.25), (0.05, 0.55)),
    "root": ((1.3, 3.5), (0.8, 1.0), (0.15, 0.9), (0.1, 0.5)),
}
SMALLEST = 0.95


@dataclass
class Vessels:
    """The vessels of a stem as ellipses."""

    points: np.ndarray  # (n, 2)
    size: np.ndarray  # radius of the equal-area circle, wall included
    stretch: np.ndarray  # radial over tangential diameter
    direction: np.ndarray  # of the radius, in radians


def place_vessels(rng: Rng, stem: Stem, rays: np.ndarray) -> Vessels:
    """Vessels, solitary and in multiples, clear of the broad `rays` (rows of angle and half-angle)."""
    radius, angle, size, grouping = _first_vessels(rng, stem)
    radius, angle, size, group = _multiples(rng, radius, angle, size, grouping)
    keep = (radius - size > stem.pith) & (radius + size < stem.cambium)
    for middle, half in rays:
        keep &= np.abs(angle - middle) > half + 0.5 * size / radius.clip(1)
    points = stem.place(radius, angle)
    keep &= stem.shows(points, 1.5 * size)
    crowded = stem.porosity in ("crowded", "root") or rng.bernoulli(0.3)
    spacing = rng.uniform(0.72, 0.95) if crowded else rng.uniform(0.95, 1.3)
    keep[keep] = without_overlaps(points[keep], size[keep], group[keep], spacing)
    count = int(keep.sum())
    stretch = (rng.uniform(1.4, 2) if rng.bernoulli(0.08) else rng.uniform(0.95, 1.45)) * rng.lognormal(
        0, 0.11, count
    )
    direction = angle[keep] + stem.heading + rng.normal(0, 0.22, count)
    return Vessels(points[keep], size[keep], stretch, direction)


def _first_vessels(rng: Rng, stem: Stem) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    radii, *spans = _POROSITIES[stem.porosity]
    early, (late, cover, grouping) = rng.log_uniform(*radii), (rng.uniform(*span) for span in spans)
    porous_ring = stem.porosity == "ring"
    small = max(SMALLEST * 1.15, late * (min(early, 10) if porous_ring else early))
    radius, angle = stem.scatter(rng, stem.pith, stem.cambium, cover / (np.pi * small**2))
    _, since, until = stem.season(radius)
    phase = since / (since + until)
    top = small * 1.5 if porous_ring else early
    size = top + (small - top) * phase ** rng.log_uniform(0.5, 3)
    probability = (small / size) ** 2 * (1 - rng.uniform(0, 0.85) * phase**2)
    if rng.bernoulli(0.7 if porous_ring else 0.2):  # flames or tangential bands
        x, y = angle * (stem.inner + stem.outer) / 2, radius
        pattern = rng.smooth_field(x, y / 5, 9) if rng.bernoulli(0.6) else rng.smooth_field(x / 5, y, 6)
        probability *= pattern > 0
    if stem.root:
        size = early * (0.6 + 0.6 * np.minimum(1, radius / min(stem.cambium, 60)))
    keep = (rng.random(len(size)) < probability) & (stem.root | ((since > 0.7 * size) & (until > 0.7 * size)))
    radius, angle, size = radius[keep], angle[keep], size[keep]
    size = size * rng.lognormal(0, rng.uniform(0.1, 0.32), len(size))
    if rng.bernoulli(
        0.1 if stem.porosity == "sparse" else 0.3
    ):  # a second, much narrower kind among the others
        size = np.where(rng.random(len(size)) < 0.3, size * rng.uniform(0.3, 0.6, len(size)), size)

    if porous_ring or (stem.porosity == "semi-ring" and rng.bernoulli(0.6)):
        depth = early * rng.uniform(1.2, 5)
        first, turn = stem.scatter(rng, stem.pith, stem.cambium, rng.uniform(0.3, 1) / early**2)
        _, since, until = stem.season(first)
        wide = early * rng.lognormal(0, 0.18, len(first)) * (1 - 0.3 * np.minimum(1, since / depth))
        keep = (since > 0.9 * wide) & (since < depth + wide) & (until > wide)
        radius, angle, size = (
            np.append(a[keep], b) for a, b in ((first, radius), (turn, angle), (wide, size))
        )
    if not stem.root:
        size = size * np.clip(0.45 + (radius - stem.pith) / 45, 0, 1)  # juvenile wood
    return radius, angle, np.maximum(size, SMALLEST), grouping


def _multiples(
    rng: Rng, radius: np.ndarray, angle: np.ndarray, size: np.ndarray, grouping: float
) -> tuple[np.ndarray, ...]:
    """Grow chains from the founders: overlapping members come to share a flat wall."""
    members = [(radius, angle, size, np.arange(len(size)))]
    sideways = rng.choice([0.12, 0.3, 0.9])
    closest = rng.choice([0.42, 0.25])  # pressed hard, the middle members are mere slices
    for _ in range(6):
        radius, angle, size, group = members[-1]
        grows = rng.random(len(size)) < grouping
        radius, angle, size, group = radius[grows], angle[grows], size[grows], group[grows]
        next_size = np.maximum(SMALLEST, size * rng.uniform(0.55, 1.12, len(size)))
        step = (size + next_size) * rng.uniform(closest, closest + 0.43, len(size))
        step = np.maximum(step, np.maximum(size - (1.1 - 2 * closest) * next_size, 1.1))
        turn = rng.normal(0, sideways, len(size)) + np.pi * (group % 2)
        members.append(
            (radius + step * np.cos(turn), angle + step * np.sin(turn) / radius.clip(1), next_size, group)
        )
    return tuple(np.concatenate(column) for column in zip(*members, strict=True))


def without_overlaps(points: np.ndarray, size: np.ndarray, group: np.ndarray, spacing: float) -> np.ndarray:
    """Of two vessels of different groups that press too hard on each other, the first placed stays."""
    keep = np.ones(len(size), bool)
    if not len(size):
        return keep
    pairs = KDTree(points).query_pairs(2 * spacing * size.max(), output_type="ndarray")
    a, b = pairs.T
    close = np.hypot(*(points[a] - points[b]).T) < spacing * (size[a] + size[b])
    pairs = pairs[close & (group[a] != group[b])]
    for first, second in pairs[np.argsort(pairs[:, 1])].tolist():
        if keep[first]:
            keep[second] = False
    return keep
