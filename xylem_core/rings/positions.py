"""Where points lie among the rings and within them."""

from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.anatomy.polygons import parts
from xylem_core.rings.curves import LineIndex
from xylem_core.rings.layout import RingLayout
from xylem_core.rings.polylines import TOUCH, travelled, unit
from xylem_core.rings.zones import Zone

SCAN_LINES = 120


class Position(NamedTuple):
    """Where points lie within their ring. NaN for what its boundaries do not tell."""

    distance: np.ndarray  # mm of growth from the inner boundary
    relative: np.ndarray  # that over the ring's width there
    width: np.ndarray  # mm
    radial: np.ndarray  # direction, in radians anticlockwise from the x axis


class RingLocator:
    """Places points among the zones of a layout."""

    def __init__(self, layout: RingLayout) -> None:
        self.layout, self.zones = layout, [zone for ring in layout.rings for zone in ring.zones]
        self._index = cache(lambda boundary: LineIndex(boundary.drawn, layout.wood_area.tolerance))

    def zone_numbers(self, points: np.ndarray) -> np.ndarray:
        """The place in `zones` of the one that each point is in, or −1. On a boundary it is the older."""
        found, (x, y) = np.full(len(points), -1), points.T
        waiting = np.flatnonzero(shapely.intersects_xy(self.layout.wood_area.gross, x, y))
        areas = np.array([zone.gross for zone in self.zones], object)
        shapely.prepare(areas)
        for number, (left, bottom, right, top) in enumerate(shapely.bounds(areas)):
            near = waiting[(y[waiting] >= bottom) & (y[waiting] <= top)]
            near = near[(x[near] >= left) & (x[near] <= right)]
            found[near[shapely.intersects_xy(areas[number], x[near], y[near])]] = number
            waiting = waiting[found[waiting] < 0]
        if self.zones:  # some lie in the hairline that rounding leaves between two zones
            point, zone = shapely.STRtree(areas).query(shapely.points(points[waiting]), "dwithin", TOUCH)
            found[waiting[point]] = zone
        return found

    def within(self, zone: Zone | None, points: np.ndarray) -> Position:
        """The positions of points of one zone, or of none."""
        unknown = np.full(len(points), np.nan)
        if zone is None:
            pith = self.layout.pith
            return Position(
                unknown, unknown, unknown, np.arctan2(*(points - pith.point).T[::-1]) if pith else unknown
            )
        inner, outer, tangents = self._distances(zone, points)
        width = np.maximum(inner + outer, 1e-300)
        enclosed = np.full(len(points), zone.complete)
        if zone.enclosed.area < zone.gross.area * (1 - 1e-9):
            enclosed &= shapely.intersects_xy(zone.enclosed, *points.T)
        share = np.nan_to_num(np.where(enclosed, inner / width, (inner / width).round()))[:, None]
        x, y = ((1 - share) * tangents[0] + share * tangents[-1]).T
        return Position(inner, np.where(enclosed, inner / width, np.nan), width, np.arctan2(-x, y))

    def sector_areas(self, zone: Zone, area: shapely.Geometry, sectors: int) -> np.ndarray:
        """How many mm² of an area lie in each band of equal relative position, summed along scan lines."""
        if not area.area:
            return np.zeros(sectors)
        curve = self._index(zone.inner or zone.outer).curves[0]
        chords = _chords(
            area, unit(curve.smooth[len(curve.smooth) // 2 if curve.closed else -1] - curve.smooth[0])
        )
        if not shapely.length(chords).any():
            return np.zeros(sectors)
        step = min(area.area / area.length / 2, shapely.minimum_bounding_radius(area) / 25)
        step = max(step, shapely.length(chords).sum() / 5000)
        points, chord = shapely.get_coordinates(shapely.segmentize(chords, step), return_index=True)
        inner, outer, _ = self._distances(zone, points)
        share = (inner / np.maximum(inner + outer, 1e-300))[:, None]
        least, span = np.minimum(share[:-1], share[1:]), np.abs(np.diff(share, axis=0)) + 1e-12
        below = ((np.arange(1, sectors) / sectors - least) / span).clip(0, 1)
        lengths = np.diff(travelled(points)) * (chord[1:] == chord[:-1])
        return np.diff([0, *(lengths @ below / lengths.sum()), 1]) * area.area

    def _distances(self, zone: Zone, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The growth between each point and the two boundaries, and the boundaries' tangents there."""
        distances, tangents, gaps = np.full((2, len(points)), np.nan), [], zone.gap
        for distance, boundary in zip(distances, (zone.inner, zone.outer), strict=True):
            if boundary:
                found = self._index(boundary).nearest(points)
                distance[:] = found.distance
                tangents.append(found.tangent)
                if gaps:
                    feet = points + found.tangent[:, ::-1] * (1, -1) * found.side[:, None]
                    ways = shapely.linestrings(np.stack([points, feet], axis=1))
                    crossing = shapely.intersects(gaps, ways)
                    distance[crossing] -= shapely.length(shapely.intersection(gaps, ways[crossing]))
        if zone.span is not None:
            distances = np.where(np.isnan(distances), zone.span - distances[::-1], distances).clip(0)
        return distances[0], distances[1], tangents


def _chords(area: shapely.Geometry, across: np.ndarray) -> np.ndarray:
    """The parts inside an area of evenly spaced lines, square to `across`."""
    axes = np.array([across, across[::-1] * (-1, 1)])
    x, y = axes @ shapely.get_coordinates(area).T
    lines = x.min() + (np.arange(SCAN_LINES) + 0.5) * np.ptp(x) / SCAN_LINES
    ends = np.stack(np.broadcast_arrays(lines[:, None], [y.min() - 1, y.max() + 1]), axis=-1)
    return parts(shapely.multilinestrings(ends @ axes) & area, 1)
