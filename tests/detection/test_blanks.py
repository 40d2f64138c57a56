"""What shows nothing is no wood, and a pixel size that no wood has is refused."""

import cv2
import numpy as np
import pytest

import xylem_core
from xylem_core.errors import XylemError
from xylem_core.evaluation.rasters import rasterize_labels
from xylem_core.inference.view import ArrayPixels, View
from xylem_core.schema.coordinates import to_pixels


@pytest.fixture(scope="module")
def wood(samples):
    """1.5 × 1 mm at 2.5 µm per pixel, with its mask."""
    picture = cv2.imread(str(samples / "diffuse_porous.jpg"))[:400, :600, ::-1]
    vessels = to_pixels(
        xylem_core.read_section(samples / "diffuse_porous_truth.gpkg").vessels.geometry.to_numpy(), 2.5
    )
    return picture, rasterize_labels(vessels, View(ArrayPixels(picture)))


def area_px(picture, mask):
    return (
        xylem_core.measure(xylem_core.segment(picture, 2.5, mask=mask, tta=False)).summary.area_mm2 * 400**2
    )


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("tone", [0, 255, (90, 120, 160)])
def test_margins_of_any_colour(wood, tone, masked):
    picture, mask = np.full((560, 600, 3), tone, np.uint8), np.zeros((560, 600), np.int32)
    picture[80:480], mask[80:480] = wood
    assert area_px(picture, mask if masked else None) == pytest.approx(400 * 600, rel=0.02)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("tone", [0, 255])
def test_an_unscanned_tile_and_the_box_of_a_scale_bar(wood, tone, masked):
    picture, mask = (each.copy() for each in wood)
    for window in (np.s_[60:200, 100:260], np.s_[300:380, 380:580]):
        picture[window], mask[window] = tone, 0
    cv2.putText(picture, "200 um", (410, 345), cv2.FONT_HERSHEY_SIMPLEX, 1, (255 - tone,) * 3, 2)
    cv2.line(picture, (400, 360), (560, 360), (255 - tone,) * 3, 5)
    assert area_px(picture, mask if masked else None) == pytest.approx(
        400 * 600 - 140 * 160 - 80 * 200, rel=0.02
    )


def test_a_noisy_empty_slide_round_a_masked_section(wood):
    inside = cv2.circle(np.zeros((400, 600), np.uint8), (300, 200), 180, 1, -1) > 0
    slide = np.random.default_rng(0).normal(245, 2, (400, 600, 3)).astype(np.uint8)
    picture = np.where(inside[..., None], wood[0], slide)
    assert area_px(picture, wood[1] * inside) == pytest.approx(inside.sum(), rel=0.03)


def test_wide_lumina_stay_wood(samples):
    picture = cv2.imread(str(samples / "ring_porous.jpg"))[..., ::-1]
    vessels = to_pixels(
        xylem_core.read_section(samples / "ring_porous_truth.gpkg").vessels.geometry.to_numpy(), 3.6
    )
    mask = rasterize_labels(vessels, View(ArrayPixels(picture)))
    assert area_px(picture, mask) == pytest.approx(mask.size, rel=0.005)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("size", [0.0025, 250, 2500])
def test_a_pixel_size_that_no_wood_has(wood, size, masked):
    with pytest.raises(XylemError, match="pixel size"):
        xylem_core.segment(wood[0], size, mask=wood[1] if masked else None, tta=False)


@pytest.mark.parametrize("vessels", [1, 10_000])
def test_a_vignetted_slide_round_a_masked_section(wood, vessels):
    rows, columns = np.ogrid[-200:200, -300:300]
    radius = np.hypot(rows, columns)
    slide = np.random.default_rng(0).normal(250 - 50 * (radius / 360) ** 2, 2.5).clip(0, 255).astype(np.uint8)
    picture = np.where(radius[..., None] < 180, wood[0], slide[..., None])
    mask = wood[1] * np.isin(wood[1], np.unique(wood[1][radius < 100])[: vessels + 1])
    assert area_px(picture, mask) == pytest.approx(np.pi * 180**2, rel=0.03)
