"""Drawings and dates that describe no series of rings, and how direction and years are found."""

import numpy as np
import pytest
import shapely
from figures import arc, close, level, line, rings, section

from xylem_core import measure
from xylem_core.errors import DirectionError, InputError, RingError

THREE = [level(1), level(2), level(3.5)]


@pytest.mark.parametrize("pith", ["top", None])
@pytest.mark.parametrize(
    ("other", "place"),
    [
        (line((0, -1.5), (2, -2.5)), (1, -2)),
        (line((0, -1.1), (2, -2.1)), (1.8, -2)),
        (line((0, -1.5), (1.6, -2.5)), (0.8, -2)),
        (line((0, -1.8), (1, -2.2), (2, -1.8)), (0.5, -2)),
    ],
)
def test_lines_that_cross_are_named_with_the_place(other, place, pith):
    with pytest.raises(RingError, match=r"(?i)(?=.*boundary 2)(?=.*boundary 4).* cross at x = ") as caught:
        rings([*THREE, other], pith=pith)
    assert caught.value.place == close(place, 1e-6)


def test_loops_that_cross():
    with pytest.raises(RingError, match="cross at"):
        rings([arc(1), arc(1.1, (2.5, -2))], size=(4, 4), pith=None)


def test_lines_may_cross_outside_the_image_or_the_wood():
    lines = [line((0, -1), (2, -1), (3, -3)), line((0, -2), (3, -2))]
    assert rings(lines).width_um[1] == close(1000)
    assert rings(lines, size=(4, 4), wood=shapely.box(0, -4, 2, 0)).width_um[1] == close(1000)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (level(1.5, 0, 1.2), "Boundary 4 stops at x = 1.200, y = -1.500"),
        (level(1.05, 0, 1.2), "Boundary 4 stops at x = 1.200"),
        (level(1.5, 1, 1.01), "Boundary 4 stops"),
        (level(1500, 0, 2000), "misses the image. Is it in pixels"),
        (arc(0.2, (1, -2.7)), "Boundary 4 is closed"),
        (
            line((0, -2.5), (1.5, -2.5), (1.5, -3), (1, -3), (1, -2.2), (2, -2.2)),
            "crosses itself at x = 1.000",
        ),
        (line((1, -1), (1, -2)), "runs across the rings"),
    ],
)
def test_a_line_that_is_no_boundary(extra, message):
    with pytest.raises(RingError, match=message):
        rings([*THREE, extra])


@pytest.mark.parametrize(
    ("twin", "message"), [(level(2).reverse(), "lies on"), (level(2.001), "lie on each other")]
)
def test_lines_on_each_other_with_different_years(twin, message):
    with pytest.raises(RingError, match=message):
        rings([*THREE, twin], year=[None, 2000, None, 2001])


def test_halves_of_two_boundaries_are_not_taken_for_one():
    with pytest.raises(RingError, match=r"stops at x = 1\.000"):
        rings([level(0.5), level(1, 0, 1), level(1.1, 1, 2), level(2)])


def test_direction_is_never_guessed():
    for years in ([None] * 3, [None, 2000, None]):
        with pytest.raises(DirectionError, match="which side"):
            rings(THREE, pith=None, year=years)
    with pytest.raises(DirectionError):
        rings(THREE, pith=None, last_year=2000)
    with pytest.raises(DirectionError, match="run towards the side"):
        rings(THREE, pith="left")
    with pytest.raises(RingError, match="opposite directions"):
        rings(THREE, pith=(1000, 1500))
    with pytest.raises(RingError, match="pith is not inside"):
        rings([arc(1), arc(1.5)], size=(4, 4), pith=(3200, 2000))
    with pytest.raises(InputError, match="top, bottom, left, right"):
        rings(THREE, pith="north")


def test_two_dates_give_the_direction():
    assert rings(THREE, pith=None, year=[2000, None, 2002]).width_um[1] == close(1000)
    assert rings(THREE, pith=None, year=[2002, 2001, None]).width_um[1] == close(1500)


@pytest.mark.parametrize(
    ("years", "last_year", "message"),
    [
        ([2000, None, 2003], None, r"boundary 1 \(2000\) and boundary 3 \(2003\).*mark a ring as missing"),
        ([2000, 2000, None], None, "delete a boundary"),
        ([2002, 2001, None], None, "rise away from the pith"),
        ([2000, None, None], 2005, "given as 2005.*2002"),
        ([None, None, 2002], 2005, "given as 2005.*2002"),
        ([2000.5, None, None], None, "whole number"),
    ],
)
def test_dates_that_contradict_each_other(years, last_year, message):
    with pytest.raises(RingError, match=message):
        rings(THREE, year=years, last_year=last_year)


def test_redating_replaces_all_years():
    found = measure(section(THREE, year=[2000, None, 2002]), pith="top", last_year=1990, redate=True)
    assert found.statement == "Complete rings 1989-1990; the partial zone outside is 1991."


def test_a_later_line_does_not_redate_the_rest():
    first = measure(section(THREE[:2]), pith="top", last_year=2019)
    assert first.boundaries.year.fillna(0).tolist() == [0, 2019]
    assert measure(first, boundaries=[THREE[2]]).rings.year.tolist() == [2018, 2019, 2020, 2021]


def test_a_missing_ring_has_a_year_and_no_width():
    found = measure(section(THREE, year=[2000, None, 2003], missing=[None, 1, 0]))
    assert found.rings.year.tolist() == [2000, 2001, 2002, 2003, 2004]
    assert found.rings.width_um.tolist() == close([np.nan, 1000, 0, 1500, np.nan])
    assert found.rings["flags"][2] == "missing"
    assert "2001-2003 (2002 missing)" in found.statement


def test_the_cambium_and_the_piths_edge_of_a_disc():
    disc = section([arc(1)], size=(4, 4), wood=shapely.Polygon(arc(1.8), [arc(0.3)]))
    found = measure(disc, cambium=True, pith_edge=True, last_year=2020)
    assert found.rings.width_um.tolist() == close([700, 800])
    assert found.statement == "Complete rings 2019-2020."
    assert len(measure(found, cambium=True, pith_edge=True).boundaries) == 3


@pytest.mark.parametrize("centre", [(2, -2), (0.2, -3.8), (-0.1, -3)])
def test_the_rims_of_a_sector_leave_out_its_sides(centre):
    wood = shapely.Polygon([*arc(0.5, centre, 0, 60).coords, *arc(1.8, centre, 60, 0).coords])
    sector = section([arc(1, centre, -2, 62)], size=(4, 4), wood=wood)
    found = measure(sector, pith=shapely.Point(centre), cambium=True, pith_edge=True)
    assert found.rings.width_um.tolist() == close([500, 800])


def test_the_edge_of_the_image_is_not_the_cambium():
    with pytest.raises(RingError, match="shows no cambium"):
        measure(section(THREE), pith="top", cambium=True)
