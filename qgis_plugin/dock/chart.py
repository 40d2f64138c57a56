"""One ring variable by year."""

from __future__ import annotations

import math
from typing import NamedTuple

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from qgis.PyQt.QtWidgets import QWidget

from ..rounding import round_step

ACCENT = QColor("#b5476b")


class Point(NamedTuple):
    label: str
    value: float | None
    complete: bool


class Chart(QWidget):
    picked = pyqtSignal(int)  # index of a point

    def __init__(self) -> None:
        super().__init__(minimumWidth=200, minimumHeight=90)
        self.points: list[Point] = []
        self._selected = -1

    def plot(self, points: list[Point]) -> None:
        self.points = points
        self.update()

    def select(self, index: int) -> None:
        self._selected = index
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.points:
            away = [abs(self._x(index) - event.pos().x()) for index in range(len(self.points))]
            self.picked.emit(away.index(min(away)))

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), self.palette().base())
        values = [point.value for point in self.points if point.value is not None]
        if not values:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No ring has this value yet")
            return
        step = 2 * round_step((max(values) or 1) / 4)
        top = step * max(1, math.ceil(max(values) / step))
        self._draw_axes(painter, step, top)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(ACCENT, 1.5))
        spots = [
            None if point.value is None else QPointF(self._x(index), self._y(point.value / top))
            for index, point in enumerate(self.points)
        ]
        for start, end in zip(spots, spots[1:]):
            if start is not None and end is not None:
                painter.drawLine(start, end)
        for index, (spot, point) in enumerate(zip(spots, self.points)):
            if spot is not None:
                radius = 6 if index == self._selected else 3
                painter.setBrush(ACCENT if point.complete else self.palette().base())
                painter.drawEllipse(spot, radius, radius)

    def _draw_axes(self, painter: QPainter, step: float, top: float) -> None:
        area, line = self._area(), self.fontMetrics().height()
        for tick in range(round(top / step) + 1):
            y = self._y(tick * step / top)
            painter.setPen(QColor(128, 128, 128, 70))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            painter.setPen(self.palette().text().color())
            box = QRectF(0, y - line / 2, area.left() - 5, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{tick * step:g}")
        every = math.ceil(len(self.points) * 3.2 * line / area.width())
        for index in range(0, len(self.points), every):
            box = QRectF(self._x(index) - 2 * line, area.bottom() + 3, 4 * line, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.points[index].label)

    def _area(self) -> QRectF:
        line = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(3.3 * line, 0.7 * line, -line, -1.4 * line)

    def _x(self, index: int) -> float:
        return float(self._area().left() + self._area().width() * (index + 0.5) / len(self.points))

    def _y(self, fraction: float) -> float:
        return float(self._area().bottom() - self._area().height() * fraction)
