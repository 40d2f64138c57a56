"""Polygons from probabilities and masks, against the geometry that they were painted from."""

import cv2
import numpy as np
import pytest
import shapely
from scipy.special import ellipe

import xylem_core
from xylem_core.anatomy.shape import shape_columns
from xylem_core.detection.cells.detector import label_outlines
from xylem_core.detection.cells.instances import components, separate, whole_instances
from xylem_core.detection.cells.outlines import trace
from xylem_core.detection.cells.picking import lumen_at
from xylem_core.detection.cells.refinement import refine
from xylem_core.inference.view import ArrayPixels


def depth_in_ellipse(shape, centre, a, b, degrees=0):
    """Roughly the distance inside the outline, and exactly zero on it. Angles are anticlockwise."""
    rows, columns = np.indices(shape) + 0.5
    z = (columns - centre[0] - 1j * (rows - centre[1])) * np.exp(-1j * np.radians(degrees))
    level = np.hypot(z.real / a, z.imag / b)
    return (1 - level) * level / np.hypot(z.real / a**2, z.imag / b**2).clip(1e-9) + 9 * (level < 0.2)


def probabilities(depth):
    lumen, core = (1 / (1 + np.exp(-3 * (depth - inset).clip(-20, 20))) for inset in (0, 1.5))
    return (255 * np.stack([core, lumen - core])).round().astype(np.uint8)


def outlines(planes):
    found = separate(planes)
    return trace(found, np.arange(len(found.boxes)))


@pytest.mark.parametrize("soft", [True, False])
@pytest.mark.parametrize("aspect", [1, 1.6])
@pytest.mark.parametrize("radius", [5, 8, 20, 60, 200])
def test_area_perimeter_and_orientation(radius, aspect, soft):
    random = np.random.default_rng(radius)
    a, b, side = radius * aspect, radius, int(2 * radius * aspect + 16)
    areas, perimeters = [], []
    for _ in range(max(1, 120 // radius)):
        centre, angle = side / 2 + random.uniform(-1, 1, 2), random.uniform(0, 180)
        depth = depth_in_ellipse((side, side), centre, a, b, angle)
        (polygon,) = outlines(probabilities(depth)) if soft else label_outlines(depth > 0)
        shape = shape_columns(np.array([shapely.transform(polygon, lambda points: points * (1, -1))]))
        assert polygon.is_valid
        assert polygon.centroid.distance(shapely.Point(centre)) < 0.3
        assert aspect == 1 or abs((shape["orientation_deg"][0] - angle + 90) % 180 - 90) < 0.5 + 25 / radius
        areas.append(polygon.area)
        perimeters.append(polygon.length)
    assert np.mean(areas) == pytest.approx(np.pi * a * b, rel=0.01)
    assert np.mean(perimeters) == pytest.approx(4 * a * ellipe(1 - (b / a) ** 2), rel=0.02)


@pytest.mark.parametrize("wall", [0, 1.5, 4])
def test_the_wall_of_a_pair_keeps_its_thickness(wall):
    from_wall = np.abs(np.indices((60, 80))[1] + 0.5 - 40) - wall / 2
    left, right = outlines(probabilities(np.minimum(depth_in_ellipse((60, 80), (40, 30), 30, 20), from_wall)))
    assert left.intersection(right).area < 1
    across = shapely.LineString([(20, 30), (60, 30)])
    assert (across - left - right).length == pytest.approx(wall, abs=0.6 if wall == 0 else 0.3)


def test_touching_labels_stay_apart_and_a_hole_is_filled():
    labels = np.zeros((40, 60), int)
    labels[5:35, 5:30], labels[5:35, 30:55], labels[15:20, 15:20] = 7, 300, 0
    assert shapely.area(label_outlines(labels)) == pytest.approx([750, 750], rel=0.01)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("soft", [True, False])
def test_strips_of_any_height_give_the_vessels_of_the_whole(seed, soft):
    random = np.random.default_rng(seed)
    blobs = cv2.GaussianBlur(random.normal(size=(400, 120)), (0, 0), 4)
    depth = np.maximum(60 * blobs - 4, depth_in_ellipse(blobs.shape, (60, 200), 15, 130))
    planes, find = (probabilities(depth), separate) if soft else ((depth > 0)[None], components)

    def summary(strips):
        found = [
            (top, trace(band, chosen, top))
            for top, band, chosen in whole_instances(strips, find)
            if len(chosen)
        ]
        return sorted((round(p.area, 4), p.centroid.y) for _, chunk in found for p in chunk)

    whole = summary([planes])
    assert len(whole) > 5
    assert summary(np.array_split(planes, random.integers(3, 30), axis=1)) == pytest.approx(
        np.array(whole), abs=0.3
    )


def test_polygons_lie_on_the_image_and_cut_ones_are_flagged():
    mask = (depth_in_ellipse((100, 200), (150, 20), 10, 10) > 0) | (
        depth_in_ellipse((100, 200), (0, 70), 9, 9) > 0
    )
    vessels = xylem_core.segment(np.zeros((100, 200, 3), np.uint8), 2, mask=mask).sort_values("on_edge")
    assert vessels.on_edge.tolist() == [False, True]
    assert vessels.geometry.iloc[0].centroid.coords[0] == pytest.approx((0.3, -0.04), abs=1e-4)
    assert vessels.area_um2.tolist() == pytest.approx([np.pi * 400, np.pi * 162], rel=0.03)
    assert len(xylem_core.segment(np.zeros((100, 200, 3), np.uint8), 2, mask=mask, min_area=600)) == 1


def bright_disc(radius):
    lumen = (depth_in_ellipse((300, 300), (150.3, 140.6), radius, radius) + 0.5).clip(0, 1)
    return ArrayPixels(np.dstack([80 + 160 * lumen] * 3).astype(np.uint8))


@pytest.mark.parametrize("error", [-2, 2])
def test_refining_moves_a_coarse_outline_onto_the_edge(error):
    (refined,) = refine(np.array([shapely.Point(150.3, 140.6).buffer(40 + error)]), bright_disc(40), 4)
    assert refined.area == pytest.approx(np.pi * 40**2, rel=0.01)


@pytest.mark.parametrize("radius", [6, 30, 110])
def test_a_click_in_a_lumen_outlines_it_and_one_on_the_wall_does_not(radius):
    image = bright_disc(radius)
    assert lumen_at(image, 150 + radius / 2, 140).area == pytest.approx(np.pi * radius**2, rel=0.04)
    assert lumen_at(image, 8, 290) is None
