"""Groups of vessels whose lumina lie close together."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

__all__ = ["Neighbours", "components", "group_columns", "neighbours"]

_CHUNK = 20_000


class Neighbours(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray  # mm


def neighbours(tree: shapely.STRtree, distance: float) -> Neighbours:
    """Each pair of the tree's polygons whose outlines come within `distance` mm, once."""
    polygons, found = tree.geometries, []
    distance += 1e-12  # a gap of exactly the threshold counts, however it is rounded
    for start in range(0, len(polygons) + 1, _CHUNK):
        bounds = shapely.bounds(polygons[start : start + _CHUNK]) + distance * np.array([-1, -1, 1, 1])
        first, second = tree.query(shapely.box(*bounds.T))
        once = first + start < second
        first, second = first[once] + start, second[once]
        gap = shapely.distance(polygons[first], polygons[second])
        found.append([values[gap <= distance] for values in (first, second, gap)])
    return Neighbours(*map(np.concatenate, zip(*found, strict=True)))


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A label for each of `count` things, shared by those that the pairs link."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def group_columns(pairs: Neighbours, counted: np.ndarray, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Group, group size and nearest member. Vessels that are not `counted` get NaN and link nothing."""
    first, second, gap = (values[counted[pairs.first] & counted[pairs.second]] for values in pairs)
    _, group, size = np.unique(
        components(len(counted), first, second)[counted], return_inverse=True, return_counts=True
    )
    number, members, nearest, nearest_gap = np.full((4, len(counted)), np.nan)
    number[counted], members[counted] = group + 1, size[group]

    own, other, gap = np.append(first, second), np.append(second, first), np.tile(gap, 2)
    order = np.argsort(gap, kind="stable")
    closest = order[np.unique(own[order], return_index=True)[1]]
    nearest[own[closest]], nearest_gap[own[closest]] = ids[other[closest]], gap[closest] * 1e3
    return {"group": number, "group_size": members, "neighbour_id": nearest, "neighbour_gap_um": nearest_gap}
