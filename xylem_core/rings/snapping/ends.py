"""Making strokes end exactly on the edge or on a neighbour, and refusing those that cross."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from xylem_core.rings.canvas import Canvas
from xylem_core.rings.curves import LineIndex
from xylem_core.rings.polylines import TOUCH, heading, portion, samples, unit
from xylem_core.rings.strokes import Stroke, lines_of, ring_error

# An end wedges out on a line when it is this much nearer to it than the rest of the stroke gets.
CONVERGED = 0.25


def with_ends_snapped(strokes: list[Stroke], canvas: Canvas) -> list[Stroke]:
    """Strokes that divide the canvas without crossing."""
    tree = shapely.STRtree(lines_of(strokes))
    strokes = [_without_overshoot(stroke, tree, canvas) for stroke in strokes]
    # Longer strokes have the right of way, so that the order of drawing decides nothing.
    placed: list[Stroke] = []
    for stroke in sorted(strokes, key=lambda stroke: -canvas.length(stroke)):
        pieces = [stroke]
        for met in np.flatnonzero(shapely.intersects(stroke.line, lines_of(placed))):
            pieces = [part for piece in pieces for part in _cut_at(piece, placed[met], canvas)]
        placed += pieces
    return _attached(placed, canvas)


def _converges(line: shapely.Geometry, other: shapely.Geometry, gap: float, canvas: Canvas) -> bool:
    points = shapely.get_coordinates(samples(line, 20))
    return bool(gap <= CONVERGED * LineIndex(other, canvas.tolerance).nearest(points).distance.max())


def _without_overshoot(stroke: Stroke, tree: shapely.STRtree, canvas: Canvas) -> Stroke:
    """Cut off a short tail that runs past the boundary on which the stroke wedges out."""
    line = stroke.line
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
        for other in (
            others if shapely.contains_xy(canvas.domain.buffer(-canvas.tolerance / 200), *points[0]) else []
        ):
            crossings = shapely.line_locate_point(line, shapely.points(shapely.get_coordinates(line & other)))
            for cut in crossings[(crossings > 0) & (crossings < min(longest, 0.4 * line.length))]:
                depth = shapely.distance(other, shapely.points(portion(points, 0, cut))).max()
                cuts += [cut] if depth > canvas.tolerance and _converges(line, other, depth, canvas) else []
        points = portion(points, max(cuts), np.inf)[::-1]
    return stroke.through(points)


def _cut_at(stroke: Stroke, other: Stroke, canvas: Canvas) -> list[Stroke]:
    """The stroke without the stretches where it weaves along the other, which then stands for both."""
    shared = stroke.line & other.line
    knots = shapely.points(shapely.get_coordinates(shared))
    tips = shapely.union_all(shapely.boundary([stroke.line, other.line]))
    if shapely.dwithin(tips, knots, TOUCH).all() and not shared.length:
        return [stroke]
    pieces = np.array(_split(stroke.line, knots), object)
    points = [samples(piece & canvas.wood, 40) for piece in pieces]
    depths = np.array([np.nan_to_num(shapely.distance(other.line, each)).max() for each in points])
    kept = np.flatnonzero(depths > (canvas.stray if (depths > canvas.stray).any() else canvas.tolerance))
    if not len(kept):
        raise ring_error(
            f"{stroke.name} lies on {other.name} near {{place}}. Delete one of them. For a ring that is "
            "absent, set the field `missing` of the other to 1.",
            stroke.line,
        )
    index = LineIndex(other.line, canvas.tolerance)
    if len({np.median(index.nearest(shapely.get_coordinates(points[i])).side) > 0 for i in kept}) > 1:
        inside = knots[shapely.intersects(canvas.domain, knots)]
        raise ring_error(
            f"{other.name} and {stroke.name} cross at {{place}}. Move one of them; where a ring wedges "
            "out, end its boundary on the neighbour.",
            min(inside if len(inside) else knots, key=lambda knot: (round(knot.x, 6), knot.y)),
        )
    return [replace(stroke, line=piece) for piece in pieces[kept]]


def _split(line: shapely.LineString, knots: np.ndarray) -> list[shapely.LineString]:
    points, cuts = shapely.get_coordinates(line), np.unique(shapely.line_locate_point(line, knots))
    if line.is_closed and len(cuts):
        points, cuts = np.vstack([points, points[1:]]), np.append(cuts, cuts[0] + line.length)
    else:
        cuts = np.array([0, *cuts, line.length])
    return [shapely.linestrings(portion(points, a, b)) for a, b in pairwise(cuts) if b - a > TOUCH]


def _attached(strokes: list[Stroke], canvas: Canvas) -> list[Stroke]:
    """Carry each loose end on to the edge or to the line that it nearly meets."""
    lines, carried = lines_of(strokes), [stroke.carried for stroke in strokes]
    for i, stroke in enumerate(strokes):
        points = stroke.points
        for _ in range(0 if stroke.line.is_closed else 2):
            if shapely.intersects_xy(canvas.domain, *points[0]):
                stop = _continuation(points, stroke, np.delete(lines, i), canvas)
                carried[i] += tuple(shapely.LineString([each, points[0]]) for each in stop)
                points = np.vstack([stop, points])
            points = points[::-1]
        lines[i] = shapely.linestrings(points)

    # A junction becomes a vertex of both lines, so that rounding cannot leave it open.
    tips = shapely.get_parts(shapely.boundary(lines))
    line, tip = shapely.STRtree(tips).query(lines, "dwithin", TOUCH)
    for i in set(line.tolist()):
        junctions = shapely.multipoints(tips[tip[line == i]])
        lines[i] = shapely.snap(lines[i], shapely.remove_repeated_points(junctions), TOUCH)
    return [replace(stroke, line=lines[i], carried=carried[i]) for i, stroke in enumerate(strokes)]


def _continuation(points: np.ndarray, stroke: Stroke, others: np.ndarray, canvas: Canvas) -> np.ndarray:
    """No point, or the one to put before the polyline's first."""
    tip, edge = shapely.Point(points[0]), canvas.domain.exterior
    if tip.dwithin(edge, canvas.tolerance / 10):
        return _past(points[0], shapely.shortest_line(tip, edge), canvas)
    line, reach = shapely.linestrings(points), canvas.reach(canvas.length(stroke))
    gaps = shapely.distance(tip, others)
    touched = others[gaps < TOUCH / 10]
    # Two ends that meet hold each other only if they run on in different directions.
    if any(not _runs_beside(points, other, canvas) for other in touched):
        return np.empty((0, 2))

    # Straight ahead to the first thing there, or else sideways to the nearest.
    targets = np.array([edge, *others[gaps >= TOUCH / 10]])
    ray = shapely.LineString([points[0], points[0] + heading(points, canvas.tolerance) * edge.length])
    ahead = targets[shapely.intersects(ray, targets)]
    ways = [(shapely.shortest_line(tip, ray & target), target, True) for target in ahead]
    ways = sorted(ways, key=lambda way: way[0].length)[:1]
    beside = dict.fromkeys([shapely.distance(tip, targets).argmin(), 0])
    ways += [(shapely.shortest_line(tip, targets[i]), targets[i], False) for i in beside]
    for way, target, straight in ways:
        stop = shapely.get_coordinates(way)[1]
        if canvas.undrawn(points[0], stop) > reach:
            continue
        if target is not edge:
            if _converges(line, target, tip.distance(target), canvas):
                return stop[None]
        elif straight or (_leads_out(way, line, canvas) and not shapely.crosses(way, targets[1:]).any()):
            return _past(points[0], way, canvas)
    raise ring_error(
        f"{stroke.name} stops at {{place}}, short of the edge. Draw it on to the edge of the image or the "
        "wood, on to the boundary where its ring wedges out, or round to its start.",
        points[0],
    )


def _leads_out(way: shapely.LineString, line: shapely.LineString, canvas: Canvas) -> bool:
    """Whether a line that stops inside was on its way to this point of the edge."""
    start, stop = shapely.get_coordinates(way)
    onward = unit(stop - start) @ heading(shapely.get_coordinates(line), canvas.tolerance) > 0.7
    return bool(onward) or _converges(line, canvas.domain.exterior, way.length, canvas)


def _runs_beside(points: np.ndarray, other: shapely.LineString, canvas: Canvas) -> bool:
    """Whether the other line ends at the polyline's start too, coming from the same direction."""
    ends = [shapely.get_coordinates(other)[::way] for way in (1, -1)] if not other.is_closed else []
    return any(
        np.hypot(*(end[0] - points[0])) < TOUCH
        and heading(end, canvas.tolerance) @ heading(points, canvas.tolerance) > 0.2
        for end in ends
    )


def _past(start: np.ndarray, way: shapely.LineString, canvas: Canvas) -> np.ndarray:
    """A point just outside the canvas, at the end of a way to its edge."""
    stop = shapely.get_coordinates(way)[1]
    outward = stop - (start if way.length > 1e-12 else shapely.get_coordinates(canvas.domain.centroid)[0])
    return (stop + 100 * TOUCH * unit(outward))[None]
