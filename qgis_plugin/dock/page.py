"""A page of the dock, and the few kinds of control that pages are made of."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from qgis.core import QgsApplication, QgsPointXY
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..tools.sketch import SketchTool
from .workbench import Workbench

REACH_PX = 8


def plain_label(text: str = "", wrap: bool = True) -> QLabel:
    """A label that never reads its text, which may hold the user's names, as HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    if wrap:
        label.setMinimumWidth(1)  # a long file name must not widen the dock
    return label


def choice(options: dict[Any, str]) -> QComboBox:
    box = QComboBox()
    for value, text in options.items():
        box.addItem(text, value)
    return box


class Page(QWidget):
    HINT = ""  # shown on arrival

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self.column = QVBoxLayout(self)
        self.column.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.tools: list[SketchTool] = []
        self.keys: dict[str, QPushButton] = {}

    def heading(self, text: str) -> None:
        label = plain_label(text)
        label.setStyleSheet("font-weight: bold; margin-top: 6px")
        label.setIndent(0)
        self.column.addWidget(label)

    def text(self, text: str = "") -> QLabel:
        label = plain_label(text)
        self.column.addWidget(label)
        return label

    def row(self, *parts: QWidget | str) -> QWidget:
        """Controls of equal width side by side; a string is a label for the one after it."""
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in parts:
            is_label = isinstance(part, str)
            layout.addWidget(plain_label(part, wrap=False) if is_label else part, 0 if is_label else 1)
        self.column.addWidget(row)
        return row

    def button(
        self, text: str, action: Callable[[], Any], tip: str = "", icon: str = "", key: str = ""
    ) -> QPushButton:
        button = QPushButton(f"{text}  ({key})" if key else text)
        button.setObjectName(text)
        button.setToolTip(tip)
        button.clicked.connect(lambda: self.bench.attempt(action))
        if icon:
            button.setIcon(QgsApplication.getThemeIcon(f"/{icon}.svg"))
            button.setText(f" {button.text()}")
        if key:
            self.keys[key] = button
        return button

    def tool(
        self,
        text: str,
        finished: Callable[[list[QgsPointXY]], Any],
        hint: str,
        icon: str,
        key: str = "",
        clicks: int | None = None,
        area: bool = False,
    ) -> QPushButton:
        """A button that hands the mouse to a map tool, and takes it back when pressed again."""
        canvas = self.bench.canvas

        def sketched(points: list[QgsPointXY]) -> None:
            self.bench.require_millimetres()
            self.bench.say(hint, "hint")
            finished(points)

        def toggle() -> None:
            if canvas.mapTool() is tool:
                self.put_tools_away()
            else:
                canvas.setMapTool(tool)
                self.bench.say(hint, "hint")

        tool = SketchTool(canvas, partial(self.bench.attempt, sketched), clicks, area)
        button = self.button(text, toggle, hint, icon, key)
        button.setCheckable(True)
        tool.setButton(button)
        self.tools.append(tool)
        return button

    def put_tools_away(self) -> None:
        if (tool := self.bench.canvas.mapTool()) in self.tools:
            self.bench.canvas.unsetMapTool(tool)
            self.bench.iface.actionPan().trigger()
            self.bench.say("", "hint")

    def shut_down(self) -> None:
        """The tools belong to the canvas, which outlives the plugin."""
        self.put_tools_away()
        while self.tools:
            sip.delete(self.tools.pop())

    def reach(self) -> float:
        """How far a click may miss a line, in mm."""
        return REACH_PX * self.bench.canvas.mapUnitsPerPixel()
