"""What QGIS loads: the Processing provider, and on the desktop the dock."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon

from .about import ICON
from .toolbox.provider import XylemProvider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .dock.dock import XylemDock


class XylemPlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.provider: Any = None
        self.dock: XylemDock | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = XylemProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from .dock.dock import XylemDock  # qgis_process has no widgets

        self.initProcessing()
        self.dock = XylemDock(self.iface)
        self.provider.written.connect(self.dock.bench.reopen)
        self.provider.loaded.connect(self.dock.bench.offer)
        self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        toggle = self.dock.toggleViewAction()
        toggle.setIcon(QIcon(ICON))
        self.iface.addToolBarIcon(toggle)
        self.iface.addPluginToMenu("&Xylem", toggle)

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.shut_down()
            self.iface.removeToolBarIcon(self.dock.toggleViewAction())
            self.iface.removePluginMenu("&Xylem", self.dock.toggleViewAction())
            self.iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.dock = self.provider = None
