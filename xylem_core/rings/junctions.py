"""Making strokes end exactly on the edge or on a neighbour, and refusing those that cross."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from xylem_core.rings.curves import LineIndex
from xylem_core.rings.polylines import TOUCH, portion, samples, unit
from xylem_core.rings.strokes import DrawingArea, Stroke, heading, joined, ring_error, without_curls

# An end wedges out on a line when it is this much nearer to it than the rest of the stroke gets.
CONVERGED = 0.25


def snapped(strokes: list[Stroke], canvas: DrawingArea) -> list[Stroke]:
    """Strokes that divide the canvas without crossing."""
    tree = shapely.STRtree([stroke.lines[0] for stroke in strokes])
    strokes = [_without_overshoot(stroke, tree, canvas) for stroke in strokes]
    strokes = [without_curls(stroke, canvas) for stroke in joined(strokes, canvas)]
    # Longer strokes have the right of way, so that the order of drawing decides nothing.
    strokes.sort(key=lambda stroke: -canvas.length(stroke))
    geometries = np.array([stroke.geometry for stroke in strokes])
    for shorter, longer in shapely.STRtree(geometries).query(geometries, "intersects").T:
        if shorter > longer:
            strokes[shorter], strokes[longer] = _untangled(strokes[shorter], strokes[longer], canvas)
    return _attached(strokes, canvas)


def _converges(line: shapely.Geometry, other: shapely.Geometry, gap: float) -> bool:
    points = shapely.get_coordinates(samples(line, 20))
    return bool(gap <= CONVERGED * LineIndex(other).nearest(points).distance.max())


def _without_overshoot(stroke: Stroke, tree: shapely.STRtree, canvas: DrawingArea) -> Stroke:
    """Cut off a short tail that runs past the boundary on which the stroke wedges out."""
    line = stroke.lines[0]
    others = (
        []
        if line.is_closed
        else [o for o in tree.geometries[tree.query(line, "intersects")] if o is not line]
    )
    if not others:
        return stroke
    points, longest = stroke.points, 2 * canvas.reach(canvas.length(stroke))
    for _ in range(2):
        line, cuts = shapely.linestrings(points), [0.0]
        for other in others if shapely.contains_xy(canvas.domain.buffer(-1e-4), *points[0]) else []:
            crossings = shapely.line_locate_point(line, shapely.points(shapely.get_coordinates(line & other)))
            for cut in crossings[(crossings > 0) & (crossings < min(longest, 0.4 * line.length))]:
                depth = shapely.distance(other, shapely.points(portion(points, 0, cut))).max()
                cuts += [cut] if depth > canvas.slack and _converges(line, other, depth) else []
        points = portion(points, max(cuts), np.inf)[::-1]
    return stroke.through(points)


def _untangled(one: Stroke, other: Stroke, canvas: DrawingArea) -> tuple[Stroke, Stroke]:
    """Where one stroke weaves along the other, the other stands for both."""
    knots = shapely.points(shapely.get_coordinates(one.geometry & other.geometry))
    tips = shapely.union_all(shapely.boundary([*one.lines, *other.lines]))
    if shapely.dwithin(tips, knots, TOUCH).all() and not (one.geometry & other.geometry).length:
        return one, other
    apart = _apart(one, other, canvas)
    if not apart.lines:
        raise ring_error(
            f"{one.name} lies on {other.name} near {{place}}. Delete one of them. For a ring that is "
            "absent, set the field `missing` of the other to 1.",
            one.geometry,
        )
    if _straddles(apart, other, canvas):
        other = _apart(other, apart, canvas)
        if _straddles(other, apart, canvas):
            inside = knots[shapely.intersects(canvas.domain, knots)]
            raise ring_error(
                f"{other.name} and {one.name} cross at {{place}}. Move one of them; where a ring wedges "
                "out, end its boundary on the neighbour.",
                min(inside if len(inside) else knots, key=lambda knot: (round(knot.x, 6), knot.y)),
            )
    return apart, other


def _apart(stroke: Stroke, other: Stroke, canvas: DrawingArea) -> Stroke:
    """The stroke cut at the other, without the pieces that stay within a hand's slack of it."""
    kept, obstacle = [], other.geometry
    for line in stroke.lines:
        pieces = _split(line, shapely.points(shapely.get_coordinates(line & obstacle)))
        wanted = [piece for piece in pieces if _departs(piece, obstacle, canvas)]
        kept += wanted if len(pieces) > 1 or line.intersects(obstacle) else [line]
    return replace(stroke, lines=tuple(kept))


def _departs(piece: shapely.LineString, obstacle: shapely.Geometry, canvas: DrawingArea) -> bool:
    inside = piece & canvas.wood
    return bool(inside.length and shapely.distance(obstacle, samples(inside, 40)).max() > canvas.slack)


def _split(line: shapely.LineString, knots: np.ndarray) -> list[shapely.LineString]:
    points, cuts = shapely.get_coordinates(line), np.unique(shapely.line_locate_point(line, knots))
    if line.is_closed and len(cuts):
        points, cuts = np.vstack([points, points[1:]]), np.append(cuts, cuts[0] + line.length)
    else:
        cuts = np.array([0, *cuts, line.length])
    return [shapely.linestrings(portion(points, a, b)) for a, b in pairwise(cuts) if b - a > TOUCH]


def _straddles(stroke: Stroke, other: Stroke, canvas: DrawingArea) -> bool:
    """Whether the stroke, already cut at the other, has pieces on both sides of it."""
    obstacle = other.geometry
    pieces = [line & canvas.wood for line in stroke.lines if line.dwithin(obstacle, TOUCH)]
    points = [shapely.get_coordinates(samples(piece, 15)) for piece in pieces if piece.length]
    if len(points) < 2 or not other.lines:
        return not other.lines
    index = LineIndex(obstacle)
    return len({np.median(index.nearest(piece).side) > 0 for piece in points}) > 1


def _attached(strokes: list[Stroke], canvas: DrawingArea) -> list[Stroke]:
    """Carry each loose end on to the edge or to the line that it nearly meets."""
    owners = np.array([i for i, stroke in enumerate(strokes) for _ in stroke.lines])
    lines = np.array([line for stroke in strokes for line in stroke.lines])
    for i, owner in enumerate(owners):
        points = shapely.get_coordinates(lines[i])
        for _ in range(0 if lines[i].is_closed else 2):
            if shapely.intersects_xy(canvas.domain, *points[0]):
                points = np.vstack(
                    [_continuation(points, strokes[owner], np.delete(lines, i), canvas), points]
                )
            points = points[::-1]
        lines[i] = shapely.linestrings(points)

    # A junction becomes a vertex of both lines, so that rounding cannot leave it open.
    tips = shapely.get_parts(shapely.boundary(lines))
    line, tip = shapely.STRtree(tips).query(lines, "dwithin", TOUCH)
    for i in set(line.tolist()):
        junctions = shapely.multipoints(tips[tip[line == i]])
        lines[i] = shapely.snap(lines[i], shapely.remove_repeated_points(junctions), TOUCH)
    return [replace(stroke, lines=tuple(lines[owners == i])) for i, stroke in enumerate(strokes)]


def _continuation(points: np.ndarray, stroke: Stroke, others: np.ndarray, canvas: DrawingArea) -> np.ndarray:
    """No point, or the one to put before the polyline's first."""
    tip, edge = shapely.Point(points[0]), canvas.domain.exterior
    if tip.dwithin(edge, canvas.slack / 10):
        return _past(points[0], shapely.shortest_line(tip, edge), canvas)
    line, reach = shapely.linestrings(points), canvas.reach(canvas.length(stroke))
    gaps = shapely.distance(tip, others)
    touched = others[gaps < TOUCH / 10]
    # Two ends that meet hold each other only if they run on in different directions.
    if any(not _runs_beside(points, other, canvas) for other in touched):
        return np.empty((0, 2))

    # Straight ahead to the first thing there, or else sideways to the nearest.
    targets = np.array([edge, *others[gaps >= TOUCH / 10]])
    ray = shapely.LineString([points[0], points[0] + heading(points, canvas.slack) * edge.length])
    ahead = targets[shapely.intersects(ray, targets)]
    ways = [(shapely.shortest_line(tip, ray & target), target, True) for target in ahead]
    ways = sorted(ways, key=lambda way: way[0].length)[:1]
    beside = dict.fromkeys([shapely.distance(tip, targets).argmin(), 0])
    ways += [(shapely.shortest_line(tip, targets[i]), targets[i], False) for i in beside]
    for way, target, straight in ways:
        stop = shapely.get_coordinates(way)[1]
        if canvas.gap(points[0], stop) > reach:
            continue
        if target is not edge:
            if _converges(line, target, tip.distance(target)):
                return stop[None]
        elif straight or (_converges(line, edge, way.length) and not shapely.crosses(way, targets[1:]).any()):
            return _past(points[0], way, canvas)
    raise ring_error(
        f"{stroke.name} stops at {{place}}, short of the edge. Draw it on to the edge of the image or the "
        "wood, on to the boundary where its ring wedges out, or round to its start.",
        points[0],
    )


def _runs_beside(points: np.ndarray, other: shapely.LineString, canvas: DrawingArea) -> bool:
    """Whether the other line ends at the polyline's start too, coming from the same direction."""
    ends = [shapely.get_coordinates(other)[::way] for way in (1, -1)] if not other.is_closed else []
    return any(
        np.hypot(*(end[0] - points[0])) < TOUCH
        and heading(end, canvas.slack) @ heading(points, canvas.slack) > 0.2
        for end in ends
    )


def _past(start: np.ndarray, way: shapely.LineString, canvas: DrawingArea) -> np.ndarray:
    """A point just outside the canvas, at the end of a way to its edge."""
    stop = shapely.get_coordinates(way)[1]
    outward = stop - (start if way.length > 1e-12 else shapely.get_coordinates(canvas.domain.centroid)[0])
    return (stop + 100 * TOUCH * unit(outward))[None]
