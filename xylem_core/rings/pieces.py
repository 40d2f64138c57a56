"""Wood in several pieces: which of them belong together, and whether their rings can be counted through."""

from collections import defaultdict
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import minimum_spanning_tree

from xylem_core.anatomy.area import WoodArea
from xylem_core.anatomy.grouping import components
from xylem_core.anatomy.polygons import merged_area, parts, polygonal
from xylem_core.rings.canvas import STRAY, Canvas
from xylem_core.rings.curves import LineIndex
from xylem_core.rings.polylines import TOUCH, filled, samples
from xylem_core.rings.snapping.joining import Link, linked_groups
from xylem_core.rings.strokes import ring_error
from xylem_core.rings.zones import Ring, Series, Zone

STRAIGHT = 0.1  # the most that a line shifts sideways between two pieces, as a share of their distance
THREAD = 0.1  # of the width of the wood; pieces that only this much joins are apart
ALIKE = 0.15  # the rings of two sections of one block differ by less than this


class Block(NamedTuple):
    """Pieces of wood that boundaries run across, with those boundaries."""

    pieces: np.ndarray
    strokes: list[int]


def find_blocks(lines: np.ndarray, area: WoodArea) -> list[Block]:
    """Group the pieces by the lines that reach them. A piece that none reaches is in no block."""
    pieces = parts(area.gross, 2)
    if len(pieces) == 1:
        return [Block(pieces, list(range(len(lines))))]
    outlines = shapely.polygons(shapely.get_exterior_ring(pieces))
    lengths = shapely.length(
        shapely.intersection(lines[:, None], shapely.buffer(pieces, area.tolerance, quad_segs=2))
    )
    gaps = shapely.distance(lines[:, None], outlines)
    # An end that overshoots into the next piece does not reach it. A line in a break reaches both sides.
    reaches = np.where(
        lengths.any(axis=1, keepdims=True),
        lengths > 0.1 * lengths.max(axis=1, keepdims=True),
        gaps <= 4 * gaps.min(axis=1, keepdims=True),
    )
    line, piece = np.nonzero(reaches)
    of_line, of_piece = np.split(components(len(lines) + len(pieces), line, len(lines) + piece), [len(lines)])
    return [Block(pieces[of_piece == k], np.flatnonzero(of_line == k).tolist()) for k in np.unique(of_line)]


def certain_links(links: list[Link], blocks: list[Block], canvas: Canvas) -> list[Link]:
    """Lines are joined from one block to another only across a crack, or if all of them run straight on."""
    block_of = {stroke: number for number, block in enumerate(blocks) for stroke in block.strokes}
    straight = [
        link
        for link in links
        if len({block_of[stroke] for stroke in link.strokes}) == 1
        or link.offset <= max(canvas.stray, STRAIGHT * link.bridge.length)
    ]
    group = linked_groups(len(block_of), straight)

    def certain(link: Link) -> bool:
        one, other = (set(group[blocks[block_of[stroke]].strokes]) for stroke in link.strokes)
        return one == other or link.bridge.length <= 2 * canvas.stray

    return [link for link in links if certain(link)]


def breaks(pieces: np.ndarray, area: WoodArea) -> shapely.MultiPolygon:
    """The gaps between the pieces of one block, also where they still hang together by a thread."""
    pieces = parts(filled(pieces), 2)
    neck = min(STRAY * area.tolerance, THREAD * _inner_radius(polygonal(pieces), area))
    bodies = parts(polygonal(pieces).simplify(area.pixel).buffer(-neck, quad_segs=2), 2)
    bodies = bodies[shapely.area(bodies) > 0.02 * shapely.area(bodies).sum()]
    if len(bodies) > len(pieces):
        pieces = shapely.buffer(bodies, neck, join_style="mitre")
    if len(pieces) < 2:
        return shapely.MultiPolygon()
    apart, wood = shapely.distance(pieces[:, None], pieces), merged_area(pieces)
    between = parts(_closed(wood, minimum_spanning_tree(apart).max() + area.tolerance) - wood, 2)
    between = between[shapely.dwithin(between[:, None], pieces, TOUCH).sum(axis=1) > 1]
    return polygonal(polygonal(between) - area.gross)


def marked_gaps(wood: shapely.MultiPolygon, area: WoodArea) -> shapely.MultiPolygon:
    """The user's gaps, where they lie in the wood or in a notch of its outline."""
    if not area.gaps:
        return area.gaps
    return polygonal(area.gaps & _closed(wood, _inner_radius(area.gaps, area) + area.tolerance))


def _closed(wood: shapely.Geometry, radius: float) -> shapely.Geometry:
    return wood.buffer(radius, join_style="mitre").buffer(-radius, join_style="mitre")


def _inner_radius(shape: shapely.Geometry, area: WoodArea) -> float:
    return shapely.maximum_inscribed_circle(shape, area.tolerance).length


def counted_through(blocks: list[Series], tolerance: float) -> Series:
    """The rings of all blocks as one series.

    Blocks that follow each other, as those of a broken core do, are counted across the break. All others must
    be dated, and their rings are then pooled by year.
    """
    if len(blocks) == 1:
        return blocks[0]
    ways = [(_way(a, b, tolerance), i, j) for (i, a), (j, b) in permutations(enumerate(blocks), 2)]
    chains = [([i], block) for i, block in enumerate(blocks)]
    for _, i, j in sorted(way for way in ways if way[0] < np.inf):
        inner = next((chain for chain in chains if chain[0][-1] == i), None)
        outer = next((chain for chain in chains if chain[0][0] == j), None)
        if inner and outer and inner is not outer and (both := _across_break(inner[1], outer[1], tolerance)):
            dated = None not in (inner[1].last_year, outer[1].last_year)
            if dated or not any(_alike(blocks[a], blocks[b]) for a in inner[0] for b in outer[0]):
                chains = [chain for chain in chains if chain is not inner and chain is not outer]
                chains.append((inner[0] + outer[0], both))
    return chains[0][1] if len(chains) == 1 else _pooled([series for _, series in chains])


def _way(inner: Series, outer: Series, tolerance: float) -> float:
    """The distance from one block's last boundary to another's first, if that lies straight ahead."""
    last, first = (side.in_wood or side.drawn for side in (inner.boundaries[-1], outer.boundaries[0]))
    ahead, behind = (
        LineIndex(line, tolerance).nearest(shapely.get_coordinates(samples(other)))
        for line, other in ((last, first), (first, last))
    )
    in_line = not (ahead.beyond.all() and behind.beyond.all())
    return last.distance(first) if in_line and ahead.side.max() < 0 < behind.side.min() else np.inf


def _alike(one: Series, other: Series) -> bool:
    """Whether two blocks show the same rings, as serial sections do."""
    a, b = (np.array([zone.depth for ring in s.rings for zone in ring.zones]) for s in (one, other))
    if len(a) != len(b) or len(a) < 3:
        return False
    if a[1:-1].max() > (1 + 2 * ALIKE) * a[1:-1].min():  # a pattern tells, however the ends were trimmed
        a, b = a[1:-1], b[1:-1]
    return np.allclose(a, b, ALIKE, 0) or np.allclose(a, b[::-1], ALIKE, 0)


def _across_break(inner: Series, outer: Series, tolerance: float) -> Series | None:
    """Two series as one, with one ring on both sides of the break. None if their dates forbid it."""
    before = [ring for ring in inner.rings if all(zone.outer or zone.span for zone in ring.zones)]
    after = [ring for ring in outer.rings if all(zone.inner or zone.span for zone in ring.zones)]
    halves = [zone for ring in inner.rings[len(before) :] for zone in ring.zones]
    halves += [zone for ring in outer.rings[: len(outer.rings) - len(after)] for zone in ring.zones]
    span = sum(zone.depth for zone in halves)
    # The offset of the outer series' first boundary, and how many years after the inner one's last it is.
    first = -sum(1 + max(s.missing for s in boundary.strokes) for boundary in outer.boundaries[:-1])
    years = max(stroke.missing for stroke in inner.boundaries[-1].strokes)
    broken = []
    if span > STRAY * tolerance:  # or else it broke at a boundary, which is drawn on both sides
        years += 1
        broken = [Ring(first, tuple(replace(zone, enclosed=zone.gross, span=span) for zone in halves))]
    shift = first - years
    counted = None if inner.last_year is None else inner.last_year - shift
    if None not in (counted, outer.last_year) and counted != outer.last_year:
        return None
    rings = [replace(ring, offset=ring.offset + shift) for ring in before] + broken + after
    return Series(
        rings, inner.boundaries + outer.boundaries, counted if outer.last_year is None else outer.last_year
    )


def _pooled(series: list[Series]) -> Series:
    years = defaultdict[int, tuple[Zone, ...]](tuple)
    for each in series:
        if each.last_year is None:
            raise ring_error(
                "the wood is in several pieces whose rings cannot be matched without doubt, and the piece "
                f"with {each.boundaries[-1].name}, near {{place}}, has no date. Date a boundary in each "
                "piece, draw a boundary across them, or take the others out of the wood outline.",
                each.boundaries[-1].drawn,
            )
        for ring in each.rings:
            years[each.last_year + ring.offset] += ring.zones
    series = sorted(series, key=lambda each: each.last_year or 0)
    last_year = series[-1].last_year or 0
    rings = [Ring(year - last_year, zones) for year, zones in sorted(years.items())]
    return Series(rings, [boundary for each in series for boundary in each.boundaries], last_year)
