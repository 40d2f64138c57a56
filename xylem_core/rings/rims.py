"""The cambium and the pith's edge as boundaries, taken from the wood outline."""

import numpy as np
import shapely
from scipy.ndimage import uniform_filter1d

from xylem_core.anatomy.polygons import parts
from xylem_core.errors import RingError
from xylem_core.rings.curves import LineIndex, SmoothedLine
from xylem_core.rings.polylines import chained, portion, unit
from xylem_core.rings.zones import RingLayout

PARALLEL = np.cos(np.radians(45))


def rim_lines(layout: RingLayout, outer: bool) -> list[shapely.LineString]:
    """The stretches of the wood's edge that close the outermost or the innermost zone.

    The image's edge is never one, nor is a side that runs across the rings. None if it is closed already.
    """
    wood_area, name = layout.wood_area, "cambium" if outer else "pith's edge"
    zone = layout.zones[-1 if outer else 0] if layout.zones else None
    boundary = zone and (zone.inner if outer else zone.outer)
    if zone and (zone.outer if outer else zone.inner):
        return []
    if layout.pith is None:
        raise RingError(
            f"Nothing tells on which side the {name} is. Give the pith, or draw boundaries first."
        )

    # Outlines run with the wood on their left; as boundaries they must have the pith there.
    edge = shapely.orient_polygons(wood_area.gross, exterior_cw=not outer).boundary
    edge = (edge - wood_area.frame.exterior.buffer(2 * wood_area.pixel)) & (
        zone.gross if zone else wood_area.gross
    ).buffer(1e-6)
    found = []
    for line in parts(chained(edge), 1):
        curve = SmoothedLine(line)
        middles = (curve.smooth[1:] + curve.smooth[:-1]) / 2
        if boundary:
            wanted = LineIndex(boundary.drawn).nearest(middles).tangent
        else:
            wanted = unit(middles - layout.pith.point)[:, ::-1] * (-1, 1)
        found += _parallel(curve, (unit(np.diff(curve.smooth, axis=0)) * wanted).sum(axis=1))
    if not found:
        raise RingError(f"The wood outline shows no {name}. Correct the outline, or draw that boundary.")
    longest = max(line.length for line in found)
    return [line for line in found if line.length > longest / 3]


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
