"""Xylem in the Processing toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..about import ICON, VERSION
from .algorithms import ALGORITHMS


class XylemProvider(QgsProcessingProvider):
    written = pyqtSignal(str)  # a section file that an algorithm has changed
    loaded = pyqtSignal(str)  # one whose layers Processing has put on the map

    def id(self) -> str:
        return "xylem"

    def name(self) -> str:
        return "Xylem"

    def versionInfo(self) -> str:
        return VERSION

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
