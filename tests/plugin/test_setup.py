"""The first use. A real set-up needs the internet: see tutorial.py --set-up."""

import os
import sys

import pytest
from qgis.core import QgsSettings
from user import wait_until

from qgis_plugin.engine.interpreter import SETTING, child_environment, engine_python


@pytest.fixture
def newcomer(load_plugin, monkeypatch):
    engine = os.environ["XYLEM_PYTHON"]
    monkeypatch.delenv("XYLEM_PYTHON")
    plugin = load_plugin()
    plugin.user.engine = engine
    yield plugin.user
    plugin.unload()
    QgsSettings().remove(SETTING)


def finish(user):
    wait_until(lambda: user.dock.footer.tone != "hint")


def test_an_existing_python_is_checked_before_it_is_used(newcomer, grid):
    user = newcomer
    user.press("Use an existing Python…", answers=[sys.executable])
    finish(user)
    assert "lacks Xylem's engine" in user.message
    assert not engine_python()
    user.press("Use an existing Python…", answers=[user.engine])
    finish(user)
    user.open(grid)
    assert user.rings[0]["vessel_count"] == 81


def test_set_up_can_be_cancelled_and_a_failure_leaves_a_log(newcomer, monkeypatch):
    user = newcomer
    user.press("Set up", "Cancel set-up")
    assert "cancelled" in user.message
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    user.press("Set up")
    finish(user)
    assert "Fetching the installer failed" in user.message
    assert "No matching distribution" in user.dock.setup.log.toPlainText()
    assert not engine_python()


def test_the_engine_inherits_nothing_that_belongs_to_qgis(monkeypatch):
    given = {"PROJ_DATA": "/a", "PYTHONHOME": "/b", "HTTPS_PROXY": "http://proxy.example:8080"}
    for name, value in (given | {"LD_LIBRARY_PATH": os.pathsep.join(["/opt/QGIS/lib", "/opt/cuda"])}).items():
        monkeypatch.setenv(name, value)
    environment = child_environment()
    assert [environment.value(name) for name in given] == ["", "", given["HTTPS_PROXY"]]
    assert environment.value("LD_LIBRARY_PATH") == "/opt/cuda"
