"""Small operations on polylines in mm."""

from typing import Any

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from xylem_core.anatomy.polygons import parts

TOUCH = 1e-7  # mm; things nearer than this are in contact


def chained(lines: Any) -> shapely.Geometry:
    """Lines joined where one goes on from another in the same direction."""
    return shapely.line_merge(
        shapely.multilinestrings(parts(lines, 1)) or shapely.MultiLineString(), directed=True
    )


def clipped(geometry: shapely.Geometry, area: shapely.Geometry) -> shapely.Geometry:
    """The part inside an area; quick where that is all of it and the area is prepared."""
    return geometry if area.covers(geometry) else geometry & area


def filled(area: shapely.Geometry) -> shapely.Geometry:
    """Without holes."""
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(parts(area, 2))))


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Positive where `second` points to the left of `first`."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def travelled(points: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its vertices."""
    x, y = (points[1:] - points[:-1]).T
    return np.concatenate([[0], np.sqrt(x * x + y * y).cumsum()])


def along(points: np.ndarray, distances: Any) -> np.ndarray:
    """The points at these distances along a polyline."""
    return as_xy(np.interp(distances, travelled(points), points @ (1, 1j)))


def portion(points: np.ndarray, start: float, stop: float) -> np.ndarray:
    """The polyline between two distances along it. shapely's `substring` walks the vertices in Python."""
    steps = travelled(points)
    between = (steps > start + 1e-12) & (steps < stop - 1e-12)
    return np.vstack([along(points, start), points[between], along(points, stop)])


def samples(lines: shapely.Geometry, count: int = 50) -> np.ndarray:
    """Points in the middle of `count` equal stretches of a line or lines."""
    merged = shapely.multilinestrings(parts(lines, 1)) or shapely.MultiLineString()
    return shapely.line_interpolate_point(merged, (np.arange(count) + 0.5) / count, normalized=True)


def smoothed(points: np.ndarray, sigma: float, closed: bool) -> np.ndarray:
    """Evenly spaced points blurred over `sigma` of them, without shrinking a curve (Tukey's twicing)."""

    def blur(values: np.ndarray) -> np.ndarray:
        if closed:
            return gaussian_filter1d(values[:-1], sigma, axis=0, mode="wrap")[[*range(len(values) - 1), 0]]
        margin = int(4 * sigma + 1)
        padded = np.pad(values, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
        return gaussian_filter1d(padded, sigma, axis=0)[margin:-margin]

    blurred = blur(points)
    return blurred + blur(points - blurred)


def as_xy(points: np.ndarray) -> np.ndarray:
    """Complex points as rows of (x, y)."""
    return np.stack([points.real, points.imag], axis=-1)


def heading(points: np.ndarray, tolerance: float) -> np.ndarray:
    """The direction in which a polyline leaves its first point behind."""
    length = travelled(points)[-1]
    return unit(points[0] - along(points, min(length / 4, max(5 * tolerance, 0.02 * length))))
