"""Which of two scales' vessels stand, on discs whose right answer is plain."""

import numpy as np
import pytest
import shapely

from xylem_core.detection.cells.fusion import fuse, wide_vessels
from xylem_core.detection.cells.outlines import Outlines

WIDE = shapely.Point(0, 0).buffer(50)
FRAME = shapely.box(-300, -300, 300, 300)
APART = shapely.Point(200, 0).buffer(5)


def outlines(*polygons):
    return Outlines(np.array(polygons, object), np.ones(len(polygons)))


def shapes(*polygons):
    return set(shapely.normalize(polygons))


def fused(*chunks):
    return shapes(*Outlines.joined(fuse(chunks, outlines(WIDE))).polygons)


def test_a_missed_vessel_is_added():
    assert fused(outlines(APART)) == shapes(APART, WIDE)
    assert fused() == shapes(WIDE)


def test_tyloses_in_different_chunks_give_way_to_their_vessel():
    above, below = (shapely.Point(0, y).buffer(20) for y in (-25, 25))
    assert fused(outlines(above, APART), outlines(below)) == shapes(APART, WIDE)


def test_a_vessel_with_a_bite_out_of_it_gives_way():
    (vessel,) = fused(outlines(WIDE - shapely.box(0, -12, 60, 12)))
    assert (vessel ^ WIDE).area == pytest.approx(0, abs=1e-6)


def test_a_multiple_that_the_coarse_scale_merged_stays_two():
    halves = shapely.get_parts(WIDE - shapely.box(-2, -60, 2, 60))
    assert fused(outlines(*halves)) == shapes(*halves)


def test_a_neighbour_keeps_its_outline_and_is_not_overlapped():
    neighbour = shapely.Point(58, 0).buffer(10)
    (wide,) = fused(outlines(neighbour)) - shapes(neighbour)
    assert (wide & neighbour).area == pytest.approx(0, abs=1e-9)
    assert wide.area == pytest.approx((WIDE - neighbour).area)


def test_only_wide_convex_vessels_are_taken_from_the_coarse_scale():
    crescent = WIDE - shapely.Point(30, 0).buffer(40)
    assert list(wide_vessels([outlines(APART, crescent), outlines(WIDE)], 3, FRAME).polygons) == [WIDE]


def test_a_corner_of_empty_slide_is_no_wide_vessel():
    corner = shapely.Polygon([(300, 300), (100, 300), (300, 100)])
    assert not len(wide_vessels([outlines(corner)], 3, FRAME).polygons)
