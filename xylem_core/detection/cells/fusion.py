"""Two scales at once: a coarse one finds the wide vessels that the working scale breaks up or misses."""

from collections.abc import Iterable, Iterator

import numpy as np
import shapely

from xylem_core.anatomy.area import on_edge
from xylem_core.anatomy.polygons import largest_parts
from xylem_core.detection.cells.outlines import Outlines

COARSER = 3  # than the working scale, which costs a ninth more
LEAST_WIDTH = 14  # coarse px; the working scale sees narrower vessels whole, and better
# Solidity is the area over that of the convex hull. A lumen is convex, but tyloses and deposits notch it.
WHOLE_SOLIDITY, NOTCHED_SOLIDITY = 0.95, 0.85
LEAST_COVER = 0.8  # the rest may be the walls within a multiple


def wide_vessels(chunks: Iterable[Outlines], step: float, frame: shapely.Polygon) -> Outlines:
    """Those of a coarse pass that it sees well. `step` is the size of its pixels in the image's.

    None may touch the `frame`: mirrored there, a corner of empty slide looks like a wide vessel.
    """
    least_area = np.pi * (LEAST_WIDTH * step / 2) ** 2
    wide = Outlines.joined(chunk.only(shapely.area(chunk.polygons) >= least_area) for chunk in chunks)
    return wide.only(
        (_solidity(wide.polygons) >= NOTCHED_SOLIDITY) & ~on_edge(shapely.bounds(wide.polygons), frame, step)
    )


def fuse(fine: Iterable[Outlines], wide: Outlines) -> Iterator[Outlines]:
    """The `fine` vessels, but a `wide` one in place of those in it unless they are convex and fill it.

    It then becomes the convex hull of itself and of them. The fine vessels that touch a wide one are
    held back until the last chunk.
    """
    tree, held = shapely.STRtree(wide.polygons), []
    for chunk in fine:
        touching = np.isin(np.arange(len(chunk.polygons)), tree.query(chunk.polygons, "intersects")[0])
        held.append(chunk.only(touching))
        yield chunk.only(~touching)
    rivals = Outlines.joined(held)
    small, large = tree.query(rivals.polygons, "intersects")
    shared = shapely.area(shapely.intersection(rivals.polygons[small], wide.polygons[large]))
    whole = _solidity(rivals.polygons) >= WHOLE_SOLIDITY
    covered = np.bincount(large, shared * whole[small], len(wide.polygons))
    wins = covered < LEAST_COVER * shapely.area(wide.polygons)
    inside = wins[large] & (shared > shapely.area(rivals.polygons[small]) / 2)
    merged = wide.polygons.copy()
    for piece, vessel in zip(small[inside], large[inside], strict=True):
        merged[vessel] |= rivals.polygons[piece]
    kept = rivals.only(~np.isin(np.arange(len(rivals.polygons)), small[inside]))
    hulls = Outlines(shapely.convex_hull(merged), wide.confidence).only(wins)
    yield Outlines.joined([kept, _without_overlaps(hulls, kept.polygons)])


def _solidity(polygons: np.ndarray) -> np.ndarray:
    return shapely.area(polygons) / shapely.area(shapely.convex_hull(polygons))


def _without_overlaps(hulls: Outlines, finer: np.ndarray) -> Outlines:
    """Each hull less the `finer` vessels and the hulls before it."""
    polygons = hulls.polygons.copy()
    others = np.append(finer, polygons)
    for index, other in shapely.STRtree(others).query(polygons, "intersects").T:
        if other < len(finer) + index:
            polygons[index] -= others[other]
    left = ~shapely.is_empty(polygons)
    return Outlines(largest_parts(polygons[left]), hulls.confidence[left])
