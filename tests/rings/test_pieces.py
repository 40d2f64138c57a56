"""Wood in several pieces, whose right rings are known by construction. The pith is at the top."""

from itertools import cycle, pairwise

import numpy as np
import pytest
import shapely
from figures import arc, close, ellipses, layer, level, section
from shapely import affinity

from xylem_core import measure
from xylem_core.errors import DirectionError, RingError

UPPER, LOWER = shapely.box(0.2, -2, 1.8, -0.2), shapely.box(0.2, -5.8, 1.8, -2.6)
LEFT, RIGHT = shapely.box(0.2, -4, 1.6, -0.2), shapely.box(2.2, -4, 3.6, -0.2)


def measured(lines, pieces, last_year=2020, pith="top", vessels=(), options=(), **fields):
    drawn = section(lines, (4, 6), vessels, wood=shapely.MultiPolygon(pieces), pixel_size=2, **fields)
    return measure(drawn, pith=pith, last_year=last_year, **dict(options))


def by_year(found, column="width_um"):
    return found.rings[found.rings.complete].set_index("year")[column].to_dict()


def across(*depths, left=0.1, right=1.9):
    return [level(depth, left, right) for depth in depths]


def test_a_piece_that_no_boundary_reaches_is_in_no_ring():
    found = measured(across(1, 2, right=1.7), [LEFT, RIGHT], vessels=ellipses([1, 3], [-1.5, -1.5], 0.03))
    assert (by_year(found, "vessel_count"), by_year(found, "area_mm2")) == ({2020: 1}, close({2020: 1.4}))
    assert found.vessels.ring.isna().tolist() == [False, True]
    assert (found.summary.vessel_count, found.summary["flags"]) == (2, "loose_wood")


@pytest.mark.parametrize(("shift", "turn"), [(0, 0), (0.5, 0), (0.3, 10)])
def test_a_break_is_no_growth_however_the_halves_lie(shift, turn):
    def moved(shape):
        return affinity.translate(affinity.rotate(shape, turn, (1, -2.6)), shift)

    lines = [*across(0.5, 1.5), *map(moved, across(3.1, 3.8))]
    vessels = [*ellipses(1, -1.75, 0.03), moved(ellipses(1, -2.85, 0.03)[0])]
    found = measured(lines, [UPPER, moved(LOWER)], vessels=vessels)
    assert by_year(found) == close({2018: 1000, 2019: 1000, 2020: 700}, 1e-3)
    assert found.vessels.relative_position.tolist() == close([0.25, 0.75], 1e-3)
    assert by_year(found, "flags")[2019] == "gap"
    assert found.profiles.area_mm2[5:10].tolist() == close([0.32] * 5)


@pytest.mark.parametrize("depths", [(2, 2.6), (2,), (2.3,), (2.6,)])
def test_a_break_at_a_boundary_adds_no_year_wherever_that_is_drawn(depths):
    found = measured(across(0.5, 1.2, *depths, 3.5), [UPPER, LOWER])
    assert by_year(found) == close({2018: 700, 2019: 800, 2020: 900}, 0.002)


@pytest.mark.parametrize("seed", range(20))
def test_a_core_in_any_number_of_pieces_keeps_its_widths_and_years(seed):
    random = np.random.default_rng(seed)
    widths = random.uniform(0.3, 1.2, 9)
    depths = 1 + np.append(0, np.cumsum(widths))
    broken = np.sort(random.choice(9, random.integers(1, 6), replace=False))
    ends = [
        0.7,
        *(depths[broken] + widths[broken] * random.uniform(0.25, 0.75, len(broken))),
        depths[-1] + 0.3,
    ]
    lines, pieces, drop, turn = [], [], 0, random.uniform(-180, 180)
    for top, bottom in pairwise(ends):
        drop, aside = drop + random.uniform(0.15, 0.7), 8 + random.uniform(-0.3, 0.3)
        own = [shapely.box(0, -bottom, 2, -top), *(level(d, -0.1, 2.1) for d in depths if top < d < bottom)]
        own = [affinity.rotate(affinity.translate(shape, aside, -drop), turn, (9, -9)) for shape in own]
        pieces, lines = [*pieces, own[0]], lines + own[1:]
    pith = np.abs(affinity.rotate(shapely.Point(9, -0.1), turn, (9, -9)).coords[0]) * 500
    drawn = section(random.permutation(lines), (18, 18), wood=shapely.MultiPolygon(pieces), pixel_size=2)
    found = measure(drawn, pith=tuple(pith), last_year=2020)
    assert by_year(found) == close(dict(zip(range(2012, 2021), 1000 * widths, strict=True)), 0.002)
    assert [
        year - 2012 for year, flags in by_year(found, "flags").items() if flags.startswith("gap")
    ] == broken.tolist()


def test_a_break_that_hangs_by_a_thread_is_a_gap_and_a_notch_is_flagged():
    def ring(thread, exclusions=(), **fields):
        wood = UPPER | LOWER | shapely.box(1, -2.6, 1 + thread, -2)
        drawn = section(across(1.5, 3.1), (4, 6), ellipses(1, -1.7, 0.03), wood=wood, pixel_size=2)
        drawn.exclusions = layer(exclusions, **fields)
        return measure(drawn, pith="top").rings.loc[1, ["width_um", "flags"]].tolist()

    assert ring(0.01) == [close(1000), "gap"]
    assert ring(0.4) == [close(1600), "torn"]
    assert ring(0.4, [shapely.box(0, -2.6, 2, -2)], reason=["gap"])[0] == close(1000)


def test_a_disc_in_two_halves_and_a_core_in_four_quarters():
    def apart(shapes):
        return [affinity.translate(shape, way * 0.2) for shape, way in zip(shapes, cycle((1, -1)))]

    halves = [arc(r, (2, -3), start, start + 180) for r in (0.4, 1, 1.7) for start in (-90, 90)]
    found = measured(apart(halves[:4]), apart(map(shapely.Polygon, halves[4:])), pith=(1000, 1500))
    assert by_year(found) == close({2020: 600}, 0.01)
    quarters = shapely.get_parts((UPPER | LOWER) - shapely.box(0.9, -6, 1, 0))
    assert by_year(measured(across(1.5, 3.1), list(quarters))) == close({2020: 1000})


def test_sections_side_by_side_are_not_joined_at_a_slant():
    lines = [*across(1, 1.7, 3, right=1.65), *across(1.25, 1.95, 3.25, left=2.15, right=3.7)]
    with pytest.raises(RingError, match="several pieces"):
        measured(lines, [LEFT, RIGHT])


def test_an_exclusion_named_gap_comes_off_the_width_only_where_it_parts_the_boundaries():
    drawn = section([level(1), level(2.6)], vessels=ellipses(1, -2.35, 0.03))
    for box, reason, width in (
        ((0, -2.1, 2, -1.5), " Gap", 1000),
        ((0, -2.1, 2, -1.5), "tear", 1600),
        ((0.5, -4, 1, 0), "gap", 1600),
    ):
        drawn.exclusions = layer([shapely.box(*box)], reason=[reason])
        found = measure(drawn, pith="top")
        assert found.rings.width_um[1] == close(width, 1e-4)
        assert found.vessels.position_um.iloc[0] == close(width - 250, 1e-4)


def test_a_crack_along_the_core_changes_no_width():
    whole, halves = (
        across(1, 1.7, 3, right=3.7),
        [*across(1, 1.7, 3, right=1.65), *across(1, 1.7, 3, left=2.15, right=3.7)],
    )
    for lines in (whole, halves):
        assert by_year(measured(lines, [LEFT, RIGHT])) == close({2019: 700, 2020: 1300}, 1e-4)


def test_halves_that_slid_apart_are_dated_separately():
    lines = [*across(1, 2, 3, right=1.7), *across(2, 3, 4, left=2.1, right=3.7)]
    pieces = [LEFT, affinity.translate(RIGHT, 0, -1)]
    with pytest.raises(RingError, match="several pieces"):
        measured(lines, pieces)
    found = measured(lines, pieces, None, year=[None, None, 2020, 2018, None, None])
    assert (by_year(found), by_year(found, "area_mm2")) == (
        close({2019: 1000, 2020: 1000}),
        close({2019: 2.8, 2020: 2.8}),
    )
    assert "pooled" in by_year(found, "flags")[2020]


def test_serial_sections_are_not_one_series():
    lines, pieces = across(0.5, 1, 1.7, 2.9, 3.4, 4.1), [UPPER, affinity.translate(UPPER, 0, -2.4)]
    with pytest.raises(RingError, match="several pieces"):
        measured(lines, pieces)
    assert by_year(measured(lines, pieces, None, year=[None, None, 2020] * 2)) == close(
        {2019: 500, 2020: 700}
    )
    assert len(by_year(measured(lines, pieces, None, year=[2000, None, None, 2003, None, None]))) == 5


def test_rings_that_were_lost_in_a_break_leave_a_gap_in_the_years():
    found = measured(across(0.5, 1.5, 3.1, 3.8), [UPPER, LOWER], None, year=[2000, None, 2010, None])
    assert by_year(found) == close({2001: 1000, 2011: 700})


def test_the_cambium_is_that_of_the_measured_disc_and_no_break():
    discs = [shapely.Polygon(arc(1.2, (2, y))) for y in (-1.5, -4.5)]
    found = measured([arc(0.5, (2, -1.5))], discs, pith=None, options={"cambium": True})
    assert (by_year(found), len(found.boundaries)) == (close({2020: 700}), 2)
    with pytest.raises(RingError, match="may be a break"):
        measured(across(0.5, 1.5), [UPPER, LOWER], options={"cambium": True})


@pytest.mark.parametrize("upper", [(0.5, 1, 1.6), (0.9,)])
def test_arcs_beyond_the_pith_are_not_dated_from_a_side(upper):
    lines = [arc(r, (1, -2), 20, 160) for r in upper] + [arc(r, (1, -2), 200, 340) for r in upper]
    drawn = section(lines, (2, 4), wood=shapely.box(0.7, -4, 1.3, 0))
    with pytest.raises(DirectionError, match=r"bend round a pith near x = 1\.000"):
        measure(drawn, pith="top")
    assert measure(drawn, pith=(1000, 2000)).rings.complete.sum() == len(upper) - 1
