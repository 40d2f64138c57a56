"""The division of the wood into dated zones by its boundaries."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import shapely

from xylem_core.errors import RingError
from xylem_core.rings.dating import missing_rings, outermost_year
from xylem_core.rings.direction import Pith, check_opposed, oriented, read_pith
from xylem_core.rings.ground import MARGIN, Ground, polygonal
from xylem_core.rings.junctions import settled
from xylem_core.rings.lines import TOUCH, chained, clipped, parts, unit
from xylem_core.rings.order import Borders, ranks
from xylem_core.rings.strokes import Sheet, Stroke, fault, read_strokes

if TYPE_CHECKING:
    from xylem_core.section import Section

__all__ = ["Front", "Layout", "Zone", "lay_out"]

SPECK = 1e-9  # mm²


@dataclass(frozen=True, eq=False)
class Front:
    """All that parts older from younger wood at one boundary: where a ring wedges out, its neighbour too."""

    drawn: shapely.Geometry  # with the pith on the left, and running on past the edge
    in_wood: shapely.Geometry
    name: str
    rows: tuple[int, ...]  # its features' positions in the layer


@dataclass(frozen=True)
class Zone:
    """A ring, the wood before the first or after the last boundary, or a missing ring."""

    offset: int  # its year less that of the outermost boundary
    inner: Front | None = None
    outer: Front | None = None
    gross: shapely.MultiPolygon = field(default_factory=shapely.MultiPolygon)
    enclosed: shapely.MultiPolygon = field(default_factory=shapely.MultiPolygon)  # between both boundaries
    missing: bool = False

    @property
    def complete(self) -> bool:
        bounded = all(front and front.in_wood.length > 0 for front in (self.inner, self.outer))
        return self.missing or (bounded and not self.enclosed.is_empty)


@dataclass(frozen=True)
class Layout:
    ground: Ground
    pith: Pith | None
    zones: list[Zone] = field(default_factory=list)  # from the pith outwards
    fronts: list[Front] = field(default_factory=list)
    last_year: int | None = None  # of the outermost boundary

    def year(self, zone: Zone) -> int | None:
        return None if self.last_year is None else self.last_year + zone.offset


def lay_out(section: Section) -> Layout:
    """The zones of a section. Together they are exactly its wood."""
    ground, pith, strokes = Ground.of(section), read_pith(section), read_strokes(section.boundaries)
    image, window = (shapely.buffer(frame, MARGIN) for frame in (section.info.frame, ground.frame))
    shapely.prepare([image, window])
    for stroke in strokes:
        if not image.intersects(stroke.geometry):
            raise fault(
                f"{stroke.name}, at {{place}}, misses the image. Is it in pixels? It must be in mm, with y "
                "negative downwards.",
                stroke.geometry,
            )
    strokes = [stroke for stroke in strokes if clipped(stroke.geometry, window).length > 100 * MARGIN]
    if not strokes:
        return Layout(ground, pith)
    refusals = []
    for sheet in _sheets(ground, [stroke.geometry for stroke in strokes]):
        try:
            return _divide(ground, *oriented(settled(strokes, sheet), pith, sheet), sheet)
        except RingError as error:
            refusals.append(error)
    raise refusals[0]


def _sheets(ground: Ground, lines: list[shapely.Geometry]) -> list[Sheet]:
    """The wood's convex hull, which ties its pieces together, and for a bent piece its own outline."""
    wood = ground.around(lines)
    pieces = parts(wood, 2)
    crossed = pieces[shapely.intersects(pieces, shapely.GeometryCollection(lines))]
    beside = [line & ground.frame for line in lines if not line.intersects(wood)]
    hull = shapely.GeometryCollection([*crossed, *shapely.buffer(beside, MARGIN, quad_segs=1)]).convex_hull
    bent = len(crossed) == 1 and not beside and crossed[0].area < 0.999 * hull.area
    domains = [hull, crossed[0]] if bent else [hull]
    shapely.prepare([wood, *domains])
    outside = ground.frame.union(shapely.GeometryCollection(lines).envelope).envelope.buffer(1)
    return [Sheet(domain, wood, outside - ground.net, ground.slack) for domain in domains]


def _divide(ground: Ground, strokes: list[Stroke], pith: Pith, sheet: Sheet) -> Layout:
    edges = parts(shapely.union_all([sheet.domain.exterior, *(s.geometry for s in strokes)]), 1)
    faces = parts(shapely.polygonize(edges), 2)
    faces = faces[shapely.intersects(sheet.domain, shapely.point_on_surface(faces))]
    edges, owner, inside, outside = _sides(edges, strokes, faces)

    borders = [Borders(set(), set()) for _ in faces]
    for stroke, inner_face, outer_face in zip(owner.tolist(), inside, outside, strict=True):
        if min(inner_face, outer_face) >= 0:
            borders[inner_face].outer.add(stroke)
            borders[outer_face].inner.add(stroke)
    for inner, outer in borders:
        if not (inner and outer):
            check_opposed([strokes[i] for i in sorted(inner or outer)], not inner, pith, sheet)
    rank = ranks(strokes, borders)
    level = np.array(
        [rank[[*b.outer]].min() if b.outer else rank[[*b.inner]].max(initial=-1) + 1 for b in borders]
    )

    bordered = (inside >= 0) & (outside >= 0)
    first = np.where(bordered, np.minimum(level[inside], rank[owner]), rank[owner])
    last = np.where(bordered, np.maximum(level[outside] - 1, rank[owner]), rank[owner])
    fronts = [
        _front(edges[(first <= k) & (k <= last)], [strokes[i] for i in np.flatnonzero(rank == k)], sheet)
        for k in range(rank.max() + 1)
    ]
    enclosed = np.array([bool(inner and outer) for inner, outer in borders])
    wood = _wood_in(faces, ground, sheet)
    # What a line along the wood's edge leaves outside itself is no zone.
    for end, inward in ((0, 1), (len(fronts), -1)):
        rest = shapely.area(wood[level == end]).sum()
        if rest < ground.pixel / 2 * fronts[end - (inward < 0)].in_wood.length:
            enclosed[level == end], level[level == end] = True, end + inward
    zones = _zones(fronts, missing_rings(strokes, rank), wood, level, enclosed)
    return Layout(ground, pith, zones, fronts, outermost_year(strokes, rank))


def _zones(
    fronts: list[Front], missing: np.ndarray, wood: np.ndarray, level: np.ndarray, enclosed: np.ndarray
) -> list[Zone]:
    """`wood`, `level` and `enclosed` are by face. Zone k lies between the fronts k − 1 and k."""
    offsets = np.append(0, np.cumsum(missing + 1))
    offsets -= offsets[-2]
    zones, sides, present = [], [None, *fronts, None], level[shapely.area(wood) > SPECK]
    for k in range(present.min(), present.max() + 1):
        inner, outer, offset = sides[k], sides[k + 1], int(offsets[k])
        gross = between = _united(wood[level == k])
        if not enclosed[level == k].all():
            between = _united(wood[(level == k) & enclosed])
        if gross.area <= SPECK and inner and outer and (inner.in_wood & outer.in_wood).length:
            zones.append(Zone(offset, missing=True))  # it has wedged out before reaching the wood
        else:
            zones.append(Zone(offset, inner, outer, gross, between))
        zones += [Zone(offset + 1 + later, missing=True) for later in range(missing[k] if outer else 0)]
    return zones


def _united(areas: np.ndarray) -> shapely.MultiPolygon:
    return areas[0] if len(areas) == 1 else polygonal(shapely.union_all(areas))


def _sides(edges: np.ndarray, strokes: list[Stroke], faces: np.ndarray) -> tuple[np.ndarray, ...]:
    """The edges that are strokes', turned their way; the stroke; and the faces left and right, or −1."""
    lines = np.array([line for stroke in strokes for line in stroke.lines])
    owners = np.array([i for i, stroke in enumerate(strokes) for _ in stroke.lines])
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
    return np.where(forward, edges[edge], shapely.reverse(edges[edge])), owners[line], *found


def _front(edges: np.ndarray, strokes: list[Stroke], sheet: Sheet) -> Front:
    drawn = chained(edges)
    in_wood = drawn if sheet.wood.covers(drawn) else chained(drawn & sheet.wood)
    if drawn.length > 2 * sheet.domain.length:  # a whole circle round a distant pith
        drawn = chained(drawn & sheet.domain.buffer(sheet.domain.length / 4))
    name = " and ".join(dict.fromkeys(stroke.name for stroke in strokes))
    return Front(drawn, in_wood, name, tuple(row for stroke in strokes for row in stroke.rows))


def _wood_in(faces: np.ndarray, ground: Ground, sheet: Sheet) -> np.ndarray:
    """The wood in each face. A piece that no boundary reaches goes with the nearest face."""
    wood = np.array([face if ground.gross.covers(face) else face & ground.gross for face in faces])
    for piece in parts(ground.gross - sheet.domain, 2):
        nearest = shapely.distance(piece.point_on_surface(), faces).argmin()
        wood[nearest] = polygonal(wood[nearest]) | piece
    return np.array([polygonal(piece) for piece in wood])
