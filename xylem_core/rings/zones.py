"""Dividing wood into zones by lines that have been snapped, and so leave no doubt."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely

from xylem_core.anatomy.polygons import merged_area, parts, polygonal
from xylem_core.rings.canvas import Canvas
from xylem_core.rings.dating import missing_rings, outermost_year
from xylem_core.rings.direction import Pith, check_opposed, check_side
from xylem_core.rings.order import Borders, ranks
from xylem_core.rings.polylines import TOUCH, chained, clipped, filled, unit
from xylem_core.rings.strokes import Stroke, lines_of

SPECK = 1e-3  # pixels; less is no wood


@dataclass(frozen=True, eq=False)
class RingBoundary:
    """All that parts older from younger wood at one boundary: where a ring wedges out, its neighbour too."""

    drawn: shapely.Geometry  # with the pith on the left, and running on past the edge
    in_wood: shapely.Geometry
    strokes: tuple[Stroke, ...]

    @property
    def name(self) -> str:
        """For messages."""
        return " and ".join(dict.fromkeys(stroke.name for stroke in self.strokes))

    @property
    def rows(self) -> list[int]:
        """Its features' positions in the layer."""
        return [row for stroke in self.strokes for row in stroke.rows]


@dataclass(frozen=True, eq=False)
class Zone:
    """The wood between two boundaries, or beyond the first or the last."""

    inner: RingBoundary | None
    outer: RingBoundary | None
    gross: shapely.MultiPolygon
    enclosed: shapely.MultiPolygon  # the part that has both boundaries
    gap: shapely.MultiPolygon  # between its boundaries, but no growth
    grown_mm2: float  # its area with the holes in it, and without the gap
    block: shapely.Geometry  # the pieces of wood that it is a part of, without their holes
    span: float | None = None  # mm; the whole ring's width, where its other boundary lies across a break

    @property
    def bounded(self) -> bool:
        """Whether it lies between two boundaries of its own."""
        return all(side and side.in_wood.length for side in (self.inner, self.outer)) and bool(self.enclosed)

    @property
    def complete(self) -> bool:
        """Whether its ring has a boundary on both sides."""
        return self.bounded or self.span is not None

    @property
    def depth(self) -> float:
        """How far it grew, in mm: its area over the mean length of its boundaries."""
        wood = self.block.buffer(10 * TOUCH, quad_segs=1)
        length = np.mean([(side.in_wood & wood).length for side in (self.inner, self.outer) if side])
        return self.grown_mm2 / length if length else 0


@dataclass(frozen=True)
class Ring:
    """The wood of one year. It has several zones if it lies in several pieces, and none if it is missing."""

    offset: int  # its year less that of the outermost boundary
    zones: tuple[Zone, ...] = ()

    @property
    def missing(self) -> bool:
        """Whether it is absent from the section."""
        return not self.zones

    @property
    def complete(self) -> bool:
        """Whether a boundary lies on both sides."""
        return self.missing or any(zone.complete for zone in self.zones)

    @cached_property
    def gross(self) -> shapely.MultiPolygon:
        """Its wood, exclusions included."""
        return polygonal([zone.gross for zone in self.zones])


@dataclass(frozen=True)
class Series:
    """Rings that can be counted from one to the next, from the pith outwards."""

    rings: list[Ring]
    boundaries: list[RingBoundary]
    last_year: int | None  # of the outermost boundary


def divide(
    wood: shapely.Geometry, gaps: shapely.Geometry, strokes: list[Stroke], pith: Pith, canvas: Canvas
) -> Series:
    """The rings of `wood`, which together are exactly that wood."""
    edges = parts(shapely.union_all([canvas.domain.exterior, *lines_of(strokes)]), 1)
    faces = parts(shapely.polygonize(edges), 2)
    faces = faces[shapely.intersects(canvas.domain, shapely.point_on_surface(faces))]
    edges, owner, inside, outside = _sides(edges, lines_of(strokes), faces)
    borders = [Borders(set(), set()) for _ in faces]
    for stroke, inner_face, outer_face in zip(owner.tolist(), inside, outside, strict=True):
        if min(inner_face, outer_face) >= 0:
            borders[inner_face].outer.add(stroke)
            borders[outer_face].inner.add(stroke)
    for inner, outer in borders:
        if not (inner and outer):
            check_opposed([strokes[i] for i in sorted(inner or outer)], not inner, pith, canvas)
    rank = ranks(strokes, borders)
    level = np.array(
        [rank[[*b.outer]].min() if b.outer else rank[[*b.inner]].max(initial=-1) + 1 for b in borders]
    )
    bordered = (inside >= 0) & (outside >= 0)
    first = np.where(bordered, np.minimum(level[inside], rank[owner]), rank[owner])
    last = np.where(bordered, np.maximum(level[outside] - 1, rank[owner]), rank[owner])
    boundaries = [
        _boundary(edges[(first <= k) & (k <= last)], [strokes[i] for i in np.flatnonzero(rank == k)], canvas)
        for k in range(rank.max() + 1)
    ]
    if pith.far:
        check_side([boundary.in_wood for boundary in boundaries], canvas)
    enclosed = np.array([bool(inner and outer) for inner, outer in borders])
    areas = np.array([polygonal(face if wood.covers(face) else face & wood) for face in faces])
    # What a line along the wood's edge leaves outside itself is no zone.
    for end, inward in ((0, 1), (len(boundaries), -1)):
        if (
            shapely.area(areas[level == end]).sum()
            < canvas.pixel / 2 * boundaries[end - (inward < 0)].in_wood.length
        ):
            enclosed[level == end], level[level == end] = True, end + inward
    block = filled(wood)
    grown, zones = block - gaps, []
    shapely.prepare(grown)
    for k, (older, younger) in enumerate(pairwise([None, *boundaries, None])):
        own = level == k
        gross, between = _united(areas[own]), _united(areas[own & enclosed])
        gap = merged_area(shapely.intersection(faces[own], gaps))
        area = sum(clipped(face, grown).area for face in faces[own])
        zones.append(Zone(older, younger, gross, between, gap, area, block))
    rings = _rings(zones, missing_rings(strokes, rank), SPECK * canvas.pixel**2)
    return Series(rings, boundaries, outermost_year(strokes, rank))


def _rings(zones: list[Zone], missing: np.ndarray, speck: float) -> list[Ring]:
    """From the first zone with wood to the last. `missing` counts the rings absent after each boundary."""
    offsets = np.append(0, np.cumsum(missing + 1))
    offsets -= offsets[-2]
    rings, present = [], np.flatnonzero([zone.gross.area > speck for zone in zones])
    for k in range(present.min(), present.max() + 1):
        zone, offset = zones[k], int(offsets[k])
        touching = (
            zone.inner
            and zone.outer
            and k not in present
            and (zone.inner.in_wood & zone.outer.in_wood).length
        )
        rings.append(Ring(offset, () if touching else (zone,)))  # then it wedged out before reaching the wood
        rings += [Ring(offset + 1 + later) for later in range(missing[k] if zone.outer else 0)]
    return rings


def _boundary(edges: np.ndarray, strokes: list[Stroke], canvas: Canvas) -> RingBoundary:
    drawn = chained(edges)
    in_wood = drawn if canvas.wood.covers(drawn) else chained(drawn & canvas.wood)
    if drawn.length > 2 * canvas.domain.length:  # a whole circle round a distant pith
        drawn = chained(drawn & canvas.domain.buffer(canvas.domain.length / 4))
    return RingBoundary(drawn, in_wood, tuple(strokes))


def _united(areas: np.ndarray) -> shapely.MultiPolygon:
    return areas[0] if len(areas) == 1 else polygonal(shapely.union_all(areas))


def _sides(edges: np.ndarray, lines: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, ...]:
    """The edges that are strokes', turned their way; the stroke; and the faces left and right, or −1."""
    longest = []
    for points in map(shapely.get_coordinates, edges):
        start = np.hypot(*np.diff(points, axis=0).T).argmax()
        longest.append(points[start : start + 2])
    middle, step = np.mean(longest, axis=1), np.diff(longest, axis=1)[:, 0]
    edge, line = shapely.STRtree(shapely.points(middle)).query(lines, "dwithin", TOUCH / 100)[::-1]
    edge, once = np.unique(edge, return_index=True)
    line, middle, step = line[once], middle[edge], step[edge]

    before, after = (
        shapely.line_locate_point(lines[line], shapely.points(middle + s * step)) for s in (-0.2, 0.2)
    )
    forward = after > before
    left = unit(step)[:, ::-1] * (-1, 1) * np.where(forward, 1, -1)[:, None] * TOUCH
    found = np.full((2, len(edge)), -1)
    for side, probes in zip(found, (middle + left, middle - left), strict=True):
        face, probe = shapely.STRtree(shapely.points(probes)).query(faces, "contains")
        side[probe] = face
    found[:, shapely.length(edges[edge]) < 100 * TOUCH] = -1
    return np.where(forward, edges[edge], shapely.reverse(edges[edge])), line, *found
