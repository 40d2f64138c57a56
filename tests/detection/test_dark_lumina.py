"""Images with dark lumina, made from a sample whose vessels are known."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import xylem_core
from xylem_core.detection.patches import tissue_points
from xylem_core.detection.polarity import bright_field
from xylem_core.inference.view import ArrayPixels

SAMPLES = Path(__file__).parents[2] / "data_samples"


def sample(name="diffuse_porous"):
    return cv2.imread(str(SAMPLES / f"{name}.jpg"))[..., ::-1].copy()


def electron_micrograph(picture):
    """Grey, and of little contrast."""
    return np.dstack([110 - picture.mean(axis=2) / 4] * 3).astype(np.uint8)


def fluorescence(picture):
    return ((255 - picture.mean(axis=2, keepdims=True)) * (0.1, 1, 0.3)).astype(np.uint8)


@pytest.mark.parametrize("name", ["diffuse_porous", "ring_porous", "branch_disc"])
@pytest.mark.parametrize("exposure", [1, 0.3])
def test_bright_lumina_are_left_alone_however_dim(name, exposure):
    image = ArrayPixels((sample(name) * exposure).astype(np.uint8))
    assert bright_field(image) is image


@pytest.mark.parametrize("microscope", [electron_micrograph, fluorescence])
def test_dark_lumina_are_found_by_default(microscope, tmp_path):
    truth = SAMPLES / "diffuse_porous_truth.gpkg"
    cv2.imwrite(str(tmp_path / "dark.png"), microscope(sample())[..., ::-1])
    xylem_core.segment(tmp_path / "dark.png", 2.5, tmp_path / "out.gpkg", tta=False)
    scores = xylem_core.evaluate(truth, predicted=tmp_path / "out.gpkg", least_width=6).pooled
    assert scores["f1"] >= 0.95
    assert abs(scores["area_bias"]) < 0.05


def test_a_data_bar_does_not_outshine_the_tissue():
    picture = electron_micrograph(sample())
    picture[-60:] = 255
    picture[-45:-35] = 0
    assert (tissue_points(ArrayPixels(picture))[:, 0] < len(picture) - 60).mean() > 0.8
