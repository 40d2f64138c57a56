"""Groups of vessels whose lumina lie close together."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from xylem_core.anatomy.outlines import CHUNK, OutlineStore


class Neighbours(NamedTuple):
    """Pairs of cells, by their positions in the table."""

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray  # mm


def neighbours(outlines: OutlineStore, distance: float) -> Neighbours:
    """Find the cells that lie close together.

    Parameters
    ----------
    outlines
        In mm.
    distance
        The greatest gap between two outlines, in mm.

    Returns
    -------
    Neighbours
        Each pair once.
    """
    distance += 1e-12  # a gap of exactly the threshold counts, however it is rounded
    reach = outlines.bounds + distance * np.array([-1, -1, 1, 1])
    found = [[np.empty(0, int), np.empty(0, int), np.empty(0)]]
    order = np.argsort(reach[:, 1])[: np.count_nonzero(~np.isnan(reach[:, 1]))]
    for start in range(0, len(order), CHUNK):  # band by band, so that few are unpacked at a time
        band = order[start : start + CHUNK]
        near = outlines.within(*reach[band, :2].min(axis=0), *reach[band, 2:].max(axis=0))
        polygons, own = outlines[near], np.searchsorted(near, band)
        first, second = shapely.STRtree(polygons).query(shapely.box(*reach[band].T))
        first, second = own[first][own[first] < second], second[own[first] < second]
        gap = shapely.distance(polygons[first], polygons[second])
        found.append([values[gap <= distance] for values in (near[first], near[second], gap)])
    return Neighbours(*map(np.concatenate, zip(*found, strict=True)))


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A label for each of `count` things, shared by those that the pairs link."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def group_columns(pairs: Neighbours, counted: np.ndarray, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Join neighbours into groups.

    Parameters
    ----------
    pairs
        From `neighbours`.
    counted
        Which cells count. The others get NaN and link nothing.
    ids
        The number of each cell.

    Returns
    -------
    dict of arrays
        `group`, `group_size`, and the nearest member's `neighbour_id` and `neighbour_gap_um`.
    """
    first, second, gap = (values[counted[pairs.first] & counted[pairs.second]] for values in pairs)
    _, group, size = np.unique(
        components(len(counted), first, second)[counted], return_inverse=True, return_counts=True
    )
    number, members, nearest, nearest_gap = np.full((4, len(counted)), np.nan)
    number[counted], members[counted] = group + 1, size[group]

    own, other, gap = np.append(first, second), np.append(second, first), np.tile(gap, 2)
    order = np.lexsort((other, gap.round(12)))
    closest = order[np.unique(own[order], return_index=True)[1]]
    nearest[own[closest]], nearest_gap[own[closest]] = ids[other[closest]], gap[closest] * 1e3
    return {"group": number, "group_size": members, "neighbour_id": nearest, "neighbour_gap_um": nearest_gap}
