"""Cells that an edge cuts: what is seen of them, and the whole that it is a part of.

A cut cell is completed from its uncut arc, and counts by the share of it that is seen. Nothing is
extrapolated where nothing is cut.
"""

from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.anatomy.outlines import OutlineStore
from xylem_core.anatomy.polygons import polygonal
from xylem_core.anatomy.shape import shape_columns

MOST_COMPLETED = 2  # times the largest area that is seen of any cell of its ring
_MOST_STEPS = 300_000  # along edges, which bounds the memory
_VERTICES = 48  # of a fitted ellipse


class Completion(NamedTuple):
    """The whole cells that cut ones are parts of."""

    area_um2: np.ndarray
    aspect: np.ndarray
    share: np.ndarray  # of each that is seen


def near_edges(outlines: OutlineStore, areas: list[shapely.Geometry], distance: float) -> list[np.ndarray]:
    """For each area, the positions of the cells whose bounds come within about `distance` mm of its edge."""
    if not len(outlines) or not any(areas):
        return [np.empty(0, int) for _ in areas]
    polygons, area = shapely.get_parts(areas, return_index=True)
    rims, polygon = shapely.get_rings(polygons, return_index=True)
    size = np.median(np.nan_to_num(outlines.bounds[:, 2] - outlines.bounds[:, 0]))
    step = max(size, shapely.length(rims).sum() / _MOST_STEPS)  # short steps have tight bounds
    points, rim = shapely.get_coordinates(shapely.segmentize(rims, step), return_index=True)
    within = rim[1:] == rim[:-1]
    steps = shapely.STRtree(shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1)[within]))
    owner, pairs = area[polygon[rim[1:][within]]], []
    for chunk in outlines.chunks():
        corners = (outlines.bounds[chunk] + distance * np.array([-1, -1, 1, 1])).T
        cell, step_of = steps.query(shapely.box(*corners))
        pairs.append(owner[step_of] * len(outlines) + chunk.start + cell)
    area, cell = np.divmod(np.unique(np.concatenate(pairs)), len(outlines))
    return np.split(cell, np.searchsorted(area, range(1, len(areas))))


def reaching(outlines: OutlineStore, area: shapely.Geometry, distance: float) -> np.ndarray:
    """The positions of the cells that come within `distance` mm of an area's edge."""
    (near,), edge = near_edges(outlines, [area], distance), area.boundary
    shapely.prepare(edge)
    return near[shapely.dwithin(edge, outlines[near], distance)]


def clip(polygons: np.ndarray, area: shapely.Geometry) -> np.ndarray:
    """The part of each small polygon that lies in a large area."""
    clipped, bounds = polygons.copy(), shapely.bounds(polygons)
    solid = np.flatnonzero(shapely.area(polygons) > 0)
    if len(solid):
        # An intersection costs as much as the area has vertices, so neighbours share a cut-out of it.
        size = np.median(bounds[solid, 2:] - bounds[solid, :2])
        square = np.unique(bounds[solid, :2] // (40 * size), axis=0, return_inverse=True)[1]
        for members in np.split(solid[np.argsort(square)], np.cumsum(np.bincount(square))[:-1]):
            window = shapely.box(
                *bounds[members, :2].min(axis=0) - size, *bounds[members, 2:].max(axis=0) + size
            )
            clipped[members] = shapely.intersection(polygons[members], polygonal(area & window))
    return clipped


def typical_stretch(area: np.ndarray, aspect: np.ndarray, angle: np.ndarray) -> complex:
    """The mean shape of whole cells: its size is the log of the aspect, and its angle twice the major axis's.

    Large cells weigh most, since they are cut most often and conduct most. `angle` is in radians.
    """
    return complex(np.nansum(area**2 * np.log(aspect) * np.exp(2j * angle)) / (np.nansum(area**2) or 1))


def complete(
    seen: np.ndarray, net: shapely.Geometry, stretch: np.ndarray, largest_um2: np.ndarray, pixel: float
) -> Completion:
    """Complete cut cells by an ellipse that is fitted to their uncut arcs.

    Parameters
    ----------
    seen
        The part of each cell that lies in `net`, in mm.
    net
        The area in which cells are seen.
    stretch
        The shape of each ellipse, as from `typical_stretch`. An arc alone tells the size, but not the shape.
    largest_um2
        The largest area seen of any cell in each one's ring, which limits what a short arc is completed to.
    pixel
        Its size in mm.

    Returns
    -------
    Completion
        Each whole cell's area in µm² and aspect, and the share of it that is seen.

    Examples
    --------
    >>> net = shapely.box(0, -1, 1, 1)
    >>> half = np.array([shapely.Point(0, 0).buffer(0.1, 64) & net])
    >>> complete(half, net, np.zeros(1), np.array([1e6]), 0.001).share.round(2).tolist()
    [0.5]
    """
    ellipses = _fitted_ellipses(seen, net, stretch, pixel)
    unseen = shapely.difference(ellipses, clip(ellipses, net))
    seen_um2, limit = shapely.area(seen) * 1e6, MOST_COMPLETED * largest_um2
    area = np.where(
        shapely.is_empty(ellipses), limit, np.minimum(seen_um2 + shapely.area(unseen) * 1e6, limit)
    )
    own = shape_columns(np.array([polygonal(pair) for pair in zip(seen, unseen, strict=True)], object))[
        "aspect"
    ]
    return Completion(area, np.where(area < limit, own, np.exp(np.abs(stretch))), seen_um2 / area)


def _fitted_ellipses(
    seen: np.ndarray, net: shapely.Geometry, stretch: np.ndarray, pixel: float
) -> np.ndarray:
    """Kåsa's least-squares circle through each arc, with the stretch undone. Empty without an arc."""
    cell, points, lengths = _uncut_arcs(seen, net, pixel)
    origin = shapely.get_coordinates(shapely.centroid(seen)) @ (1, 1j)
    size, axis, factor = (
        np.sqrt(shapely.area(seen)),
        np.exp(0.5j * np.angle(stretch)),
        np.exp(np.abs(stretch) / 2),
    )
    local = (points - origin[cell]) / (size * axis)[cell]
    x, y = local.real / factor[cell], local.imag * factor[cell]
    terms = np.column_stack([2 * x, 2 * y, np.ones_like(x), x**2 + y**2])
    sums = np.zeros((len(seen), 3, 4))
    np.add.at(sums, cell, lengths[:, None, None] * terms[:, :3, None] * terms[:, None])
    cx, cy, rest = np.moveaxis(np.linalg.pinv(sums[..., :3]) @ sums[..., 3:], 1, 0)

    turn = np.arange(_VERTICES) * 2 * np.pi / _VERTICES
    radius = np.sqrt((rest + cx**2 + cy**2).clip(0) * turn[1] / np.sin(turn[1]))  # as large as the circle
    local = (cx + radius * np.cos(turn)) * factor[:, None] + 1j * (cy + radius * np.sin(turn)) / factor[
        :, None
    ]
    outline = origin[:, None] + (size * axis)[:, None] * local
    fitted = (
        (np.linalg.matrix_rank(sums[..., :3], rtol=1e-9) == 3) & (radius[:, 0] > 0) & (radius[:, 0] < 100)
    )
    ellipses = np.full(len(seen), shapely.Polygon())
    ellipses[fitted] = shapely.polygons(np.stack([outline.real, outline.imag], axis=-1)[fitted])
    return ellipses


def _uncut_arcs(seen: np.ndarray, net: shapely.Geometry, pixel: float) -> tuple[np.ndarray, ...]:
    """Short steps along the outlines, away from the edge: each one's cell, complex middle and length."""
    pieces, cell = shapely.get_parts(seen, return_index=True)
    rims = shapely.segmentize(
        shapely.get_exterior_ring(pieces), shapely.length(seen)[cell] / (_VERTICES + 0.1)
    )
    points, rim = shapely.get_coordinates(rims, return_index=True)
    middles, lengths = (points[1:] + points[:-1]) / 2, np.hypot(*np.diff(points, axis=0).T)
    within = net.buffer(-pixel)  # tracing rounds the corners of a cut
    shapely.prepare(within)
    uncut = (rim[1:] == rim[:-1]) & shapely.contains_xy(within, *middles.T)
    return cell[rim[1:][uncut]], middles[uncut] @ (1, 1j), lengths[uncut]
