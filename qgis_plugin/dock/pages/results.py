"""Step 5: the whole section's figures, the colours of the vessels, and how to measure."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt.QtCore import QSignalBlocker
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
    HINT = "Click a row of the table, or a point of the chart, to see that ring on the map."

    def __init__(self, bench: Workbench, show_table: Callable[[], None]) -> None:
        super().__init__(bench)
        self.heading("Whole section")
        self.summary = self.text()
        self.row(self.button("Show the ring table and chart", show_table, icon="mActionOpenTable"))
        self.heading("Map")
        self.colour_by = choice(COLOURINGS)
        self.colour_by.currentIndexChanged.connect(self._recolour)
        self.row("Colour vessels by", self.colour_by)
        self.legend = QListWidget()
        self.legend.setFixedHeight(8 * self.fontMetrics().height())
        self.legend.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.column.addWidget(self.legend)
        self.heading("Measuring")
        self._options: dict[str, Any] = {}
        self.group_distance = QDoubleSpinBox(suffix=" µm", maximum=200, decimals=1, keyboardTracking=False)
        self.group_distance.valueChanged.connect(lambda value: self._set_options(group_distance=value))
        self.row("Vessels form a group within", self.group_distance)
        unused = {"specialValueText": "not used", "decimals": 0, "keyboardTracking": False}
        self.early_area = QDoubleSpinBox(suffix=" µm²", maximum=1e6, singleStep=500, **unused)
        self.early_area.valueChanged.connect(lambda value: self._set_earlywood(area=value))
        self.row("Earlywood vessels exceed", self.early_area)
        self.early_position = QDoubleSpinBox(suffix=" % of the ring", maximum=99, singleStep=5, **unused)
        self.early_position.valueChanged.connect(lambda value: self._set_earlywood(position=value / 100))
        self.row("or lie in the first", self.early_position)
        self.column.addStretch()
        bench.opened.connect(self._recolour)
        bench.measured.connect(self._measured)

    def _recolour(self) -> None:
        if self.bench.section is not None:
            self.bench.section.live.colour_by = self.colour_by.currentData()
            self.bench.section.live.refresh()

    def _set_earlywood(self, area: float = 0, position: float = 0) -> None:
        self._set_options(earlywood_area=area or None, earlywood_position=position or None)

    def _set_options(self, **options: Any) -> None:
        live = self.bench.require_section().live
        live.options = {**(live.options or self._options), **options}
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
        self._options = options = answer["options"]
        for box, value in (
            (self.group_distance, options["group_distance"]),
            (self.early_area, options["earlywood_area"] or 0),
            (self.early_position, 100 * (options["earlywood_position"] or 0)),
        ):
            with QSignalBlocker(box):
                box.setValue(value)
