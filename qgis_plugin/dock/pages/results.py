"""Step 5: the whole section's figures, the colours of the vessels, and how to measure."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QListWidget, QListWidgetItem

from ...errors import Refusal
from ...rounding import readable
from ..page import Page, choice
from ..workbench import Workbench

COLOURINGS = {
    "outline": "Nothing (outlines)",
    "size": "Size",
    "year": "Year",
    "group": "Group size",
    "confidence": "Confidence",
    "": "The layer's own style",
}


class ResultsPage(Page):
    def __init__(self, bench: Workbench, show_table: Callable[[], None]) -> None:
        super().__init__(bench)
        self.heading("Whole section")
        self.summary = self.text()
        self.row(self.button("Show the ring table and chart", show_table, icon="mActionOpenTable"))
        self.heading("Map")
        self.colour_by = choice(COLOURINGS)
        self.colour_by.currentIndexChanged.connect(self._recolour)
        self.row("Colour vessels by", self.colour_by)
        self.legend = QListWidget(minimumHeight=70)
        self.legend.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.column.addWidget(self.legend, 1)
        self.heading("Measuring")
        self.group_distance = QDoubleSpinBox(suffix=" µm", maximum=1000, decimals=1, keyboardTracking=False)
        self.group_distance.valueChanged.connect(lambda value: self._set_option("group_distance", value))
        self.row("Vessels form a group within", self.group_distance)
        bench.opened.connect(self._recolour)
        bench.measured.connect(self._measured)

    def _recolour(self) -> None:
        if self.bench.section is not None:
            self.bench.section.live.colour_by = self.colour_by.currentData()
            self.bench.section.live.refresh()

    def _set_option(self, name: str, value: Any) -> None:
        live = self.bench.require_section().live
        live.options[name] = value
        live.refresh()

    def _measured(self, answer: dict[str, Any] | Refusal) -> None:
        self.legend.clear()
        if isinstance(answer, Refusal):
            self.summary.clear()
            return
        self.summary.setText(
            "\n".join(f"{label}: {readable(value)} {unit}" for label, value, unit in answer["summary"])
        )
        for _, label, colour in answer["colours"]["classes"] if answer["colours"] else []:
            swatch = QPixmap(14, 14)
            swatch.fill(QColor(colour))
            self.legend.addItem(QListWidgetItem(QIcon(swatch), label))
        self.group_distance.blockSignals(True)
        self.group_distance.setValue(answer["options"]["group_distance"])
        self.group_distance.blockSignals(False)
