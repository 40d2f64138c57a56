"""Boundaries as evenly spaced points, with the hand's jitter known, for many nearest-point queries."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree

from xylem_core.anatomy.polygons import parts
from xylem_core.rings.polylines import along, cross, smoothed, travelled, unit

# Both in tolerances.
LEAST_SMOOTHING = 2.5  # keeps waves ten times as long, and removes those twice as long
CLICKED = 9  # a line with vertices this far apart was not drawn freehand, and keeps its corners


class SmoothedLine:
    """One line. `drawn` and `smooth` are corresponding points, at distances `steps` along the drawn line."""

    def __init__(self, line: shapely.LineString, tolerance: float, smoothing: float = 0) -> None:
        self.vertices = shapely.get_coordinates(line)
        self.closed, length = bool(line.is_closed), line.length
        if self.closed:  # so that it does not matter where the loop was begun
            first = np.diff(travelled(self.vertices)).round(9).argmax()
            self.vertices = np.vstack([self.vertices[first:-1], self.vertices[: first + 1]])
        corners = shapely.get_num_points(line.simplify(1e-7 * tolerance, preserve_topology=False))
        least = LEAST_SMOOTHING * tolerance
        count = int(np.clip(2.5 * length / least + 1e-6, 400, 20_000))
        sigma = 1e-4 * tolerance if length / corners > CLICKED * tolerance else max(least, smoothing)
        sigma = max(sigma, _jitter_scale(self.vertices))
        sigma = min(sigma, length / (30 if self.closed else 15))
        self.steps = np.linspace(0, length, count + 1)
        self.drawn = along(self.vertices, self.steps)
        self.smooth = smoothed(self.drawn, sigma * count / length, self.closed)


def _jitter_scale(vertices: np.ndarray) -> float:
    """The blur in mm after which vertex noise lengthens a line by about 0.1%.

    Noise makes successive turns alternate; a true bend does not.
    """
    if len(vertices) < 10:
        return 0
    steps = np.diff(vertices, axis=0)
    spacing = np.hypot(*steps.T).mean()
    turns = cross(steps[:-1], steps[1:]) / spacing
    variance = max(-np.median(turns[:-1] * turns[1:]) / 2, 0)
    return float(np.cbrt(variance * spacing / 0.003))


class Projection(NamedTuple):
    """Where points fall on a boundary."""

    distance: np.ndarray
    side: np.ndarray  # distance from the tangent there, positive on the left
    tangent: np.ndarray  # of the smoothed line
    curve: np.ndarray
    place: np.ndarray  # a fractional index into that curve's points
    beyond: np.ndarray  # past an open end


class LineIndex:
    """The lines of one boundary: as drawn, or with `smoothing` blurred over at least that many mm."""

    def __init__(self, lines: shapely.Geometry, tolerance: float, smoothing: float | None = None) -> None:
        self.curves = [
            SmoothedLine(line, tolerance, smoothing or 0) for line in parts(lines, 1) if line.length > 0
        ]
        points = [curve.drawn if smoothing is None else curve.smooth for curve in self.curves]
        self._starts = np.vstack([p[:-1] for p in points])
        self._steps = np.vstack([np.diff(p, axis=0) for p in points])
        self._tangents = unit(np.vstack([np.diff(curve.smooth, axis=0) for curve in self.curves]))
        self._counts = np.array([len(p) - 1 for p in points])
        self._firsts = np.cumsum(self._counts) - self._counts
        self._owners = np.repeat(np.arange(len(points)), self._counts)
        self._open = np.array([not curve.closed for curve in self.curves])
        self._tree = cKDTree(self._starts + self._steps / 2, leafsize=32, balanced_tree=False)

    def nearest(self, points: np.ndarray) -> Projection:
        """Past an open end, the distance is that to the line's straight continuation."""
        segment = self._tree.query(points)[1]
        curve = self._owners[segment]
        index = segment - self._firsts[curve]
        step, tangent, offset = self._steps[segment], self._tangents[segment], points - self._starts[segment]
        share = (offset * step).sum(axis=1) / np.maximum((step**2).sum(axis=1), 1e-300)
        beyond = self._open[curve] & (
            ((index == 0) & (share < 0)) | ((index == self._counts[curve] - 1) & (share > 1))
        )
        share = share.clip(0, 1)
        offset -= share[:, None] * step
        side = cross(tangent, offset)
        distance = np.where(beyond, np.abs(side), np.hypot(*offset.T))
        return Projection(distance, side, tangent, curve, index + share, beyond)
