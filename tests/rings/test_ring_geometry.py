"""Widths and areas against geometry, for lines as people draw them."""

import numpy as np
import pytest
import shapely
from figures import arc, close, jittered, level, line, rings, widths

DISC = {"size": (4, 4), "pith": None}
TAN40, COS40 = np.tan(np.radians(40)), np.cos(np.radians(40))


def test_parallel_lines_in_any_order_and_direction():
    found = rings([level(3), level(0.5).reverse(), level(1.3, -0.3, 2.5)], last_year=2020)
    assert found.ring.tolist() == [1, 2, 3, 4]
    assert found.year.tolist() == [2018, 2019, 2020, 2021]
    assert found.complete.tolist() == [False, True, True, False]
    assert found.area_mm2.tolist() == close([1, 1.6, 3.4, 2], 1e-9)
    for name in ("width_um", "min_width_um", "max_width_um"):
        assert found[name].tolist() == close([np.nan, 800, 1700, np.nan], 1e-9)
    assert found.length_mm[1] == close(2, 1e-9)


def test_the_pith_side_decides_the_order():
    assert widths([level(0.5), level(1.3), level(3)], pith="bottom") == close([1700, 800])


@pytest.mark.parametrize("size", [(2, 4), (6, 2), (0.4, 4)])
def test_tilted_lines_also_round_a_corner_and_in_a_narrow_strip(size):
    depths = np.array([-0.2, 0.5, 1.0, 1.9])
    found = widths([level(depth, -1, 7, TAN40) for depth in depths], size=size)
    assert found == close(np.diff(depths) * COS40 * 1000, 1e-4)


@pytest.mark.parametrize("slope", [0, TAN40])
def test_ends_that_stop_short_are_carried_on(slope):
    found = rings(
        [level(0.5, 0.06, 1.9, slope), level(0.55, 0.1, 1.93, slope), level(1.5, -0.1, 1.85, slope)]
    )
    assert found.area_mm2[1:3].tolist() == close([0.1, 1.9], 1e-6)
    assert found.width_um[1:3].tolist() == close(np.array([50, 950]) / np.hypot(1, slope), 1e-6)


def test_boundaries_on_the_edge_of_the_image():
    found = rings([level(0), level(1), level(4)])
    assert found.complete.all()
    assert found.width_um.tolist() == close([1000, 3000], 1e-5)


def test_concentric_loops_need_no_pith():
    found = rings([arc(1.5), arc(0.1).reverse(), arc(0.9)], **DISC)
    assert found.width_um[1:3].tolist() == close([800, 600], 2e-4)
    assert found.area_mm2[:3].tolist() == close(np.pi * np.diff([0, 0.01, 0.81, 2.25]), 2e-4)


def test_eccentric_loops():
    ring = rings([arc(0.6, (1.6, -2.2)), arc(1.7, (2, -1.9))], **DISC).iloc[1]
    assert [ring.width_um, ring.min_width_um, ring.max_width_um] == close([1100, 600, 1600], 1e-3)


@pytest.mark.parametrize("stop", [335, 350, 359.5, 365, 390])
def test_loops_that_do_not_quite_close_or_overshoot(stop):
    found = rings([arc(0.7, stop=stop), arc(0.8, stop=stop), arc(1.5, start=90, stop=90 + stop)], **DISC)
    assert found.width_um[1:3].tolist() == close([100, 700], 2e-3)
    assert found.area_mm2[1:3].tolist() == close(np.pi * np.diff([0.49, 0.64, 2.25]), 2e-3)


@pytest.mark.parametrize("drift", [0.02, -0.02])
def test_a_loop_whose_end_passes_beside_its_start(drift):
    points = shapely.get_coordinates(arc(1.5, stop=375))
    points[-30:, 0] += np.linspace(0, drift, 30)
    assert widths([arc(0.7), line(*points)], **DISC) == close([800])


def test_loops_cut_by_the_image_whether_drawn_whole_or_as_corner_arcs():
    corners = [arc(2.4, start=start + 32, stop=start + 58) for start in (0, 90, 180, 270)]
    for outermost in ([arc(2.4)], corners):
        assert widths([arc(1), arc(2.1), *outermost], **DISC) == close([1100, 300], 1e-3)


def test_arcs_in_a_strip_near_the_pith():
    found = widths([arc(radius, (1, 0.2), count=2000) for radius in (0.5, 1.05, 1.6, 3.5)], pith=None)
    assert found == close([550, 550, 1900], 1e-3)


def test_a_core_through_the_pith_joins_both_sides():
    upper = [arc(r, (0.3, -2), 90 - a, 90 + a) for r, a in ((0.5, 50), (1, 25), (1.7, 15))]
    lower = [arc(r, (0.3, -2), 270 - a, 270 + a) for r, a in ((0.5, 50), (1, 25))]
    found = rings(upper + lower, size=(0.6, 4), pith=(300, 2000), last_year=2000)
    assert found.width_um[1:3].tolist() == close([500, 700], 1e-3)
    assert [len(zone.geoms) for zone in found.geometry] == [1, 2, 2, 1]
    assert "partly_open" in found["flags"][2]


def wedge_width(depth, run, length=2):
    return 1000 * (depth * run / 2) / ((2 * length - run + np.hypot(run, depth)) / 2)


@pytest.mark.parametrize("end", [1.2, 1.15, 1.3])
@pytest.mark.parametrize("pith", ["top", "bottom", (1990, 990)])
def test_a_wedge_that_ends_on_before_or_past_its_neighbour(end, pith):
    found = rings([level(1), level(1.3, 0, end, -0.25), level(2)], pith=pith)
    wedge = found.iloc[2 if pith == "bottom" else 1]
    assert found.complete.sum() == 2
    assert [wedge.area_mm2, wedge.width_um, wedge.max_width_um] == close(
        [0.18, wedge_width(0.3, 1.2), 300], 2e-3
    )
    assert wedge.min_width_um == 0
    assert "wedging" in wedge["flags"]
    assert found.area_mm2.sum() == close(8, 1e-9)


@pytest.mark.parametrize("noise", [0, 0.003])
def test_a_wedge_that_is_traced_on_along_its_neighbour(noise):
    random = np.random.default_rng(1)
    lines = [level(1), line((0, -1.3), (1.2, -1), (2, -1)), level(2)]
    found = widths([jittered(each, random, noise=noise) for each in lines] if noise else lines)
    assert found[0] == close(wedge_width(0.3, 1.2), 0.01 if noise else 2e-3)
    assert len(found) == 2


def test_wedges_on_wedges_and_on_the_outermost_boundary():
    found = rings([level(1), line((0, -1.6), (1.5, -1)), line((0, -2), (0.75, -1.3))], last_year=2000)
    assert found.year.tolist() == [1998, 1999, 2000, 2001]
    assert found.area_mm2.tolist() == close([2, 0.45, 0.15, 5.4], 1e-6)


def test_a_ring_that_vanishes_in_the_middle_is_one_ring_unless_dated_as_two():
    lines = [level(1), line((0, -1.2), (0.8, -1)), line((1.3, -1), (2, -1.4)), level(2)]
    assert rings(lines).area_mm2.tolist() == close([2, 0.22, 1.78, 4], 1e-6)
    dated = rings(lines, year=[None, 2002, 2001, None])
    assert dated.area_mm2.tolist() == close([2, 0.14, 0.08, 1.78, 4], 1e-6)
    assert dated.year.tolist() == [2000, 2001, 2002, 2003, 2004]


def test_a_crescent_on_a_disc():
    inner, crescent = arc(1), arc(1, (2.3, -2), -103, 103)
    found = rings([inner, crescent, arc(1.8)], **DISC)
    outer = shapely.Polygon(inner) | shapely.Polygon(arc(1, (2.3, -2)))
    area = outer.area - shapely.Polygon(inner).area
    assert found.area_mm2[1] == close(area, 1e-3)
    assert found.width_um[1] == close(2000 * area / (inner.length + outer.length), 2e-3)


def test_loops_that_touch_at_one_point():
    found = rings([arc(1, (2.5, -2)), arc(1.5)], **DISC)
    assert [found.width_um[1], found.area_mm2[1]] == close([500, np.pi * 1.25])


@pytest.mark.parametrize("second_start", [1.0, 1.08, 0.9, 0.5])
def test_a_boundary_drawn_in_two_strokes(second_start):
    strokes = [level(1, 0, 1), level(1.002, second_start, 2).reverse()]
    assert widths([level(0.5), *strokes, level(2)]) == close([501, 999], 1e-3)


def test_boundaries_may_stop_at_an_exclusion():
    strokes = [level(depth, *span) for depth in (1, 1.2, 2) for span in ((0, 0.5), (1.1, 1.6))]
    found = rings(strokes, exclusions=[shapely.box(0.5, -4, 1.1, 0), shapely.box(1.6, -4, 2, 0)])
    assert found.width_um[1:3].tolist() == close([200, 800], 1e-6)


@pytest.mark.parametrize(("spacing", "noise"), [(0.004, 0.002), (0.005, 0.005), (0.02, 0.005), (0.05, 0.01)])
def test_freehand_jitter_does_not_shrink_the_width(spacing, noise):
    random = np.random.default_rng(2)
    for lines, parts in (([level(d, -0.02, 4.02) for d in (0.5, 1.5, 3)], {}), ([arc(0.4), arc(1.4)], DISC)):
        found = widths([jittered(each, random, spacing, noise) for each in lines], **{"size": (4, 4)} | parts)
        assert found == close([1000, 1500][: len(found)])


def test_a_trembling_hand_does_not_shrink_the_width():
    x = np.linspace(0, 2, 1000)
    waves = [0.01 * np.sin(2 * np.pi * x / period) - depth for depth, period in ((1, 0.2), (1.7, 0.25))]
    assert widths([line(*zip(x, wave, strict=True)) for wave in waves]) == close([700])


def test_clicked_lines_keep_their_corners():
    squares = [shapely.box(2 - half, -2 - half, 2 + half, -2 + half) for half in (0.5, 1)]
    assert widths(squares, **DISC) == close([500], 2e-3)


def test_true_waves_are_not_taken_for_jitter():
    x = np.linspace(0, 4, 400)
    waves = [line(*zip(x, 0.08 * np.cos(2 * np.pi * x) - depth, strict=True)) for depth in (1, 1.3)]
    assert widths(waves, size=(4, 4)) == close([1200 / waves[0].length], 2e-3)


def test_overlapping_exclusions_take_area_but_not_width():
    bow_tie = shapely.Polygon([(1.5, -1.5), (1.9, -1.9), (1.9, -1.5), (1.5, -1.9)])
    exclusions = [shapely.box(0, -1.5, 0.5, -0.5), shapely.box(0.25, -2.5, 1, -1.25), bow_tie]
    found = rings([level(1), level(2)], exclusions=exclusions)
    assert found.excluded_area_mm2.tolist() == close([0.25, 0.25 + 0.5625 - 0.0625 + 0.08, 0.375], 1e-9)
    assert (found.area_mm2 + found.excluded_area_mm2).tolist() == close([2, 2, 4], 1e-9)
    assert found.width_um[1] == close(1000, 1e-9)


@pytest.mark.parametrize("angle", [30, 90, 200, 300])
@pytest.mark.parametrize("past", [0, 3, -0.8])
def test_a_sector_on_an_empty_slide(angle, past):
    wood = shapely.Polygon([(2, -2), *arc(1.9, stop=angle).coords])
    lines = [arc(radius, start=-past, stop=angle + past) for radius in (0.6, 0.7, 1.5)]
    found = rings(lines, size=(4, 4), wood=wood, pith=(2000, 2000))
    assert found.width_um[1:3].tolist() == close([100, 800], 2e-3)
    assert found.area_mm2.tolist() == close(
        np.radians(angle) / 2 * np.diff([0, 0.36, 0.49, 2.25, 3.61]), 2e-3
    )


@pytest.mark.parametrize("cambium", [arc(1.8), arc(1.8, count=100), arc(1.83), arc(1.8, (2.01, -2))])
def test_a_boundary_on_along_or_just_outside_the_edge_of_the_wood(cambium):
    wood = shapely.Polygon(arc(1.8), [arc(0.3)])
    found = rings([arc(0.28), arc(1), cambium], wood=wood, **DISC)
    assert found.width_um[found.complete].tolist() == close(
        [720, 1000 * (cambium.length / 2 / np.pi - 1)], 2e-3
    )
    assert found.area_mm2.sum() == close(wood.area, 1e-9)


def test_a_broken_core_with_a_tear_and_a_crumb():
    pieces = [
        shapely.box(0.3, -1.8, 1.7, -0.1) - shapely.box(0.8, -1.2, 1, -0.6),
        shapely.box(0.3, -3.9, 1.7, -1.9),
    ]
    wood = shapely.MultiPolygon([*pieces, shapely.box(1.9, -3.9, 1.95, -3.8)])
    found = rings([level(depth, 0.32, 1.7) for depth in (0.5, 1, 2.5, 3)], wood=wood)
    assert found.width_um[1:4].tolist() == close([500, 1400, 500], 1e-4)
    assert found.area_mm2.tolist() == close([0.56, 0.62, 1.92, 0.7, 1.26], 1e-6)


def test_wood_that_takes_in_only_some_of_the_rings():
    found = rings(
        [level(d) for d in (0.5, 1, 2, 3, 3.5)], wood=shapely.box(0.5, -3.2, 1, -1.5), last_year=2000
    )
    assert found.year.tolist() == [1998, 1999, 2000]
    assert found.width_um.tolist() == close([np.nan, 1000, np.nan], 1e-6)


def test_a_bent_core():
    wood = shapely.buffer(arc(2.5, (0.5, -3.5), 0, 90), 0.3, cap_style="flat")
    turns = np.radians([20, 40, 70])
    lines = [line(*[(0.5 + r * np.cos(t), -3.5 + r * np.sin(t)) for r in (2.19, 2.81)]) for t in turns]
    found = rings(lines, size=(4, 4), wood=wood, pith="bottom")
    assert found.area_mm2.tolist() == close(1.5 * np.radians([20, 20, 30, 20]), 2e-3)
