"""The cambium and the pith's edge as boundaries, taken from the wood outline."""

import numpy as np
import shapely
from scipy.ndimage import uniform_filter1d

from xylem_core.anatomy.area import WoodArea
from xylem_core.anatomy.polygons import parts, polygonal
from xylem_core.errors import RingError
from xylem_core.rings.curves import LineIndex, SmoothedLine
from xylem_core.rings.direction import Pith
from xylem_core.rings.layout import RingLayout
from xylem_core.rings.polylines import TOUCH, chained, portion, samples, unit
from xylem_core.rings.strokes import ring_error

PARALLEL = np.cos(np.radians(45))


def rim_lines(layout: RingLayout, outer: bool) -> list[shapely.LineString]:
    """The stretches of the wood's edge that close the outermost or the innermost zone.

    The image's edge is never one, nor is a side that runs across the rings. None if it is closed already.
    """
    wood_area, name = layout.wood_area, "cambium" if outer else "pith's edge"
    ends = [ring for ring in layout.rings if ring.zones]
    zone = ends[-1 if outer else 0].zones[-1 if outer else 0] if ends else None
    boundary = zone and (zone.inner if outer else zone.outer)
    if zone and (zone.outer if outer else zone.inner):
        return []
    if layout.pith is None:
        raise RingError(
            f"Nothing tells on which side the {name} is. Give the pith, or draw boundaries first."
        )

    wood = zone.gross if zone else _piece_round(layout.pith, wood_area)
    # Outlines run with the wood on their left; as boundaries they must have the pith there.
    edge = shapely.orient_polygons(wood_area.gross, exterior_cw=not outer).boundary
    edge = (edge - wood_area.frame.exterior.buffer(2 * wood_area.pixel)) & wood.buffer(10 * TOUCH)
    found = []
    for line in parts(chained(edge), 1):
        curve = SmoothedLine(line, wood_area.tolerance)
        middles = (curve.smooth[1:] + curve.smooth[:-1]) / 2
        if boundary:
            wanted = LineIndex(boundary.drawn, wood_area.tolerance).nearest(middles).tangent
        else:
            wanted = unit(middles - layout.pith.point)[:, ::-1] * (-1, 1)
        found += _parallel(curve, (unit(np.diff(curve.smooth, axis=0)) * wanted).sum(axis=1))
    if not found:
        raise RingError(f"The wood outline shows no {name}. Correct the outline, or draw that boundary.")
    longest = max(found, key=shapely.length)
    if _faces_wood(longest, wood_area, outer):
        raise ring_error(
            "another piece of wood lies beyond the edge at {place}, which may be a break and not the "
            f"{name}. Draw that boundary, or take the piece out of the wood outline.",
            longest,
        )
    return [line for line in found if line.length > longest.length / 3]


def _piece_round(pith: Pith, area: WoodArea) -> shapely.Polygon:
    """The piece that the pith is in, or else the largest."""
    pieces = parts(area.gross, 2)
    around = shapely.contains_xy(shapely.convex_hull(pieces), *pith.point)
    return max(pieces[around] if around.any() else pieces, key=shapely.area)


def _faces_wood(rim: shapely.LineString, area: WoodArea, outer: bool) -> bool:
    """Whether most of an open rim looks out on another piece."""
    others = polygonal([piece for piece in parts(area.gross, 2) if not piece.dwithin(rim, 10 * TOUCH)])
    points = shapely.get_coordinates(samples(rim, 20))
    away = unit(np.gradient(points, axis=0))[:, ::-1] * ((1, -1) if outer else (-1, 1))
    rays = shapely.linestrings(np.stack([points, points + 2 * rim.length * away], axis=1))
    return not rim.is_closed and shapely.intersects(others, rays).mean() > 0.75


def _parallel(curve: SmoothedLine, agreement: np.ndarray) -> list[shapely.LineString]:
    """The stretch from the first to the last place where a line runs along the rings."""
    if curve.closed and agreement.mean() > 0.5:
        return [shapely.LineString(curve.vertices)]
    mode = "wrap" if curve.closed else "nearest"
    steady = (uniform_filter1d(agreement, len(agreement) // 50, mode=mode) > 0.5) & (agreement > PARALLEL)
    places, vertices, length = np.flatnonzero(steady), curve.vertices, curve.steps[-1]
    if len(places) < 2:
        return []
    start, stop = curve.steps[places[0]], curve.steps[places[-1] + 1]
    if curve.closed:  # it begins after the longest stretch that is not rim
        last = np.diff(places, append=places[0] + len(steady)).argmax()
        start, stop = curve.steps[places[(last + 1) % len(places)]], curve.steps[places[last] + 1]
        vertices, stop = np.vstack([vertices, vertices[1:]]), stop + length * (stop <= start)
    return [shapely.LineString(portion(vertices, start, stop))]
