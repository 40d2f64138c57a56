"""Part of step 4: the list of vessels that are most worth a look."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle
from qgis.PyQt.QtWidgets import QListWidget

from ...errors import Refusal
from ...tools import vessels
from ..page import Page, choice
from ..workbench import Workbench

ORDERS = {"doubtful": "Lowest confidence", "odd": "Oddest shape", "largest": "Largest"}
SURROUNDINGS = 2.5  # vessel widths on each side


class ReviewBox(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._lists: dict[str, list[dict[str, Any]]] = {}
        # Vessels are known by a point inside them, since saving changes their feature ids.
        self._seen: set[tuple[float, ...]] = set()
        self._current: tuple[float, ...] | None = None
        self.order = choice(ORDERS)
        self.order.currentIndexChanged.connect(self._fill)
        self.row("Show first", self.order)
        self.list = QListWidget(minimumHeight=70)
        self.list.currentRowChanged.connect(self._visit)
        self.column.addWidget(self.list, 1)
        self.row(
            self.button("Next", self._next, "Keep this one and go on", "mActionArrowRight", "N"),
            self.button("Remove", self._remove, "Delete this one and go on", "mActionDeleteSelected", "K"),
        )
        bench.measured.connect(self._measured)
        bench.opened.connect(self._opened)

    def _entries(self) -> list[dict[str, Any]]:
        return self._lists.get(self.order.currentData(), [])

    def _opened(self) -> None:
        self._seen, self._current, self._lists = set(), None, {}
        self._fill()

    def _measured(self, answer: dict[str, Any] | Refusal) -> None:
        self._lists = {} if isinstance(answer, Refusal) else answer["review"]
        self._fill()

    def _fill(self) -> None:
        scroll = self.list.verticalScrollBar().value()
        self.list.blockSignals(True)
        self.list.clear()
        for row, entry in enumerate(self._entries()):
            point = tuple(entry["point"])
            self.list.addItem(f"{row + 1}.  {entry['text']}{'   ✓' if point in self._seen else ''}")
            if point == self._current:
                self.list.setCurrentRow(row)
        self.list.blockSignals(False)
        self.list.verticalScrollBar().setValue(scroll)

    def _visit(self, row: int) -> None:
        entry = self._entries()[row]
        self._current = tuple(entry["point"])
        if self._current not in self._seen:
            self._seen.add(self._current)
            self.list.item(row).setText(f"{self.list.item(row).text()}   ✓")
        box = QgsRectangle(*entry["bounds"])
        width = max(box.width(), box.height())
        self.bench.spotlight.zoom_to(QgsGeometry.fromRect(box.buffered(width / 5)), SURROUNDINGS * width)

    def _next(self) -> None:
        unseen = [row for row, entry in enumerate(self._entries()) if tuple(entry["point"]) not in self._seen]
        if unseen:
            self.list.setCurrentRow(next((row for row in unseen if row > self.list.currentRow()), unseen[0]))
        else:
            self._current = None
            self.bench.spotlight.clear()
            self.bench.say("You have seen every vessel on this list.")

    def _remove(self) -> None:
        if self._current is None:
            raise Refusal("Choose a vessel from the list first, or press Next.")
        vessels.delete(self.bench.edits, [QgsPointXY(*self._current)])
        self._next()
