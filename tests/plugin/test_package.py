"""The zip, by the rules of plugins.qgis.org, and the plugin in it in the desktop and qgis_process."""

import ast
import json
import os
import re
import subprocess
import sys
import zipfile
from configparser import ConfigParser
from pathlib import Path

import desktop
import pytest
import tutorial

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("dist") / "xylem_qgis.zip"
    subprocess.run([sys.executable, ROOT / "scripts/package_plugin.py", "-o", path], check=True)
    with zipfile.ZipFile(path) as opened:
        yield opened


def test_the_zip_follows_the_rules_of_the_plugin_site(archive, xylem):
    names = archive.namelist()
    assert all(name.startswith("xylem_qgis/") and "__pycache__" not in name for name in names)
    assert {"xylem_qgis/LICENSE", "xylem_qgis/__init__.py", "xylem_qgis/pyproject.toml"} <= set(names)
    assert any(name.endswith(".onnx") for name in names)
    metadata = ConfigParser()
    metadata.read_string(archive.read("xylem_qgis/metadata.txt").decode())
    required = [
        "name",
        "description",
        "about",
        "qgisMinimumVersion",
        "author",
        "email",
        "tracker",
        "repository",
    ]
    assert all(metadata["general"][key] for key in required)
    core_version = xylem("-c", "import xylem_core; print(xylem_core.__version__)", python=True)
    assert metadata["general"]["version"] == core_version.strip()


def test_the_plugin_imports_only_qgis_and_the_standard_library():
    imported = set()
    for path in (ROOT / "qgis_plugin").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    assert imported - sys.stdlib_module_names == {"qgis"}


def test_the_tutorial_works_in_the_desktop(tmp_path):
    assert desktop.launch(tutorial.__file__, tmp_path) == 0
    shown = re.findall(r"images/(qgis-.*?)\)", (ROOT / "docs/qgis.md").read_text(encoding="utf-8"))
    assert sorted(shown) == sorted(path.name for path in tmp_path.iterdir())


def test_qgis_process_runs_the_plugin_from_the_zip(archive, grid, tmp_path):
    archive.extractall(tmp_path / "plugins")
    program = max(Path(sys.base_prefix).glob("bin/qgis_process*"))  # on Debian .bin: its wrapper is broken
    places = {
        "QGIS_PLUGINPATH": str(tmp_path / "plugins"),
        "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "profile"),
    }

    def run(*arguments):
        done = subprocess.run([program, *arguments], env=os.environ | places, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("plugins", "enable", "xylem_qgis")
    inputs = [f"INPUT={grid.with_suffix('.png')}", f"MASK={grid.with_name('mask.png')}", "PIXEL_SIZE=2"]
    answer = json.loads(
        run("run", "xylem:vesselsfrommask", "--json", "--", *inputs, f"OUTPUT={tmp_path / 'out.gpkg'}")
    )
    assert answer["results"]["VESSEL_COUNT"] == 81
