"""Finding the feature that another takes the place of."""

import numpy as np
import shapely


def contained(polygons: np.ndarray, x: np.ndarray, y: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Pairs of a polygon and a point in it, as two rows of indices."""
    left, bottom, right, top = shapely.total_bounds([*polygons, None])
    near = np.flatnonzero(among & (x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    point, polygon = shapely.STRtree(polygons).query(shapely.points(x[near], y[near]), "within")
    return np.array([polygon, near[point]])


def one_to_one(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of pairs that share a member, the earliest."""
    earliest = np.intersect1d(np.unique(first, return_index=True)[1], np.unique(second, return_index=True)[1])
    return first[earliest], second[earliest]
