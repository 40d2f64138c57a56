"""A scale bar in the map's corner that speaks micrometres, which QGIS's own does not."""

from __future__ import annotations

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ..rounding import round_step

LONGEST_PX = 150
MARGIN_PX = 10


class ScaleBar(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        height = self.fontMetrics().height() + 16
        self.resize(LONGEST_PX + 2 * MARGIN_PX, height)
        canvas.extentsChanged.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        self.move(MARGIN_PX, self._canvas.height() - self.height() - MARGIN_PX)
        self.update()

    def bar(self) -> tuple[float, str]:
        """The length on screen and the label of the longest round bar that fits."""
        mm = round_step(LONGEST_PX * self._canvas.mapUnitsPerPixel())
        label = f"{mm:g} mm" if mm >= 1 else f"{mm * 1000:g} µm"
        return mm / self._canvas.mapUnitsPerPixel(), label

    def paintEvent(self, event: QPaintEvent) -> None:
        length, label = self.bar()
        box = QRectF(0, 0, length + 2 * MARGIN_PX, self.height())
        painter = QPainter(self)
        painter.fillRect(box, QColor(255, 255, 255, 225))
        painter.fillRect(QRectF(MARGIN_PX, box.height() - 10, length, 4), QColor("black"))
        painter.setPen(QColor("black"))
        painter.drawText(box.adjusted(0, 0, 0, -10), Qt.AlignmentFlag.AlignCenter, label)
