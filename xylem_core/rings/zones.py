"""The division of the wood into dated zones by its boundaries."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from xylem_core.anatomy.area import WoodArea
from xylem_core.anatomy.polygons import parts, polygonal
from xylem_core.errors import RingError
from xylem_core.rings.dating import missing_rings, outermost_year
from xylem_core.rings.direction import Pith, check_opposed, oriented, read_pith
from xylem_core.rings.junctions import snapped
from xylem_core.rings.order import Borders, ranks
from xylem_core.rings.polylines import TOUCH, chained, clipped, filled, samples, unit
from xylem_core.rings.strokes import DrawingArea, Stroke, read_strokes, ring_error
from xylem_core.schema.section import Section

MARGIN = 10 * TOUCH  # puts a line that lies on an edge inside it
SPECK = 1e-9  # mm²


@dataclass(frozen=True, eq=False)
class RingBoundary:
    """All that parts older from younger wood at one boundary: where a ring wedges out, its neighbour too."""

    drawn: shapely.Geometry  # with the pith on the left, and running on past the edge
    in_wood: shapely.Geometry
    name: str
    rows: tuple[int, ...]  # its features' positions in the layer


@dataclass(frozen=True)
class Zone:
    """A ring, the wood before the first or after the last boundary, or a missing ring."""

    offset: int  # its year less that of the outermost boundary
    inner: RingBoundary | None = None
    outer: RingBoundary | None = None
    gross: shapely.MultiPolygon = field(default_factory=shapely.MultiPolygon)
    enclosed: shapely.MultiPolygon = field(default_factory=shapely.MultiPolygon)  # between both boundaries
    missing: bool = False

    @property
    def complete(self) -> bool:
        """Whether a boundary lies on both sides."""
        bounded = all(boundary and boundary.in_wood.length > 0 for boundary in (self.inner, self.outer))
        return self.missing or (bounded and not self.enclosed.is_empty)


@dataclass(frozen=True)
class RingLayout:
    """The wood of a section, divided into rings."""

    wood_area: WoodArea
    pith: Pith | None
    zones: list[Zone] = field(default_factory=list)  # from the pith outwards
    boundaries: list[RingBoundary] = field(default_factory=list)
    last_year: int | None = None  # of the outermost boundary

    def year(self, zone: Zone) -> int | None:
        """The zone's calendar year, or None if the section is undated."""
        return None if self.last_year is None else self.last_year + zone.offset


def lay_out(section: Section) -> RingLayout:
    """The zones of a section. Together they are exactly its wood."""
    wood_area, pith, strokes = WoodArea.of(section), read_pith(section), read_strokes(section.boundaries)
    image, window = (shapely.buffer(frame, MARGIN) for frame in (section.info.frame, wood_area.frame))
    shapely.prepare([image, window])
    for stroke in strokes:
        if not image.intersects(stroke.geometry):
            raise ring_error(
                f"{stroke.name}, at {{place}}, misses the image. Is it in pixels? It must be in mm, with y "
                "negative downwards.",
                stroke.geometry,
            )
    strokes = [stroke for stroke in strokes if clipped(stroke.geometry, window).length > 100 * MARGIN]
    if not strokes:
        return RingLayout(wood_area, pith)
    refusals = []
    for canvas in _drawing_areas(wood_area, [stroke.geometry for stroke in strokes]):
        try:
            return _divide(wood_area, *oriented(snapped(strokes, canvas), pith, canvas), canvas)
        except RingError as error:
            refusals.append(error)
    raise refusals[0]


def _drawing_areas(wood_area: WoodArea, lines: list[shapely.Geometry]) -> list[DrawingArea]:
    """The wood's convex hull, which ties its pieces together, and for a bent piece its own outline."""
    wood = _around(wood_area, lines)
    pieces = parts(wood, 2)
    crossed = pieces[shapely.intersects(pieces, shapely.GeometryCollection(lines))]
    beside = [line & wood_area.frame for line in lines if not line.intersects(wood)]
    hull = shapely.GeometryCollection([*crossed, *shapely.buffer(beside, MARGIN, quad_segs=1)]).convex_hull
    bent = len(crossed) == 1 and not beside and crossed[0].area < 0.999 * hull.area
    domains = [hull, crossed[0]] if bent else [hull]
    shapely.prepare([wood, *domains])
    outside = wood_area.frame.union(shapely.GeometryCollection(lines).envelope).envelope.buffer(1)
    return [DrawingArea(domain, wood, outside - wood_area.net, wood_area.slack) for domain in domains]


def _divide(wood_area: WoodArea, strokes: list[Stroke], pith: Pith, canvas: DrawingArea) -> RingLayout:
    edges = parts(shapely.union_all([canvas.domain.exterior, *(s.geometry for s in strokes)]), 1)
    faces = parts(shapely.polygonize(edges), 2)
    faces = faces[shapely.intersects(canvas.domain, shapely.point_on_surface(faces))]
    edges, owner, inside, outside = _sides(edges, strokes, faces)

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
    enclosed = np.array([bool(inner and outer) for inner, outer in borders])
    wood = _wood_in(faces, wood_area, canvas)
    # What a line along the wood's edge leaves outside itself is no zone.
    for end, inward in ((0, 1), (len(boundaries), -1)):
        rest = shapely.area(wood[level == end]).sum()
        if rest < wood_area.pixel / 2 * boundaries[end - (inward < 0)].in_wood.length:
            enclosed[level == end], level[level == end] = True, end + inward
    zones = _zones(boundaries, missing_rings(strokes, rank), wood, level, enclosed)
    return RingLayout(wood_area, pith, zones, boundaries, outermost_year(strokes, rank))


def _zones(
    boundaries: list[RingBoundary],
    missing: np.ndarray,
    wood: np.ndarray,
    level: np.ndarray,
    enclosed: np.ndarray,
) -> list[Zone]:
    """`wood`, `level` and `enclosed` are by face. Zone k lies between the boundaries k − 1 and k."""
    offsets = np.append(0, np.cumsum(missing + 1))
    offsets -= offsets[-2]
    zones, sides, present = [], [None, *boundaries, None], level[shapely.area(wood) > SPECK]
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


def _boundary(edges: np.ndarray, strokes: list[Stroke], canvas: DrawingArea) -> RingBoundary:
    drawn = chained(edges)
    in_wood = drawn if canvas.wood.covers(drawn) else chained(drawn & canvas.wood)
    if drawn.length > 2 * canvas.domain.length:  # a whole circle round a distant pith
        drawn = chained(drawn & canvas.domain.buffer(canvas.domain.length / 4))
    name = " and ".join(dict.fromkeys(stroke.name for stroke in strokes))
    return RingBoundary(drawn, in_wood, name, tuple(row for stroke in strokes for row in stroke.rows))


def _wood_in(faces: np.ndarray, wood_area: WoodArea, canvas: DrawingArea) -> np.ndarray:
    """The wood in each face. A piece that no boundary reaches goes with the nearest face."""
    wood = np.array([face if wood_area.gross.covers(face) else face & wood_area.gross for face in faces])
    for piece in parts(wood_area.gross - canvas.domain, 2):
        nearest = shapely.distance(piece.point_on_surface(), faces).argmin()
        wood[nearest] = polygonal(wood[nearest]) | piece
    return np.array([polygonal(piece) for piece in wood])


def _around(wood_area: WoodArea, lines: list[shapely.Geometry]) -> shapely.Geometry:
    """Where boundaries count: the wood with its holes, widened for any line that runs along its edge."""
    wood = filled(wood_area.gross)
    edge = wood.boundary
    shapely.prepare([wood, edge])
    lines = [] if wood.equals(wood_area.frame) else [clipped(line, wood_area.frame) for line in lines]
    margins = [_margin(wood_area.slack, wood, edge, line) for line in lines if line.length]
    return (filled(shapely.union_all([wood, *margins])) & wood_area.frame).buffer(MARGIN, join_style="mitre")


def _margin(
    slack: float, wood: shapely.Geometry, edge: shapely.Geometry, line: shapely.Geometry
) -> shapely.Geometry | None:
    points, band = samples(line), max(2 * slack, 0.03 * line.length)
    if shapely.dwithin(edge, points, min(band, 10 * slack)).mean() < 0.6:
        return None
    outside = shapely.distance(wood, points)
    radius = slack + 1.5 * np.quantile(outside[outside <= band], 0.9)
    return (line & wood.buffer(band)).simplify(slack / 4).buffer(radius, quad_segs=4)
