import numpy as np
import pytest
import shapely
from shapely import affinity

from xylem_core.anatomy.shape import shape_columns
from xylem_core.schema.cells import SHAPE_COLUMNS


@pytest.mark.parametrize("angle", [0, 30, 90, 135])
@pytest.mark.parametrize("reverse", [False, True])
def test_ellipse_far_from_the_origin(angle, reverse):
    ellipse = affinity.scale(shapely.Point(90, -70).buffer(1, quad_segs=256), 0.05, 0.03)
    ellipse = affinity.rotate(ellipse.reverse() if reverse else ellipse, angle)
    shape = {name: values[0] for name, values in shape_columns(np.array([ellipse])).items()}
    expected = {
        "area_um2": np.pi * 50 * 30,
        "perimeter_um": 255.27,
        "diameter_um": 2 * np.sqrt(1500),
        "major_axis_um": 100,
        "minor_axis_um": 60,
        "aspect": 5 / 3,
        "orientation_deg": angle,
        "eccentricity": 0.8,
        "circularity": 4 * np.pi**2 * 1500 / 255.27**2,
        "solidity": 1,
        "x_mm": 90,
        "y_mm": -70,
    }
    assert shape == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_holes_and_parts_agree_with_geos():
    holed = shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 2, 2)
    polygons = np.array([holed, shapely.box(1, 1, 2, 3), holed | shapely.box(6, 0, 7, 1)])
    shape = shape_columns(polygons)
    assert shape["area_um2"] == pytest.approx([15e6, 2e6, 16e6])
    assert shape["solidity"][0] == pytest.approx(15 / 16)
    centres = shapely.get_coordinates(shapely.centroid(polygons))
    assert np.c_[shape["x_mm"], shape["y_mm"]] == pytest.approx(centres)


def test_nothing_to_measure():
    assert list(shape_columns(np.array([]))) == list(SHAPE_COLUMNS)
    shape = shape_columns(np.array([None, shapely.Polygon(), shapely.LineString([(0, 0), (1, 1)])]))
    assert all(np.isnan(values).all() for values in shape.values())
