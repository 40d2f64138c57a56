"""The panel beside the map: six steps, and the footer that they share."""

from __future__ import annotations

from functools import partial

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QButtonGroup,
    QFrame,
    QGridLayout,
    QPushButton,
    QScrollArea,
    QShortcut,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from ..engine.interpreter import engine_python
from ..tools.scale_bar import ScaleBar
from .footer import Footer
from .page import Page
from .pages.correct import CorrectPage
from .pages.export import ExportPage
from .pages.image import ImagePage
from .pages.results import ResultsPage
from .pages.rings import RingsPage
from .pages.segment import SegmentPage
from .pages.setup import SetupPage
from .table import RingPanel
from .workbench import Workbench

STEPS = ("Image", "Vessels", "Rings", "Correct", "Results", "Export")
_STEP_STYLE = """
QPushButton { border: none; border-radius: 4px; padding: 6px 2px; background: rgba(128, 128, 128, 40) }
QPushButton:hover { background: rgba(181, 71, 107, 70) }
QPushButton:checked { background: #b5476b; color: white }
"""


class XylemDock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("Xylem")
        self.setObjectName("Xylem")
        self.setAcceptDrops(True)
        self.bench = bench = Workbench(iface, self)
        self.rings = RingPanel(bench)
        self._rings_sized = False
        self.scale_bar = ScaleBar(bench.canvas)
        self.footer = Footer(bench, self._show_setup)
        self.setup = SetupPage(bench)
        segment = SegmentPage(bench)
        self.pages: list[Page] = [
            ImagePage(bench),
            segment,
            RingsPage(bench),
            CorrectPage(bench, segment.model),
            ResultsPage(bench, self._show_rings),
            ExportPage(bench),
        ]
        self._lay_out()
        self._shortcuts = [
            self._shortcut(key, step, button)
            for step, page in enumerate(self.pages)
            for key, button in page.keys.items()
        ]
        iface.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self.rings)
        bench.opened.connect(self._opened)
        self.setup.finished.connect(self._leave_setup)
        self._opened()
        if not engine_python():
            self._show_setup()

    def show_step(self, step: int) -> None:
        if self.bench.section is not None:  # a year would sit on the vessel under review
            self.bench.section.live.show_labels(not isinstance(self.pages[step], CorrectPage))
        if step != self._stack.currentIndex():
            self.bench.spotlight.clear()
            for page in self.pages:
                page.put_tools_away()
        self.steps.button(step).setChecked(True)
        self._stack.setCurrentIndex(step)

    def shut_down(self) -> None:
        """End the processes, and take back all that was added outside the dock."""
        self.setup.shut_down()
        self.bench.shut_down()
        for page in self.pages:
            page.shut_down()
        self.bench.iface.removeDockWidget(self.rings)
        for outsider in (self.rings, self.scale_bar, *self._shortcuts):
            sip.delete(outsider)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self.bench.attempt(self.bench.open, event.mimeData().urls()[0].toLocalFile())

    def _lay_out(self) -> None:
        self._step_bar = QWidget(styleSheet=_STEP_STYLE)
        grid = QGridLayout(self._step_bar, spacing=3)
        grid.setContentsMargins(0, 0, 0, 0)
        self.steps = QButtonGroup(self)
        for step, title in enumerate(STEPS):
            button = QPushButton(f"{step + 1}  {title}", checkable=True, objectName=title)
            self.steps.addButton(button, step)
            button.clicked.connect(lambda _, step=step: self._step_clicked(step))
            grid.addWidget(button, *divmod(step, 3))
        self._stack = QStackedWidget()
        for page in (*self.pages, self.setup):
            area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
            area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            area.setWidget(page)
            self._stack.addWidget(area)
        widest = max(page.minimumSizeHint().width() for page in (*self.pages, self.setup))
        self._stack.setMinimumWidth(widest + area.verticalScrollBar().sizeHint().width())
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(6, 4, 6, 4)
        column.addWidget(self._step_bar)
        column.addWidget(self._stack, 1)
        column.addWidget(self.footer)
        self.setWidget(body)

    def _shortcut(self, key: str, step: int, button: QPushButton) -> QShortcut:
        shortcut = QShortcut(QKeySequence(key), self.bench.iface.mainWindow())
        shortcut.activated.connect(partial(self._press, step, button))
        return shortcut

    def _press(self, step: int, button: QPushButton) -> None:
        if self.isVisible() and self._step_bar.isVisible():
            self.show_step(step)
            button.click()

    def _step_clicked(self, step: int) -> None:
        self.footer.start_afresh(self.pages[step].HINT)
        self.show_step(step)

    def _opened(self) -> None:
        has_section = self.bench.section is not None
        for page in self.pages:
            page.put_tools_away()
        for step in range(1, len(STEPS)):
            self.steps.button(step).setEnabled(has_section)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(has_section)
        self.scale_bar.setVisible(has_section)
        self.rings.setVisible(has_section)
        if has_section and not self._rings_sized:  # once, so that the user's own choice stays
            window, self._rings_sized = self.bench.iface.mainWindow(), True
            window.resizeDocks([self.rings], [window.height() * 3 // 10], Qt.Orientation.Vertical)
        self.show_step(0)
        if self.bench.image is not None:
            self.setUserVisible(True)

    def _show_rings(self) -> None:
        self.rings.setUserVisible(True)

    def _show_setup(self) -> None:
        self._step_bar.hide()
        self.footer.actions_row.hide()
        self._stack.setCurrentIndex(len(STEPS))

    def _leave_setup(self) -> None:
        self._step_bar.show()
        self.footer.actions_row.show()
        self.show_step(0)
