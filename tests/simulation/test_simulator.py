"""The simulator's truth must describe its picture."""

import numpy as np
import pytest
import shapely

import xylem_core
from xylem_core.detection.cells.classes import vessel_classes
from xylem_core.errors import InputError
from xylem_core.simulation.specimen import POROSITIES, VIEWS
from xylem_core.training.curriculum import side_classes


@pytest.mark.parametrize(("seed", "porosity"), list(enumerate(POROSITIES)))
def test_true_vessels_are_bright_apart_and_in_the_wood(seed, porosity):
    options = {"width": 320, "height": 280, "pixel_size": 4, "stain": "astra"}
    picture, truth = xylem_core.simulate(seed=seed, porosity=porosity, view=VIEWS[seed % 4], **options)
    vessels = truth.vessels
    assert vessels.is_valid.all()
    assert vessels.union_all().area == pytest.approx(vessels.area.sum(), rel=0.002)
    assert vessels.centroid.within(truth.wood.union_all()).mean() > 0.97
    rows, columns = ((axis / 0.004).astype(int) for axis in (-vessels.y_mm, vessels.x_mm))
    assert (
        np.median(picture[rows, columns])
        > picture[rows.min() : rows.max(), columns.min() : columns.max()].mean()
    )


def test_a_seed_repeats_and_the_pith_is_where_it_was_asked():
    options = {"width": 300, "height": 100, "pixel_size": 6, "porosity": "diffuse", "ring_width": 400}
    (first, truth), (again, _), (other, _) = (
        xylem_core.simulate(seed=s, pith="right", **options) for s in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert truth.pith.geometry.x[0] > 1.8
    assert truth.boundaries.centroid.x.is_monotonic_decreasing


def test_existing_files_and_absurd_sizes_are_refused(tmp_path):
    (tmp_path / "a.png").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        xylem_core.simulate(tmp_path / "a.png")
    with pytest.raises(InputError, match="limits"):
        xylem_core.simulate(width=10**6, height=10**6)


def test_the_outline_class_is_the_lumens_inner_rim():
    labels = np.zeros((90, 90), np.int32)
    labels[30:60, 30:60] = 1
    classes, _ = vessel_classes(labels, (30, 30))
    assert classes.sum(axis=(0, 1)) / 255 == pytest.approx([800, 64, 36], abs=0.5)


def test_a_ring_ends_inside_its_boundary():
    circle = shapely.get_coordinates(shapely.Point(50, 50).buffer(30, quad_segs=32).reverse())
    classes = side_classes([circle], (100, 100)).argmax(axis=2)
    assert classes[50, [70, 77, 82, 90]].tolist() == [0, 1, 2, 0]
