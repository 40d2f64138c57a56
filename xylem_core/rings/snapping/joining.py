"""Joining strokes that are one boundary: traced twice, overlapping, or with a gap between them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.anatomy.grouping import components
from xylem_core.anatomy.polygons import parts
from xylem_core.rings.canvas import Canvas
from xylem_core.rings.polylines import (
    TOUCH,
    along,
    clipped,
    cross,
    heading,
    portion,
    samples,
    travelled,
    unit,
)
from xylem_core.rings.strokes import Stroke, as_one, lines_of

SLANT = np.tan(np.radians(30))  # the most that the way across a gap departs from the strokes' course
OPPOSED = 0.2  # the greatest cosine between the headings of two ends that run to meet


class Link(NamedTuple):
    """Two ends that belong together. End 2i is the start of stroke i, and 2i + 1 its finish."""

    ends: tuple[int, int]
    trims: tuple[float, float]  # mm to cut off each, where they overlap
    bridge: shapely.LineString
    offset: float  # mm by which they pass each other

    @property
    def strokes(self) -> tuple[int, int]:
        """The positions of the two strokes."""
        return self.ends[0] // 2, self.ends[1] // 2


def without_retraces(strokes: list[Stroke], canvas: Canvas) -> list[Stroke]:
    """Merge each stroke that only follows a longer one into it, unless their years differ."""
    strokes = sorted(strokes, key=lambda stroke: -canvas.length(stroke))
    kept, lines = dict(enumerate(strokes)), lines_of(strokes)
    for short, long in sorted(shapely.STRtree(lines).query(lines, "dwithin", canvas.tolerance).T.tolist()):
        if short > long and {short, long} <= kept.keys() and _may_be_one(kept[short], kept[long]):
            gaps = shapely.distance(lines[long], samples(clipped(lines[short], canvas.domain), 100))
            weaves = shapely.get_num_geometries(lines[short] & lines[long]) > 1
            if gaps.max() <= canvas.stray and (weaves or np.mean(gaps <= canvas.tolerance) >= 2 / 3):
                kept[long] = replace(as_one([kept[long], kept.pop(short)], lines[long]), retraced=True)
    return list(kept.values())


def find_links(strokes: list[Stroke], canvas: Canvas) -> list[Link]:
    """Pair the loose ends. A stroke that can close on itself does.

    Of the others, as many as possible are paired, with the least sum of squared distances. Such pairs never
    cross, so the lines on two sides of a tear are joined in their order, however they wave.
    """
    ends = [stroke.points[::way] for stroke in strokes for way in (1, -1)]
    tree = shapely.STRtree(lines_of(strokes))
    links = [_link(pair, ends, strokes, tree, canvas) for pair in _candidates(ends, tree, canvas)]
    loops = {link.strokes[0]: link for link in links if link and link.strokes[0] == link.strokes[1]}
    others = {link.ends: link for link in links if link and not loops.keys() & link.strokes}
    if not others:
        return list(loops.values())
    import networkx

    graph = networkx.Graph()
    graph.add_weighted_edges_from(
        (a, b, np.sum((ends[a][0] - ends[b][0]) ** 2) / canvas.tolerance**2) for a, b in others
    )
    pairs = sorted((min(pair), max(pair)) for pair in networkx.min_weight_matching(graph))
    return [*loops.values(), *(others[pair] for pair in pairs)]


def linked_groups(count: int, links: list[Link]) -> np.ndarray:
    """A label for each of `count` strokes, shared by those that the links join."""
    return components(count, *np.array([link.strokes for link in links], int).reshape(-1, 2).T)


def joined(strokes: list[Stroke], links: list[Link]) -> list[Stroke]:
    """One stroke for each chain of links."""
    trims = np.zeros(2 * len(strokes))
    for link in links:
        trims[list(link.ends)] = link.trims
    group, found = linked_groups(len(strokes), links), []
    for label in np.unique(group):
        members = np.flatnonzero(group == label)
        bridges = tuple(
            link.bridge for link in links if group[link.strokes[0]] == label and link.bridge.length
        )
        lines = [_trimmed(strokes[i].points, *trims[2 * i : 2 * i + 2]) for i in members]
        merged = parts(shapely.line_merge(shapely.MultiLineString([*lines, *bridges])), 1)
        one = as_one([strokes[i] for i in members], merged[0])
        found += [replace(one, line=line, carried=one.carried + bridges) for line in merged]
    return found


def _may_be_one(one: Stroke, other: Stroke) -> bool:
    return len({one.year, other.year} - {None}) < 2


def _candidates(ends: list[np.ndarray], tree: shapely.STRtree, canvas: Canvas) -> list[tuple[int, int]]:
    """The pairs of ends that are worth a closer look."""
    tips, lines = np.array([end[0] for end in ends]), np.repeat(tree.geometries, 2)
    inside = shapely.contains_xy(canvas.domain.buffer(-canvas.tolerance / 100), *tips.T)
    headings = np.array([heading(end, canvas.tolerance) for end in ends])
    near = np.zeros((len(ends), len(tree)), bool)
    near[*tree.query(shapely.points(tips), "dwithin", canvas.stray)] = True
    loose = np.flatnonzero(~shapely.is_closed(lines))
    a, b = (loose[side] for side in np.triu_indices(len(loose), 1))
    gap, course, own = tips[b] - tips[a], unit(headings[a] - headings[b]), a // 2 == b // 2
    facing = np.abs(cross(course, gap)) <= SLANT * (course * gap).sum(axis=1)
    facing &= (headings[a] * headings[b]).sum(axis=1) <= OPPOSED
    possible = inside[a] & inside[b] & (own | facing | (near[a, b // 2] & near[b, a // 2]))
    possible |= inside[a] & inside[b] & (np.hypot(*gap.T) <= 3 * canvas.stray)
    possible |= own & (np.hypot(*gap.T) < 0.12 * shapely.length(lines[a]))  # a loop that is open off the wood
    return list(zip(a[possible].tolist(), b[possible].tolist(), strict=True))


def _link(
    pair: tuple[int, int],
    ends: list[np.ndarray],
    strokes: list[Stroke],
    tree: shapely.STRtree,
    canvas: Canvas,
) -> Link | None:
    """None unless, with any overlap cut off, the two ends point at each other across little wood."""
    owners = {end // 2: strokes[end // 2] for end in pair}
    if not _may_be_one(*(strokes[end // 2] for end in pair)):
        return None
    own = len(owners) == 1
    length = sum(stroke.line.length if own else canvas.length(stroke) for stroke in owners.values())
    stray = max(canvas.stray, 0.03 * length * own)  # a hand comes round a loop less exactly
    if own and length < 4 * stray:  # a speck is no loop
        return None
    one, other = (portion(ends[end], 0, length / 2) if own else ends[end] for end in pair)
    trims = _overlap(one, other, stray, stray if own else canvas.tolerance)
    one, other = (portion(ends[end], trim, np.inf) for end, trim in zip(pair, trims, strict=True))
    forward, back = heading(one, canvas.tolerance), heading(other, canvas.tolerance)
    gap, course = other[0] - one[0], unit(forward - back)
    if (
        forward @ back > OPPOSED
        or course @ gap < -stray
        or abs(cross(course, gap)) > max(stray, SLANT * course @ gap)
    ):
        return None
    bridge = shapely.LineString(_bridge(one, other))
    if bridge.length > canvas.stray:
        # An end that rests on another line is that of a wedge.
        obstacles = {
            *tree.query(bridge, "intersects"),
            *tree.query(bridge.boundary, "dwithin", canvas.tolerance * (not own)),
        }
        if obstacles - owners.keys() or canvas.undrawn(one[0], other[0]) > max(stray, canvas.reach(length)):
            return None
    return Link(pair, trims, bridge, float(abs(cross(course, gap))))


def _overlap(one: np.ndarray, other: np.ndarray, stray: float, tolerance: float) -> tuple[float, float]:
    """Half the stretch, on each of two polylines, along which its start runs beside the other's."""
    lines, tips = [shapely.linestrings(one), shapely.linestrings(other)], shapely.points([one[0], other[0]])
    first, second = shapely.line_locate_point(lines, tips[::-1])
    gaps = shapely.distance(lines[1], samples(shapely.linestrings(portion(one, 0, first)), 20))
    # Lines that stay apart over most of their length bound a narrow ring.
    close = np.mean(gaps <= tolerance) >= 2 / 3 or first < 0.3 * shapely.length(lines).max()
    if min(first, second) > 0 and gaps.max() <= stray and close:
        return first / 2, second / 2
    return 0, 0


def _trimmed(points: np.ndarray, start: float, finish: float) -> shapely.LineString:
    # Each end is cut exactly as it was for its bridge, so that the two share a vertex.
    kept = portion(points, start, travelled(points)[-1] - finish)
    kept[-1] = along(points[::-1], finish)
    return shapely.LineString(kept)


def _bridge(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From the start of one polyline to the start of another, bending as they do."""
    chord = other[0] - one[0]
    gap = np.hypot(*chord)
    if gap < 1000 * TOUCH:
        return np.array([one[0], other[0]])
    near = np.vstack([along(line, np.linspace(0, gap / 2, 12)) for line in (one, other)]) - one[0]
    share, offset = near @ chord / gap**2, cross(chord, near) / gap**2
    arch = share * (1 - share)
    bulge = np.clip(arch @ offset / max(arch @ arch, 1e-12), -1, 1)
    share = np.linspace(0, 1, 13)[1:-1, None]
    middle = one[0] + share * chord + bulge * share * (1 - share) * chord[::-1] * (-1, 1)
    return np.vstack([one[0], middle, other[0]])
