"""Whole ring boundaries from the evidence: each a growth front, pulled onto the ridge that it follows."""

from typing import NamedTuple

import cv2
import numpy as np
import shapely

from xylem_core.detection.boundaries.fronts import GrowthFronts, ridge_points
from xylem_core.detection.boundaries.paths import STEP, best_path, evenly, normals_of
from xylem_core.detection.evidence import Evidence, sample
from xylem_core.rings.polylines import as_xy

REACH, STIFFNESS = 24, 2.0
LEAST_SEED, LEAST_CONFIDENCE = 0.3, 0.43
SHORT = 60  # px; a line this short needs twice the confidence
CLEARANCE = 5  # px between two boundaries
BESIDE = 9  # px from a line, where wood must lie on both sides


class Boundary(NamedTuple):
    """A suggested ring boundary, in the view's pixels."""

    points: np.ndarray  # complex; the pith is a quarter turn back from their course
    confidence: float
    outwardness: float  # how sure the network is of that side, from −1 to 1

    @property
    def line(self) -> shapely.LineString:
        """Its points as a line."""
        return shapely.LineString(as_xy(self.points))


def trace_boundaries(evidence: Evidence, wood: shapely.Geometry) -> list[Boundary]:
    """Lines that are closed or end at the edge of `wood`, or on a neighbour. None crosses another."""
    ridges = ridge_points(evidence)
    if len(ridges.points) < SHORT / 4:
        return []
    fronts, ridge = GrowthFronts(ridges, evidence.view.height, evidence.view.width), evidence.ridge.copy()
    tree, spent = shapely.STRtree(shapely.points(as_xy(ridges.points))), ridges.strength < LEAST_SEED
    found: list[Boundary] = []
    while not spent.all():
        mark = int(spent.argmin())
        spent[mark] = True
        front = fronts.through(mark)
        if len(front) < 2:
            continue
        seed = ridges.points[mark]
        guide, pins = _pinned(front, seed)
        path = _piece_at(seed, best_path(ridge, guide, pins, REACH, STIFFNESS), wood, [b.line for b in found])
        if path is None:
            continue
        normals = normals_of(path)
        boundary = Boundary(
            path, _confidence(evidence, ridge, path), float(evidence.outwardness(path, normals).mean())
        )
        spent[tree.query(boundary.line, "dwithin", CLEARANCE)] = True
        if boundary.confidence >= LEAST_CONFIDENCE * np.clip(4 * SHORT / boundary.line.length, 1, 4) ** 0.5:
            cv2.polylines(ridge, [as_xy(path).astype(np.int32)], False, (0,), 2 * CLEARANCE + 3)
            found.append(boundary)
    return [boundary for boundary in found if _within_wood(evidence, boundary.points)]


def _pinned(front: np.ndarray, seed: complex) -> tuple[np.ndarray, list[int]]:
    """A closed front is opened at the seed, so that both its ends are pinned there."""
    closed, guide = front[0] == front[-1], evenly(front)
    nearest = int(np.abs(guide - seed).argmin())
    if not closed:
        return guide, [nearest]
    guide = np.roll(guide[:-1], -nearest)
    return np.append(guide, guide[0]), [0, len(guide)]


def _piece_at(
    seed: complex, path: np.ndarray, wood: shapely.Geometry, others: list[shapely.LineString]
) -> np.ndarray | None:
    """The stretch of `path` round `seed` that stays in the wood and crosses nothing."""
    line = shapely.LineString(as_xy(path))
    pieces = shapely.get_parts(shapely.line_merge(line & wood, directed=True))
    if crossed := [other for other in others if other.intersects(line)]:
        merged = shapely.multilinestrings(pieces) - shapely.union_all(shapely.buffer(crossed, 0.05))
        pieces = shapely.get_parts(shapely.line_merge(merged, directed=True))
    pieces = pieces[shapely.dwithin(pieces, shapely.Point(seed.real, seed.imag), 2 * CLEARANCE)]
    if (
        not len(pieces)
        or not (piece := max(pieces, key=shapely.length)).is_simple
        or piece.length < SHORT / 2
    ):
        return None
    return evenly(shapely.get_coordinates(piece) @ (1, 1j))


def _confidence(evidence: Evidence, ridge: np.ndarray, path: np.ndarray) -> float:
    """The mean evidence where there could be some: in the picture, and in sound wood."""
    visible = evidence.shows(path) * (evidence.in_wood(path) + 0.05) * (1 - 0.8 * evidence.damaged(path))
    return float(sample(ridge, path) @ visible / max(visible.sum(), 1 / STEP))


def _within_wood(evidence: Evidence, path: np.ndarray) -> bool:
    """The cambium guides the fronts, but is no boundary between two rings."""
    return all(evidence.in_wood(path + side * normals_of(path)).mean() > 0.85 for side in (-BESIDE, BESIDE))
