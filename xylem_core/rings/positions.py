"""Where points lie among the rings and within them."""

from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.anatomy.polygons import parts
from xylem_core.rings.curves import LineIndex
from xylem_core.rings.polylines import travelled, unit
from xylem_core.rings.zones import RingBoundary, RingLayout, Zone

SCAN_LINES = 120


class Position(NamedTuple):
    """Where points lie within their ring."""

    distance: np.ndarray  # mm from the inner boundary
    relative: np.ndarray
    clearance: np.ndarray  # mm from the nearer boundary
    radial: np.ndarray  # direction, in radians anticlockwise from the x axis


class RingLocator:
    """Places points among the rings of a layout."""

    def __init__(self, layout: RingLayout) -> None:
        self.layout = layout
        self._indices: dict[RingBoundary, LineIndex] = {}

    def _index(self, boundary: RingBoundary) -> LineIndex:
        if boundary not in self._indices:
            self._indices[boundary] = LineIndex(boundary.drawn)
        return self._indices[boundary]

    def zones(self, points: np.ndarray) -> np.ndarray:
        """The index of the zone that each point is in, or −1. A point on a boundary goes with the older."""
        found, (x, y) = np.full(len(points), -1), points.T
        if not self.layout.zones:
            return found
        waiting = np.flatnonzero(shapely.intersects_xy(self.layout.wood_area.gross, x, y))
        areas = np.array([zone.gross for zone in self.layout.zones])
        shapely.prepare(areas)
        for number, (area, (left, bottom, right, top)) in enumerate(
            zip(areas, shapely.bounds(areas), strict=True)
        ):
            near = waiting[(y[waiting] >= bottom) & (y[waiting] <= top)]
            near = near[(x[near] >= left) & (x[near] <= right)]
            found[near[shapely.intersects_xy(area, x[near], y[near])]] = number
            waiting = waiting[found[waiting] < 0]
        point, zone = shapely.STRtree(areas).query_nearest(shapely.points(points[waiting]), all_matches=False)
        found[waiting[point]] = zone  # in the hairline that rounding leaves between two zones
        return found

    def within(self, zone: Zone | None, points: np.ndarray) -> Position:
        """NaN for what the boundaries round a point do not tell."""
        distance, relative, clearance, radial = np.full((4, len(points)), np.nan)
        if zone is None or not (zone.inner or zone.outer):
            if pith := self.layout.pith:
                radial = np.arctan2(*(points - pith.point).T[::-1])
            return Position(distance, relative, clearance, radial)
        inner, outer = (
            boundary and self._index(boundary).nearest(points) for boundary in (zone.inner, zone.outer)
        )
        projection = [each for each in (inner, outer) if each]
        tangent, clearance = projection[0].tangent, np.min([each.distance for each in projection], axis=0)
        if inner:
            distance = inner.distance
        if inner and outer:
            share = self._share(inner.distance, outer.distance)[:, None]
            enclosed = np.full(len(points), zone.complete)
            if zone.enclosed.area < zone.gross.area * (1 - 1e-9):
                enclosed &= shapely.intersects_xy(zone.enclosed, *points.T)
            relative[enclosed] = share[enclosed, 0]
            share = np.where(enclosed[:, None], share, share.round())
            tangent = (1 - share) * inner.tangent + share * outer.tangent
        return Position(distance, relative, clearance, np.arctan2(-tangent[:, 0], tangent[:, 1]))

    def sector_areas(
        self, inner: RingBoundary, outer: RingBoundary, area: shapely.Geometry, sectors: int
    ) -> np.ndarray:
        """How much of an area lies in each band of equal relative position, by summing along scan lines."""
        if not area.area:
            return np.zeros(sectors)
        curve = self._index(inner).curves[0].smooth
        across = (
            unit(curve[len(curve) // 2] - curve[0]) if inner.drawn.is_closed else unit(curve[-1] - curve[0])
        )
        chords = _chords(area, across)
        if not shapely.length(chords).any():
            return np.zeros(sectors)
        step = min(area.area / area.length / 2, shapely.minimum_bounding_radius(area) / 25)
        step = max(step, shapely.length(chords).sum() / 5000)
        points, chord = shapely.get_coordinates(shapely.segmentize(chords, step), return_index=True)
        share = self._share(*(self._index(boundary).nearest(points).distance for boundary in (inner, outer)))[
            :, None
        ]
        least, span = np.minimum(share[:-1], share[1:]), np.abs(np.diff(share, axis=0)) + 1e-12
        below = ((np.arange(1, sectors) / sectors - least) / span).clip(0, 1)
        lengths = np.diff(travelled(points)) * (chord[1:] == chord[:-1])
        return np.diff([0, *(lengths @ below / lengths.sum()), 1]) * area.area

    @staticmethod
    def _share(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
        return inner / np.maximum(inner + outer, 1e-300)


def _chords(area: shapely.Geometry, across: np.ndarray) -> np.ndarray:
    """The parts inside an area of evenly spaced lines, square to `across`."""
    axes = np.array([across, across[::-1] * (-1, 1)])
    x, y = axes @ shapely.get_coordinates(area).T
    lines = x.min() + (np.arange(SCAN_LINES) + 0.5) * np.ptp(x) / SCAN_LINES
    ends = np.stack(np.broadcast_arrays(lines[:, None], [y.min() - 1, y.max() + 1]), axis=-1)
    return parts(shapely.multilinestrings(ends @ axes) & area, 1)
