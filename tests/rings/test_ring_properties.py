"""What must hold for any drawing, on seeded random stems."""

import numpy as np
import pandas as pd
import pytest
import shapely
from figures import close, ellipses, jittered, section
from shapely import affinity

from xylem_core import measure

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
    for table in ("rings", "vessels"):
        placed = ["geometry", "x_mm", "y_mm", "orientation_deg", "radial_angle_deg"]
        tables = (
            pd.DataFrame(getattr(each, table)).drop(columns=placed, errors="ignore") for each in (one, other)
        )
        pd.testing.assert_frame_equal(*tables, rtol=rtol, atol=1e-15)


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
