"""One map tool for all drawing: click by click, or freehand by dragging."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtGui import QKeyEvent

from .spotlight import Spotlight

DRAG_PX = 8  # a press that moves less than this is a click
CLOSE_PX = 10  # a sketch that ends this near its start is a loop
STEP_PX = 3  # between the vertices of a freehand stroke


class SketchTool(QgsMapTool):
    """Hands `finished` the sketch's points; those of a loop end on the first.

    A sketch ends with a right click, a double click or Enter, after `clicks` clicks, on returning
    to its start, or on letting go when it is a single stroke.
    """

    def __init__(
        self,
        canvas: QgsMapCanvas,
        finished: Callable[[list[QgsPointXY]], None],
        clicks: int | None = None,
        area: bool = False,
    ) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._finished, self._clicks, self._area = finished, clicks, area
        self._points: list[QgsPointXY] = []
        self._pressed: QPoint | None = None
        self._stroke_start: int | None = None  # index of the point where the drag began
        self._line = Spotlight(canvas)

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.pixelPoint()
            self._points.append(event.mapPoint())

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._pressed is not None:
            moved = (event.pixelPoint() - self._pressed).manhattanLength()
            if self._stroke_start is None and moved >= DRAG_PX:
                self._stroke_start = len(self._points) - 1
            if self._stroke_start is not None and moved >= STEP_PX:
                self._pressed = event.pixelPoint()
                self._points.append(event.mapPoint())
        if self._points:
            self._show([*self._points, event.mapPoint()])

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._finish()
        elif self._pressed is not None:
            stroke_start, self._pressed, self._stroke_start = self._stroke_start, None, None
            if stroke_start is not None:
                self._points.append(event.mapPoint())
            if self._is_loop():
                self._points[-1] = self._points[0]
                self._finish()
            elif stroke_start == 0 or (self._clicks and len(self._points) >= self._clicks):
                self._finish()
            else:
                self._show(self._points)

    def canvasDoubleClickEvent(self, event: QgsMapMouseEvent) -> None:
        self._finish()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._points or self._pressed is not None:
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif event.key() == Qt.Key.Key_Escape:
            self._reset()
        elif event.key() == Qt.Key.Key_Backspace:
            self._points.pop()
            self._show(self._points)
            event.ignore()  # tells QGIS that the key is taken: it would delete the selection

    def deactivate(self) -> None:
        self._reset()
        super().deactivate()

    def _is_loop(self) -> bool:
        reach = CLOSE_PX * self.canvas().mapUnitsPerPixel()
        away = [self._points[0].distance(point) for point in self._points]
        return len(away) > 3 and away[-1] <= reach and max(away) > 3 * reach

    def _finish(self) -> None:
        points = self._points
        self._reset()
        if len(points) >= (self._clicks or (3 if self._area else 2)):
            self._finished(points)

    def _reset(self) -> None:
        self._points, self._pressed, self._stroke_start = [], None, None
        self._line.clear()

    def _show(self, points: list[QgsPointXY]) -> None:
        self._line.show(QgsGeometry.fromPolylineXY(points + points[:1] if self._area else points))
