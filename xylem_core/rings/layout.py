"""From all that is drawn on a section to its dated rings."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import shapely

from xylem_core.anatomy.area import WoodArea
from xylem_core.anatomy.polygons import merged_area
from xylem_core.errors import DirectionError, RingError
from xylem_core.rings.canvas import MARGIN, Canvas
from xylem_core.rings.direction import Pith, checked_pith, oriented, read_pith
from xylem_core.rings.pieces import Block, breaks, certain_links, counted_through, find_blocks, marked_gaps
from xylem_core.rings.polylines import clipped
from xylem_core.rings.snapping.curls import without_curls
from xylem_core.rings.snapping.ends import with_ends_snapped
from xylem_core.rings.snapping.joining import find_links, joined, without_retraces
from xylem_core.rings.strokes import Stroke, lines_of, read_strokes, ring_error
from xylem_core.rings.zones import Ring, RingBoundary, divide
from xylem_core.schema.section import Section


@dataclass(frozen=True)
class RingLayout:
    """The wood of a section, divided into rings."""

    wood_area: WoodArea
    pith: Pith | None
    rings: list[Ring] = field(default_factory=list)  # from the pith outwards
    boundaries: list[RingBoundary] = field(default_factory=list)
    last_year: int | None = None  # of the outermost boundary

    def year(self, ring: Ring) -> int | None:
        """The ring's calendar year, or None if the section is undated."""
        return None if self.last_year is None else self.last_year + ring.offset


def lay_out(section: Section) -> RingLayout:
    """Snap a section's boundaries, and divide its wood by them.

    Parameters
    ----------
    section
        Its boundaries, exclusions, wood and pith, in mm. No vessels are needed.

    Returns
    -------
    RingLayout
        Together the rings are exactly those pieces of wood that a boundary reaches.

    Raises
    ------
    RingError
        If the drawing leaves a doubt about the rings or their order.
    """
    area, pith, strokes = WoodArea.of(section), read_pith(section), read_strokes(section.boundaries)
    image, window = (shapely.buffer(frame, MARGIN) for frame in (section.info.frame, area.frame))
    shapely.prepare([image, window])
    for stroke in strokes:
        if not image.intersects(stroke.line):
            raise ring_error(
                f"{stroke.name}, at {{place}}, misses the image. Is it in pixels? It must be in mm, with y "
                "negative downwards.",
                stroke.line,
            )
    strokes = [stroke for stroke in strokes if clipped(stroke.line, window).length > 100 * MARGIN]
    if not strokes:
        return RingLayout(area, pith)
    try:
        return _lay_out(strokes, pith, area, convex=True)
    except RingError as error:
        try:  # lines across a bent core may meet in its convex hull
            return _lay_out(strokes, pith, area, convex=False)
        except RingError:
            raise error from None


def _lay_out(strokes: list[Stroke], pith: Pith | None, area: WoodArea, convex: bool) -> RingLayout:
    strokes, blocks, whole = _joined(strokes, area, convex)
    drawings, gaps = [], [breaks(block.pieces, area) for block in blocks]
    for block, gap in zip(blocks, gaps, strict=True):
        own, canvas = [strokes[i] for i in block.strokes], whole
        if len(blocks) > 1 or gap:
            canvas = Canvas.of(area, np.append(block.pieces, gap), lines_of(own), convex)
        drawings.append((with_ends_snapped(own, canvas), canvas))
    piths, series = _piths(drawings, pith), []
    for block, gap, (own, canvas), centre in zip(blocks, gaps, drawings, piths, strict=True):
        wood = merged_area(block.pieces)
        series.append(
            divide(wood, gap | marked_gaps(wood, area), oriented(own, centre, canvas), centre, canvas)
        )
    found = counted_through(series, area.tolerance)
    return RingLayout(area, piths[0], found.rings, found.boundaries, found.last_year)


def _joined(strokes: list[Stroke], area: WoodArea, convex: bool) -> tuple[list[Stroke], list[Block], Canvas]:
    """One stroke for each boundary, the blocks that they make of the wood, and the canvas of them all."""
    blocks = find_blocks(lines_of(strokes), area)
    canvas = Canvas.of(area, np.concatenate([block.pieces for block in blocks]), lines_of(strokes), convex)
    strokes = without_retraces(strokes, canvas)
    links = certain_links(find_links(strokes, canvas), find_blocks(lines_of(strokes), area), canvas)
    strokes = [without_curls(stroke, canvas) for stroke in joined(strokes, links)]
    strokes = without_retraces(strokes, canvas) if links else strokes
    return strokes, find_blocks(lines_of(strokes), area), canvas


def _piths(drawings: list[tuple[list[Stroke], Canvas]], given: Pith | None) -> list[Pith]:
    """The pith of each block. Each disc has its own, and a direction that dates give serves for all."""
    found: dict[int, Pith] = {}
    for number, (strokes, canvas) in enumerate(drawings):
        elsewhere = given and len(drawings) > 1 and not shapely.contains_xy(canvas.domain, *given.point)
        own = None if elsewhere and any(stroke.loop for stroke in strokes) else given
        with suppress(DirectionError):
            found[number] = checked_pith(strokes, own, canvas)
    shared = next((pith for pith in found.values() if pith.far), None)
    return [
        found.get(n) or checked_pith(strokes, shared, canvas) for n, (strokes, canvas) in enumerate(drawings)
    ]
