import subprocess
import sys

import cv2
import numpy as np
import pytest

import xylem_core


def xylem(*arguments, folder=None):
    command = [sys.executable, "-m", "xylem_core", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=folder)


def test_help_imports_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "xylem_core", "--help"], capture_output=True
    )
    assert b"segment" in run.stdout
    assert b" numpy" not in run.stderr


def test_every_public_name_exists():
    assert all(callable(getattr(xylem_core, name)) for name in xylem_core.__all__)


def test_doctor_reports_versions_devices_and_the_model():
    run = xylem("doctor")
    assert run.returncode == 0, run.stdout
    for fact in (xylem_core.__version__, f"numpy {np.__version__}", "--device auto takes", "sha256:"):
        assert fact in run.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["segment", "absent.jpg", "--pixel-size", 1], "does not exist"),
        (["segment", "torn.jpg", "--pixel-size", 1], "truncated"),
        (["segment", "whole.jpg"], "--pixel-size"),
        (["segment", "whole.jpg", "--pixel-size", 1, "-o", "whole.jpg", "--overwrite"], ".gpkg"),
        (["measure", "whole.jpg"], "not a Xylem section"),
        (["batch", "absent.csv", "-o", "study"], "does not exist"),
        (["batch", "whole.jpg", "-o", "study"], "is one image"),
    ],
)
def test_bad_input_gives_one_line_and_no_file(arguments, message, samples, tmp_path):
    data = (samples / "ring_porous.jpg").read_bytes()
    (tmp_path / "whole.jpg").write_bytes(data)
    (tmp_path / "torn.jpg").write_bytes(data[: len(data) // 2])
    run = xylem("--quiet", *arguments, folder=tmp_path)
    (line,) = run.stderr.splitlines()
    assert (run.returncode, line[:7], message in line) == (1, "Error: ", True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["torn.jpg", "whole.jpg"]


def test_a_transparent_part_is_not_wood(samples, tmp_path):
    picture = cv2.cvtColor(cv2.imread(str(samples / "diffuse_porous.jpg"))[300:620, :480], cv2.COLOR_BGR2BGRA)
    picture[:, 240:, 3] = 0
    cv2.imwrite(str(tmp_path / "half.png"), picture)
    vessels = xylem_core.segment(tmp_path / "half.png", 2.5, tmp_path / "half.gpkg", tta=False)
    assert len(vessels) > 5
    assert vessels.x_mm[~vessels.excluded].max() < 0.6
    assert xylem_core.read_section(tmp_path / "half.gpkg").wood.total_bounds[2] <= 0.603
