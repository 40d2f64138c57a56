import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("pytest_qgis", reason="the plugin's tests run in QGIS's Python: see scripts/in_qgis.py")

from qgis.core import QgsLayerTreeModel, QgsProject
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsLayerTreeView
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter
from user import User

import qgis_plugin
from qgis_plugin.engine.interpreter import child_environment

SAMPLES = Path(__file__).parents[2] / "data_samples"


@pytest.fixture(scope="session")
def xylem():
    """Run the command line, or with python=True any arguments, in the engine's Python."""

    def run(*arguments, python=False):
        environment = child_environment()
        command = [
            os.environ["XYLEM_PYTHON"],
            *([] if python else ["-m", "xylem_core"]),
            *map(str, arguments),
        ]
        variables = {name: environment.value(name) for name in environment.keys()}  # noqa: SIM118
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def grid_originals(tmp_path_factory, xylem):
    """2 × 1.6 mm at 2 µm per pixel, with 10 × 8 discs 80 µm across, centred on odd tenths of a millimetre.

    The mask has four faults in its third row, at y = −0.5: the disc at x = 0.3 is missing, the one at 0.7 is
    in two halves, the one at 1.1 is joined to a neighbour at 1.17, and there is a false one at 1.6.
    """
    folder = tmp_path_factory.mktemp("grid")
    discs = [(x, y) for x in range(50, 1000, 100) for y in range(50, 800, 100)] + [(585, 250)]
    faulty = [disc for disc in discs if disc != (150, 250)] + [(800, 250)]
    for name, ground, centres in (("grid.png", "#b5476b", discs), ("mask.png", "black", faulty)):
        image = QImage(1000, 800, QImage.Format.Format_RGB32)
        image.fill(QColor(ground))
        painter = QPainter(image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, name == "grid.png")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor("white"))
        for centre in centres:
            painter.drawEllipse(QPointF(*centre), 20, 20)
        if name == "mask.png":
            painter.fillRect(QRectF(348, 220, 4, 60), QColor("black"))
        painter.end()
        image.save(str(folder / name))
    image, mask, section = (folder / name for name in ("grid.png", "mask.png", "grid.gpkg"))
    xylem("segment", image, "--pixel-size", 2, "--mask", mask, "-o", section)
    return folder.rename(folder.with_name("originals"))  # so that a copy cannot fall back on this image


@pytest.fixture
def grid(grid_originals, tmp_path):
    """The section of that mask, with grid.png and mask.png beside it."""
    return shutil.copytree(grid_originals, tmp_path / "Eiche ä 木") / "grid.gpkg"


@pytest.fixture
def sample(tmp_path):
    return Path(shutil.copy(SAMPLES / "diffuse_porous.jpg", tmp_path))


@pytest.fixture
def read_csv():
    def read(path):
        with open(path, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(autouse=True)
def slot_errors(monkeypatch):
    """Qt swallows what a slot raises; here it fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield
    if errors:
        raise errors[0]


@pytest.fixture(scope="session")
def window(qgis_iface):
    window = qgis_iface.mainWindow()
    window.setCentralWidget(qgis_iface.mapCanvas())
    window.bridge = QgsLayerTreeMapCanvasBridge(QgsProject.instance().layerTreeRoot(), qgis_iface.mapCanvas())
    qgis_iface.addDockWidget, qgis_iface.removeDockWidget = window.addDockWidget, window.removeDockWidget
    tree = QgsLayerTreeView()
    tree.setModel(QgsLayerTreeModel(QgsProject.instance().layerTreeRoot(), tree))
    qgis_iface.layerTreeView = lambda: tree
    window.resize(1700, 1200)
    window.show()
    return window


@pytest.fixture(scope="session")
def load_plugin(window, qgis_iface):
    def load():
        plugin = qgis_plugin.classFactory(qgis_iface)
        plugin.initGui()
        plugin.dock.show()
        plugin.user = User(plugin.dock)
        return plugin

    return load


@pytest.fixture(scope="module")
def plugin(load_plugin):
    plugin = load_plugin()
    yield plugin
    plugin.unload()


@pytest.fixture
def user(plugin):
    yield plugin.user
    plugin.user.settle()
    left, plugin.user.answers, plugin.user.asked = plugin.user.answers, [], []
    QgsProject.instance().clear()
    assert not left, "a dialog that was expected did not come"
