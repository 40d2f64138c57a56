"""The whole job with the shipped model, on the simulated samples."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

import xylem_core
from xylem_core.errors import InputError, ModelError
from xylem_core.inference.model import VESSEL_MODEL

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "data_samples"
IMAGE = SAMPLES / "diffuse_porous.jpg"


@cache
def picture():
    return cv2.imread(str(IMAGE))[:, :700, ::-1].copy()


@cache
def reference():
    return xylem_core.segment(picture(), 2.5)


def xylem(*arguments):
    command = [sys.executable, "-m", "xylem_core", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["diffuse_porous", "ring_porous", "branch_disc"])
def test_the_samples_are_segmented_right(name, tmp_path):
    truth = SAMPLES / f"{name}_truth.gpkg"
    true = xylem_core.read_section(truth)
    xylem_core.segment(SAMPLES / f"{name}.jpg", true.info.pixel_size, tmp_path / "out.gpkg")
    scores = xylem_core.evaluate(truth, predicted=tmp_path / "out.gpkg", least_width=6).pooled
    assert scores["f1"] >= 0.95
    assert abs(scores["area_bias"]) < 0.03
    wood = xylem_core.read_section(tmp_path / "out.gpkg").wood.union_all()
    assert (wood ^ true.wood.union_all()).area < 0.05 * wood.area


@pytest.mark.parametrize("options", [{"tile_size": 512}, {"device": "torch-cpu"}])
def test_tile_size_and_runtime_do_not_matter(options):
    other = xylem_core.segment(picture(), 2.5, **options)
    assert len(other) == pytest.approx(len(reference()), rel=0.005)
    assert other.area_um2.sum() == pytest.approx(reference().area_um2.sum(), rel=0.005)


@pytest.mark.parametrize("turn", [np.rot90, np.fliplr])
def test_a_turn_or_mirror_does_not_matter(turn):
    assert len(xylem_core.segment(turn(picture()), 2.5)) == pytest.approx(len(reference()), rel=0.02)


@pytest.mark.parametrize("factor", [2, 4])
def test_magnification_does_not_matter(factor):
    enlarged = cv2.resize(picture(), None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    vessels = xylem_core.segment(enlarged, 2.5 / factor)
    assert len(vessels) == pytest.approx(len(reference()), rel=0.05)
    assert vessels.area_um2.sum() == pytest.approx(reference().area_um2.sum(), rel=0.03)


@pytest.mark.parametrize("tone", [0, 235, 255])
def test_an_image_without_vessels_gives_an_empty_layer(tone, tmp_path):
    assert xylem_core.segment(np.full((200, 300, 3), tone, np.uint8), 1, tmp_path / "out.gpkg").empty
    assert xylem_core.read_section(tmp_path / "out.gpkg").vessels.empty


def test_the_command_writes_a_section_and_an_overlay(tmp_path):
    arguments = [IMAGE, "--pixel-size", 2.5, "--no-tta", "-o", tmp_path / "out.gpkg"]
    assert xylem("segment", *arguments, "--overlay", tmp_path / "out.png").returncode == 0
    assert xylem_core.read_section(tmp_path / "out.gpkg").vessels.is_valid.sum() > 200
    assert cv2.imread(str(tmp_path / "out.png")).shape == (660, 1100, 3)
    assert "--overwrite" in xylem("segment", *arguments).stderr


@pytest.mark.parametrize(
    "content", [None, b"no picture", IMAGE.read_bytes()[:200_000], "no pixel size"], ids=range(4)
)
def test_bad_input_gives_one_line_and_no_file(content, tmp_path):
    if isinstance(content, bytes):
        (tmp_path / "in.jpg").write_bytes(content)
    source = [IMAGE] if isinstance(content, str) else [tmp_path / "in.jpg", "--pixel-size", 2]
    result = xylem("segment", *source, "-o", tmp_path / "out.gpkg")
    assert result.returncode == 1
    assert [line[:6] for line in result.stderr.splitlines()] == ["Error:"]
    assert {path.name for path in tmp_path.iterdir()} <= {"in.jpg"}


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    content = VESSEL_MODEL.read_bytes()
    newer = content.replace(b'"format_version": 1', b'"format_version": 9')
    middle = len(content) // 2
    flipped = content[:middle] + bytes(100) + content[middle + 100 :]
    for changed, cause in ((content[:middle], "damaged"), (flipped, "damaged"), (newer, "newer")):
        (tmp_path / "model.onnx").write_bytes(changed)
        with pytest.raises(ModelError, match=cause):
            xylem_core.segment(picture(), 2.5, model=tmp_path / "model.onnx")


@pytest.mark.parametrize(
    "options", [{"device": "tpu"}, {"device": "cuda:99"}, {"scale": 0}, {"min_area": -1}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        xylem_core.segment(picture(), 2.5, **options)


def test_segmentation_and_the_training_loop_need_no_gdal():
    code = (
        "import sys, xylem_core.training.loop, xylem_core.training.curriculum;"
        "import xylem_core.inference.tiling;"
        "print(*{'rasterio', 'pyogrio', 'geopandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
