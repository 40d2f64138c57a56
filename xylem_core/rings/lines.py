"""Small operations on polylines in mm."""

from typing import Any

import numpy as np
import shapely

__all__ = [
    "TOUCH",
    "along",
    "chained",
    "clipped",
    "cross",
    "filled",
    "parts",
    "portion",
    "samples",
    "travelled",
    "unit",
]

TOUCH = 1e-7  # mm; things nearer than this are in contact


def parts(geometry: Any, dimension: int) -> np.ndarray:
    """The lines (1) or polygons (2) in a geometry or an array of them."""
    found = np.array(geometry, object, ndmin=1)
    while (shapely.get_type_id(found) >= shapely.GeometryType.MULTIPOINT).any():
        found = shapely.get_parts(found)
    return found[(shapely.get_dimensions(found) == dimension) & ~shapely.is_empty(found)]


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
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def travelled(points: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its vertices."""
    x, y = (points[1:] - points[:-1]).T
    return np.concatenate([[0], np.sqrt(x * x + y * y).cumsum()])


def along(points: np.ndarray, distances: Any) -> np.ndarray:
    """The points at these distances along a polyline."""
    found = np.interp(distances, travelled(points), points[:, 0] + 1j * points[:, 1])
    return np.stack([found.real, found.imag], axis=-1)


def portion(points: np.ndarray, start: float, stop: float) -> np.ndarray:
    """The polyline between two distances along it."""
    steps = travelled(points)
    between = (steps > start + 1e-12) & (steps < stop - 1e-12)
    return np.vstack([along(points, start), points[between], along(points, stop)])


def samples(lines: shapely.Geometry, count: int = 50) -> np.ndarray:
    """Points in the middle of `count` equal stretches of a line or lines."""
    merged = shapely.multilinestrings(parts(lines, 1))
    return shapely.line_interpolate_point(merged, (np.arange(count) + 0.5) / count, normalized=True)
