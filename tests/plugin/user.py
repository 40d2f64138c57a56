"""Works the plugin with mouse and keyboard events. The tests, the screenshots and the benchmark share it."""

import time

from qgis.core import QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QInputDialog, QLineEdit, QMessageBox, QPushButton

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier
PATIENCE_S = 300


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The plugin did not get there.")
        pause(10)


class User:
    """Points are (x, y) in the map's millimetres."""

    def __init__(self, dock):
        self.dock, self.bench, self.canvas = dock, dock.bench, dock.bench.canvas
        self.answers = []  # for the dialogs to come; None cancels one
        self.asked = []
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self._watch = QTimer(dock, interval=20)
        self._watch.timeout.connect(self._answer_dialog)
        self._watch.start()

    @property
    def message(self):
        return self.dock.footer.message.text()

    @property
    def status(self):
        return self.dock.rings.status.text()

    @property
    def rings(self):
        return self.dock.rings.model.rows

    def features(self, name):
        return self.bench.edits.features(name)

    def settle(self):
        """Wait until no job runs and the table is about what is on screen."""
        pause(1)
        wait_until(
            lambda: (
                not (self.bench.jobs.running or self.bench.helper.busy)
                and (self.bench.section is None or self.bench.section.live.current)
            )
        )

    def press(self, *names, answers=(), wait=True):
        """Click the buttons with these texts, which must be on show and enabled."""
        self.answers += answers
        for name in names:
            found = [
                b for panel in (self.dock, self.dock.rings) for b in panel.findChildren(QPushButton, name)
            ]
            (button,) = (b for b in found if b.isVisible() and b.isEnabled())
            QTest.mouseClick(button, LEFT)
        if wait:
            self.settle()

    def key(self, key, modifier=PLAIN):
        self.canvas.window().activateWindow()
        self.canvas.setFocus()
        wait_until(self.canvas.window().isActiveWindow, 5)
        QTest.keyClick(self.canvas, key, modifier)
        self.settle()

    def type_into(self, field, text):
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def open(self, path, answers=()):
        self.press("Image", "Open image or section…", answers=[path, *answers])

    def click(self, *points, finish=False, answers=(), wait=True):
        self.answers += answers
        for point in points:
            self._send(QEvent.Type.MouseButtonPress, point, LEFT, LEFT)
            self._send(QEvent.Type.MouseButtonRelease, point, LEFT, NONE)
        if finish:
            self._send(QEvent.Type.MouseButtonPress, points[-1], RIGHT, RIGHT)
            self._send(QEvent.Type.MouseButtonRelease, points[-1], RIGHT, NONE)
        if wait:
            self.settle()

    def drag(self, *points, wait=True):
        self._send(QEvent.Type.MouseButtonPress, points[0], LEFT, LEFT)
        for point in points[1:]:
            self._send(QEvent.Type.MouseMove, point, NONE, LEFT)
        self._send(QEvent.Type.MouseButtonRelease, points[-1], LEFT, NONE)
        if wait:
            self.settle()

    def layer_titles(self):
        return sorted(layer.name() for layer in QgsProject.instance().mapLayers().values())

    def _send(self, kind, point, button, held):
        spot = self.canvas.getCoordinateTransform().transform(QgsPointXY(*point))
        position = QPointF(QPoint(round(spot.x()), round(spot.y())))
        QApplication.sendEvent(self.canvas.viewport(), QMouseEvent(kind, position, button, held, PLAIN))

    def _answer_dialog(self):
        dialog = QApplication.activeModalWidget()
        if dialog is None:
            return
        self.asked.append(dialog.text() if isinstance(dialog, QMessageBox) else dialog.windowTitle())
        answer = self.answers.pop(0) if self.answers else None
        if answer is None:
            dialog.reject()
        elif isinstance(dialog, QFileDialog):
            name = dialog.findChild(QLineEdit, "fileNameEdit")
            name.setText(str(answer))
            QTest.keyClick(name, Qt.Key.Key_Return)
        elif isinstance(dialog, QInputDialog):
            dialog.setIntValue(answer)
            dialog.accept()
        else:
            dialog.button(getattr(QMessageBox.StandardButton, answer)).click()
