"""Vessel and ring figures against hand calculation, and the correction for cut vessels against truth."""

from functools import partial

import numpy as np
import pytest
import shapely
from figures import arc, close, ellipses, level, section

from xylem_core import measure
from xylem_core.anatomy import grouping, outlines
from xylem_core.anatomy.hydraulics import hydraulic_columns
from xylem_core.anatomy.shape import shape_columns
from xylem_core.errors import InputError
from xylem_core.schema.tables import TABLES

LINES = [level(1), level(2), level(3)]
ETA = 1.002e-9


def measured(vessels, lines=LINES, exclusions=(), wood=None, size=(2, 4), pith="top", **options):
    return measure(section(lines, size, vessels, exclusions, wood), pith=pith, **options)


def test_one_elliptical_vessel():
    vessel = measured(ellipses(1, -1.25, 0.06, 0.03, 90), last_year=2000).vessels.iloc[0]
    assert (vessel.ring, vessel.year, vessel.group_size, vessel.weight) == (2, 1999, 1, 1)
    assert [vessel.position_um, vessel.relative_position] == close([250, 0.25], 1e-9)
    assert [vessel.radial_diameter_um, vessel.tangential_diameter_um] == close([120, 60], 1e-9)
    assert vessel.radial_angle_deg == pytest.approx(0, abs=1e-6)
    assert vessel.dh_um == close(np.sqrt(2 * 120**2 * 60**2 / (120**2 + 60**2)), 1e-9)
    assert vessel.kh / (np.pi * 60e-6**3 * 30e-6**3 / (4 * ETA * (60e-6**2 + 30e-6**2))) == close(1, 1e-9)
    assert vessel.kh_roxas / vessel.kh == close(0.874, 1e-3)


def test_the_radial_direction_and_position_follow_a_loop():
    turns = np.arange(0, 360, 25)
    vessels = ellipses(
        2 + 1.3 * np.cos(np.radians(turns)), -2 + 1.3 * np.sin(np.radians(turns)), 0.04, 0.02, turns
    )
    found = measured(vessels, [arc(0.5), arc(1.5)], size=(4, 4), pith=None).vessels
    assert found.radial_diameter_um.tolist() == close([80] * 15, 1e-3)
    assert found.relative_position.tolist() == close([0.8] * 15, 1e-3)


def test_position_is_perpendicular_where_the_foot_lies_outside_the_image():
    vessel = measured(ellipses(0.05, -1.85, 0.01), [level(0.5, slope=1), level(2, slope=1)]).vessels.iloc[0]
    assert [vessel.position_um, vessel.relative_position] == close([1300 / np.sqrt(2), 1.3 / 1.5], 1e-4)


def test_ring_figures_by_hand():
    # Diameters 20, 40, 40 and 100 µm. The two of 40 µm are 5 µm apart.
    radii = np.array([10, 20, 20, 50])
    found = measured(
        ellipses([0.5, 1, 1.045, 1.5], [-1.9, -1.5, -1.5, -1.1], radii / 1000), earlywood_area=5000
    )
    ring, kh = found.rings.iloc[1], np.pi * (radii * 1e-6) ** 4 / (8 * ETA)
    expected = {
        "vessel_count": 4,
        "density_mm2": 2,
        "lumen_fraction": np.pi * 3400e-6 / 2,
        "mean_area_um2": np.pi * 850,
        "median_area_um2": np.pi * 400,
        "p95_area_um2": np.pi * np.percentile(radii**2, 95),
        "min_area_um2": np.pi * 100,
        "max_area_um2": np.pi * 2500,
        "dh_um": (20**5 + 2 * 40**5 + 100**5) / (20**4 + 2 * 40**4 + 100**4),
        "dh_mean_um": ((20**4 + 2 * 40**4 + 100**4) / 4) ** 0.25,
        "kh": kh.sum(),
        "kh_per_mm": kh.sum() / 2,
        "ks": kh.sum() / 2e-6,
        "grouping_index": 4 / 3,
        "solitary_fraction": 0.5,
        "mean_group_size": 2,
        "vulnerability_index": 50 / 2,
        "ew_vessel_count": 1,
        "ew_kh": kh[3],
        "lw_density_mm2": 1.5,
        "lw_mean_area_um2": np.pi * 300,
    }
    assert {name: ring[name] / value for name, value in expected.items()} == close(
        dict.fromkeys(expected, 1), 1e-6
    )
    assert measure(found, earlywood_position=0.6).rings.ew_vessel_count[1] == 3
    assert measure(found, group_distance=4).rings.grouping_index[1] == 1

    empty = found.rings.iloc[2]
    assert (empty.vessel_count, empty.density_mm2, empty.kh, empty["flags"]) == (0, 0, 0, "no_vessels")
    assert empty[["mean_area_um2", "median_area_um2", "dh_um", "grouping_index"]].isna().all()


def test_tables_have_the_declared_columns():
    found = measured(ellipses(1, -1.5, 0.02))
    for name, columns in TABLES.items():
        assert [key for key in getattr(found, name).keys() if key != "geometry"] == list(columns)  # noqa: SIM118


def test_groups_go_by_the_gap_between_outlines():
    # Long vessels side by side; a chain; and one that an excluded vessel must not link.
    boxes = [
        (0.1, 0.4, 1.1),
        (0.1, 0.4, 1.13),
        (1, 1.1, 1.5),
        (1.108, 1.2, 1.5),
        (1.209, 1.3, 1.5),
        (1.311, 1.4, 1.5),
    ]
    vessels = [shapely.box(left, -top - 0.02, right, -top) for left, right, top in boxes]
    found = measured(vessels).vessels
    assert found.group_size.tolist() == [2, 2, 3, 3, 3, 1]
    assert found.neighbour_gap_um.tolist() == close([10, 10, 8, 8, 9, np.nan], 1e-6)
    assert found.neighbour_id.fillna(0).tolist() == [2, 1, 4, 3, 4, 0]
    without = measured(vessels, exclusions=[shapely.box(1.14, -1.6, 1.17, -1.4)]).vessels
    assert without.group_size.fillna(0).tolist() == [2, 2, 1, 0, 1, 1]


def test_cut_vessels_count_by_the_share_that_is_seen():
    vessels = ellipses(
        [0.5, 0.5, 1.02, 0.97, 1.78, 1.9], [-1.2, -1.8, -1.5, -1.7, -1.5, -1.5], [0.02, 0.02] + [0.05] * 4
    )
    vessels = [*vessels, ellipses(0.01, -1.5, 0.05)[0] & shapely.box(0, -4, 2, 0)]
    found = measured(vessels, exclusions=[shapely.box(1, -2, 1.2, -1)], wood=shapely.box(0, -4, 1.8, 0))
    assert found.vessels.excluded.tolist() == [False, False, True, False, False, True, False]
    assert found.vessels.cut.tolist() == [False, False, True, True, True, False, True]
    assert found.vessels.on_edge.tolist() == [False] * 6 + [True]
    ring = found.rings.iloc[1]
    assert (ring.vessel_count, ring.cut_count) == (5, 3)
    # A circle of radius 50 whose centre lies d inside an edge shows this share of itself.
    inside = np.array([-20, 30, 20, 10]) / 50
    shares = 0.5 + (inside * np.sqrt(1 - inside**2) + np.arcsin(inside)) / np.pi
    assert found.vessels.weight.tolist() == close([1, 1, *shares[:3], 0, shares[3]], 0.01)
    lumen = np.pi * (2 * 400 + shares.sum() * 2500)
    assert [ring.max_area_um2, ring.area_mm2] == close([np.pi * 400, 1.6], 1e-6)
    assert ring.lumen_fraction == close(lumen / 1.6e6, 1e-3)
    assert ring.density_mm2 == close((2 + shares.sum()) / 1.6)
    assert ring.kh == close(np.pi * (2 * 20e-6**4 + shares.sum() * 50e-6**4) / 8 / ETA, 0.01)
    assert ring["flags"] == "many_cut mostly_cut"


def test_a_sliver_is_completed_to_no_more_than_twice_the_largest_seen():
    sliver = ellipses(-0.29, -1.5, 0.3, count=400)[0] & shapely.box(0, -4, 2, 0)
    found = measured([sliver, *ellipses([1, 1], [-1.5, -2.5], [0.05, 0.3])]).vessels
    assert found.completed_area_um2.iloc[0] == close(2 * np.pi * 50**2, 1e-9)


def test_a_ring_depends_on_nothing_outside_it():
    own = [*ellipses([0.03, 1, 1.98], [-1.3, -1.5, -1.7], 0.08, 0.05, 90)]
    elsewhere = [*ellipses([0, 1, 2], [-0.5, -2.5, -3.5], [0.01, 0.3, 0.2], 0.01)]
    alone, among = (measured(vessels).rings.iloc[1] for vessels in (own, own + elsewhere))
    assert alone.equals(among)


def test_lumen_across_a_boundary_or_a_sector_goes_to_each_side():
    found = measured([shapely.box(0.5, -2.1, 1, -1.7), *ellipses(1.5, -1.2, 0.1)])
    assert found.rings.vessel_count.tolist() == [0, 2, 0, 0]
    assert found.rings.lumen_fraction.tolist() == close([0, (0.15 + np.pi / 100) / 2, 0.05 / 2, 0], 1e-9)
    assert found.profiles.lumen_fraction[:2].tolist() == close([np.pi / 200 / 0.4] * 2)


def oak(random):
    """Three rings, 3 mm long, of ovals that differ in size, shape and lean, and are a little lobed."""
    early = np.arange(27)
    x = np.append((early % 9 + random.uniform(0.4, 0.6, 27)) / 3 - 1, random.uniform(-1, 2, 200))
    y = np.append(
        -0.25 - early // 9 + random.normal(0, 0.015, 27),
        -random.integers(0, 3, 200) - random.uniform(0.55, 0.95, 200),
    )
    radius = np.append(random.uniform(0.08, 0.14, 27), random.uniform(0.012, 0.03, 200))[:, None]
    turn, stretch = np.arange(60) * np.pi / 30, random.uniform(1, 1.5, (227, 1)) ** 0.5
    lobes = 1 + 0.03 * np.cos(3 * turn + random.uniform(0, 6, (227, 1)))
    oval = radius * lobes * (np.cos(turn) / stretch + 1j * np.sin(turn) * stretch)
    points = (x + 1j * y)[:, None] + oval * np.exp(1j * random.normal(0, 0.2, (227, 1)))
    return shapely.polygons(np.stack([points.real, points.imag], axis=-1))


def test_each_of_a_hundred_oak_strips_has_its_own_conductivity():
    """The truth counts each whole vessel by the share of it that lies in the strip."""
    errors, strip = [], shapely.box(0, -3, 1, 0)
    for seed in range(100):
        random = np.random.default_rng(seed)
        whole = shapely.transform(oak(random), partial(np.add, (random.uniform(0, 1 / 3), 0)))
        seen, shape = shapely.intersection(whole, strip), shape_columns(whole)
        truth = hydraulic_columns(shape["area_um2"], shape["aspect"])["kh"] @ (
            shapely.area(seen) / shapely.area(whole)
        )
        found = measured(seen[shapely.area(seen) > 0], [level(1, 0, 1), level(2, 0, 1)], size=(1, 3))
        errors.append(found.summary.ks / (truth / 3e-6) - 1)
    print(
        f"Ks: bias {np.mean(errors):+.1%}, RMS {np.sqrt(np.mean(np.square(errors))):.1%}, worst "
        f"{max(errors, key=abs):+.1%}"
    )
    assert abs(np.mean(errors)) < 0.03
    assert np.sqrt(np.mean(np.square(errors))) < 0.06


@pytest.mark.parametrize("crack", [False, True])
def test_narrow_strips_of_large_vessels_average_to_the_uncut_truth(crack):
    """Strips 1 mm wide, each moved on by an equal step, through oak-like wood that repeats every 2 mm."""
    random, shifts = np.random.default_rng(0), np.arange(0.03, 2, 1 / 12)
    early = np.arange(16)
    x = np.append((early + random.uniform(-0.1, 0.1, 16)) % 4 / 2 + early // 4 / 8, random.uniform(0, 2, 120))
    y = np.append(-0.3 - early // 4, -random.integers(0, 4, 120) - random.uniform(0.55, 0.95, 120))
    a = np.append(random.uniform(0.13, 0.2, 16), random.uniform(0.01, 0.04, 120))
    lines, names = [level(depth, 0, 4) for depth in range(5)], ["density_mm2", "mean_area_um2", "dh_um", "ks"]
    size, exclusions = ((2.2, 4), [shapely.box(1, -4, 1.2, 0)]) if crack else ((1, 4), [])
    truth = measured(ellipses(x + 1, y, a, a * 0.75, 90), lines, size=(4, 4)).summary[names] * [2, 1, 1, 2]
    corrected, plain = [], []
    for shift in shifts:
        tiled = np.concatenate([ellipses(x - shift + step, y, a, a * 0.75, 90, 16) for step in (-2, 0, 2, 4)])
        seen = shapely.intersection(tiled, shapely.box(0, -4, size[0], 0))
        found = measured(seen[~shapely.is_empty(seen)], lines, exclusions, size=size)
        corrected.append(found.summary[names].astype(float))
        plain.append(found.vessels.area_um2[~found.vessels.cut & ~found.vessels.excluded].mean())
    assert np.mean(corrected, axis=0).tolist() == close(truth.tolist(), 0.02)
    assert np.mean(plain) < 0.85 * truth.mean_area_um2


def test_profiles_of_a_loop_and_of_a_ring_with_an_exclusion():
    found = measured(
        ellipses([2.6, 3.4, 3.45], [-2, -2, -2.1], 0.02), [arc(0.5), arc(1.5)], size=(4, 4), pith=None
    )
    assert found.profiles.area_mm2.tolist() == close(np.pi * np.diff(np.linspace(0.5, 1.5, 6) ** 2))
    assert found.profiles.vessel_count.tolist() == [1, 0, 0, 0, 2]
    strip = measured([], exclusions=[shapely.box(0, -1.3, 1, -1)], sectors=4)
    assert strip.profiles.area_mm2[:4].tolist() == close([0.25, 0.45, 0.5, 0.5])


@pytest.mark.parametrize(
    ("box", "flags"),
    [
        ((0, -1.3, 1, -1), "early_excluded"),
        ((0, -2, 2, -1.6), "much_excluded late_excluded"),
        ((0, -2, 0.3, -1), ""),
        ((0, -1.1, 0.1, -1), ""),
    ],
)
def test_flags_for_exclusions(box, flags):
    assert measured(ellipses(1.5, -1.5, 0.02), exclusions=[shapely.box(*box)]).rings["flags"][1] == flags


def test_a_section_without_boundaries_has_a_summary():
    found = measured(ellipses([0.5, 1.5], [-1, -3], 0.02), [], pith=None)
    assert found.rings.empty and found.profiles.empty and found.vessels.ring.isna().all()
    assert (found.summary.vessel_count, found.summary.density_mm2, found.summary.complete_rings) == (
        2,
        0.25,
        0,
    )


def test_faulty_outlines_are_repaired_or_named(caplog):
    bow_tie = shapely.Polygon([(1, -1.5), (1.1, -1.6), (1.1, -1.5), (1, -1.6)])
    flat = shapely.Polygon([(1, -1.2), (1.1, -1.2), (1.2, -1.2)])
    found = measured([bow_tie, flat, None, *ellipses([0.5, 0.505], [-1.5, -1.5], 0.02)])
    assert found.vessels.area_um2.iloc[0] == close(5000, 1e-9)
    assert found.rings.vessel_count[1] == 3
    assert "no area are left out: 2, 3" in caplog.text
    assert "count twice: 4 and 5" in caplog.text


def test_packed_outlines_in_many_chunks_give_the_same_result(monkeypatch):
    x, y = np.random.default_rng(0).uniform(0, 2, (2, 400))
    vessels = [None, *ellipses(x, -y, 0.03, 0.02, 900 * x)]
    plain = measured(vessels)
    gaps = shapely.distance(np.array(vessels)[:, None], vessels)
    assert len(plain.cells.neighbours(10).gap) == np.triu(gaps <= 0.01, 1).sum()
    for module, name in ((outlines, "UNPACKED"), (outlines, "CHUNK"), (grouping, "CHUNK")):
        monkeypatch.setattr(module, name, 37)
    packed = measured(vessels)
    assert packed.rings.equals(plain.rings)
    assert packed.vessels.equals(plain.vessels)


def test_a_kept_cell_table_gives_the_same_result():
    first = measured(ellipses([0.5, 0.545, 0.01], [-1.5] * 3, 0.02))
    again = measure(first.section, cells=first.cells)
    assert again.cells is first.cells
    assert again.rings.equals(first.rings)


@pytest.mark.parametrize(
    "options",
    [
        {"group_distance": -1},
        {"group_distance": np.nan},
        {"sectors": 0},
        {"earlywood_position": 30},
        {"earlywood_position": 0.3, "earlywood_area": 10},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError, match="Give"):
        measured([], **options)
