"""The wheel holds all that the package needs, and works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_runs_the_main_job(samples, tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = {name for name in archive.namelist() if name.startswith("xylem_core/")}
    files = [path for path in (ROOT / "xylem_core").rglob("*.*") if path.suffix != ".pyc"]
    assert packed == {path.relative_to(ROOT).as_posix() for path in files}

    # The optional libraries are made unimportable, as after `pip install .`
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'distributed', 'sklearn']))\n"
        "import xylem_core.cli; print(xylem_core.__file__); xylem_core.cli.main()"
    )
    arguments = ["analyze", samples / "ring_porous.jpg", "--pixel-size", "3.6", "--no-tta", "-o", "a.gpkg"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", code, *arguments], cwd=tmp_path, env=environment)
    assert Path(os.fsdecode(output.splitlines()[0])).is_relative_to(tmp_path)
    assert (tmp_path / "a.gpkg").is_file()
