"""What must hold for any drawing, on seeded random stems."""

import contextlib

import numpy as np
import pandas as pd
import pytest
import shapely
from figures import close, ellipses, jittered, section
from shapely import affinity

from xylem_core import measure
from xylem_core.errors import RingError

CENTRE = (4, -4)


def random_stem(seed):
    """Lobed rings with one wedge, freehand, on a whole disc or a strip of it. Also each ring's true area."""
    random = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 500) + random.uniform(0, 6)
    lobes = 1 + 0.15 * np.cos(turn + random.uniform(0, 6)) + 0.03 * np.cos(4 * turn)
    radii = np.cumsum(random.uniform(0.2, 0.5, 5))[:, None] * lobes + 0.3
    wood = shapely.box(4.6, -4.7, 7.5, -3.4) if seed % 2 else shapely.Point(CENTRE).buffer(3.6)
    # The third ring fades out on one side of the x axis.
    share = np.clip(2 * np.sin(turn) + 0.1, 0, 1)
    radii[2] = radii[1] + share * (radii[2] - radii[1])
    points = np.stack([radii * np.cos(turn), radii * np.sin(turn)], axis=-1) + CENTRE
    areas = np.diff(
        shapely.area(shapely.intersection(shapely.polygons(points), wood)), prepend=0, append=wood.area
    )

    lines = [shapely.LineString(each[: random.integers(485, 501)]) for each in points]
    wedge = np.roll(np.arange(499), -int(np.sin(turn[:-1]).argmin()))
    lines[2] = shapely.LineString(points[2][wedge[share[wedge] > 0]])
    lines = [jittered(each, random, 0.02, 0.002) for each in lines]
    x, y = 4 + np.sqrt(random.uniform(0, 15, 1500)) * [np.cos(range(1500)), np.sin(range(1500))]
    a = random.uniform(0.01, 0.04, 1500)
    vessels = ellipses(x, -y, a, a * 0.7, random.uniform(0, 180, 1500), 12)
    exclusions = [shapely.Point(5.5, -4.2).buffer(0.3), shapely.box(5.5, -4.4, 6.5, -4.3)]
    return {"lines": lines, "vessels": vessels, "exclusions": exclusions, "wood": wood}, areas[areas > 1e-9]


def measured(parts):
    return measure(section(size=(8, 8), **parts), pith=(4000, 4000), last_year=2000)


def assert_same(one, other, rtol):
    for table, atol in (("rings", 1e-15), ("vessels", 1e-3)):
        placed = ["geometry", "x_mm", "y_mm", "orientation_deg"]
        tables = (
            pd.DataFrame(getattr(each, table)).drop(columns=placed, errors="ignore") for each in (one, other)
        )
        pd.testing.assert_frame_equal(*tables, rtol=rtol, atol=atol)


@pytest.mark.parametrize("seed", range(6))
def test_zones_partition_the_wood_and_its_vessels(seed):
    parts, areas = random_stem(seed)
    found = measured(parts)
    assert found.rings.gross_area_mm2.tolist() == pytest.approx(areas, rel=0.005, abs=0.003)
    assert found.rings.area.sum() == close(parts["wood"].area, 1e-9)
    assert (found.rings.union_all() ^ parts["wood"]).area < 1e-9
    assert found.rings.area_mm2.sum() == close(found.summary.area_mm2, 1e-9)
    assert found.rings.kh.sum() == close(found.summary.kh, 1e-9)
    counted = found.vessels[~found.vessels.excluded]
    assert found.rings.vessel_count.tolist() == [
        counted.centroid.within(zone).sum() for zone in found.rings.geometry
    ]


@pytest.mark.parametrize("seed", range(6, 10))
def test_order_direction_and_rotation_change_nothing(seed):
    parts, _ = random_stem(seed)
    random, found = np.random.default_rng(seed), measured(parts)
    lines = [parts["lines"][i] for i in random.permutation(5)]
    lines = [each.reverse() if random.random() < 0.5 else each for each in lines]
    assert_same(found, measured(parts | {"lines": lines}), 1e-5)

    angle = random.uniform(0, 360)
    turn = np.vectorize(lambda shape: affinity.rotate(shape, angle, CENTRE), [object])
    turned = {name: turn(shapes).tolist() for name, shapes in parts.items()}
    assert_same(found, measured(turned), 1e-4)


def random_core(seed):
    """Wavy, tilted boundaries on a core with a wobbly outline, drawn loosely. Also each zone's true area."""
    random = np.random.default_rng(seed)
    width, slope = random.uniform(0.8, 3), random.uniform(-0.6, 0.6) * (seed % 2)
    x = np.linspace(0, width + 0.6, 300)
    course = slope * (x - x.mean()) + random.uniform(0, 0.04) * np.sin(x * random.uniform(2, 6))
    y = course - 1.6 - np.cumsum(random.choice([0.08, 0.2, 0.6], 6))[:, None]
    wedge, host, run = 2, random.choice([1, 3]), random.uniform(0.4, 0.7) * x[-1]
    y[wedge + 1 :] -= 0.2
    y[wedge:] -= 0.2
    y[wedge] = y[host] + (y[wedge] - y[host]) * np.clip(1 - x / run, 0, None)
    wood = shapely.box(0.3, -6.5, width + 0.3, -0.2)
    if seed % 3:
        wood = shapely.make_valid(shapely.Polygon(jittered(wood.exterior, random, 0.08, 0.008))).buffer(0)
    above = [shapely.Polygon([*zip(x, row, strict=True), (x[-1], 0), (0, 0)]) for row in y]
    areas = np.diff(shapely.area(shapely.intersection(above, wood)), prepend=0, append=wood.area)

    lines = []
    for number, row in enumerate(y):
        left, right = np.array([0.3, width + 0.3]) + random.uniform(-0.03, 0.08, 2) * width * (-1, 1)
        if number == wedge and seed % 4:
            right = run + random.uniform(-0.03, 0.06)
        kept = (x > left) & (x < right)
        lines.append(jittered(shapely.LineString(np.column_stack([x, row])[kept]), random, 0.012, 0.002))
    return {"lines": lines, "wood": wood, "size": (round(x[-1], 3), 6.7)}, areas


@pytest.mark.parametrize("seed", range(24))
def test_loosely_drawn_cores(seed):
    parts, areas = random_core(seed)
    found = measure(section(**parts), pith="top").rings
    assert found.area_mm2.tolist() == pytest.approx(areas, rel=0.005, abs=0.003)
    assert found.complete.sum() == 5


def scribble(seed):
    """Lines on a coarse grid, which touch, overlap and cross in every way."""
    random = np.random.default_rng(seed)
    lines = []
    for _ in range(random.integers(1, 4)):
        points = random.integers(0, 9, (random.integers(2, 5), 2)) * (0.25, -0.25)
        points[:, 0].sort()
        if random.random() < 0.8:
            points[[0, -1], 0] = 0, 2
        lines.append(shapely.LineString(points if random.random() < 0.9 else [*points, points[0]]))
    wood = [None, shapely.Point(1, -1).buffer(0.9), shapely.box(0, -2, 2, 0) - shapely.box(0.5, -1, 1, 0)][
        seed % 3
    ]
    return section(lines, (2, 2), ellipses([0.6, 1, 0], [-1.2, -1.5, -1], 0.03), wood=wood), wood


def test_any_scribble_is_refused_or_divides_the_wood():
    divided = 0
    for seed in range(100):
        drawn, wood = scribble(seed)
        with contextlib.suppress(RingError):
            found = measure(drawn, pith="top")
            assert found.rings.empty or found.rings.area.sum() == close(wood.area if wood else 4, 1e-6)
            assert (found.rings.width_um[found.rings.complete] >= 0).all()
            divided += 1
    assert 10 < divided < 90
