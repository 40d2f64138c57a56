"""Step 4: correct the vessels."""

from __future__ import annotations

from typing import Any, Callable

from qgis.core import QgsPointXY
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QDoubleSpinBox

from ...errors import Refusal
from ...section.edits import Edits, from_hex
from ...tools import rings, vessels
from ..page import Page
from ..workbench import Workbench
from .review import ReviewBox
from .teach import TeachBox


class CorrectPage(Page):
    HINT = "Press N to step through the list. The wheel zooms; hold the space bar and move to pan."

    def __init__(self, bench: Workbench, model: QgsFileWidget) -> None:
        super().__init__(bench)
        self._model = model  # of step 2
        self.heading("Correct vessels")
        self.row(
            self.tool(
                "Add",
                self._pick,
                "Click inside a vessel that was missed.",
                "mActionCapturePoint",
                "A",
                clicks=1,
            ),
            self.tool(
                "Delete",
                self._with_edits(vessels.delete),
                "Click on a false vessel, or drag round several.",
                "mActionDeleteSelected",
                "D",
                clicks=1,
                area=True,
            ),
        )
        self.row(
            self.tool(
                "Split",
                self._with_edits(vessels.split),
                "Drag right across a vessel, along the wall that was missed.",
                "mActionSplitFeatures",
                "C",
            ),
            self.tool(
                "Merge",
                self._with_edits(vessels.merge),
                "Drag from one piece of a vessel to the other.",
                "mActionMergeFeatures",
                "M",
                clicks=2,
            ),
        )
        self.hide_vessels = self.button(
            "Hide", self._toggle_vessels, "See the image alone", "mActionHideAllLayers", "H"
        )
        self.hide_vessels.setCheckable(True)
        self.row(
            self.tool(
                "Outline",
                self._with_edits(vessels.draw),
                "Drag round a lumen. It replaces any vessel that is there.",
                "mActionCapturePolygon",
                "V",
                area=True,
            ),
            self.hide_vessels,
        )
        self.heading("If it makes one mistake all over")
        self.teach = TeachBox(bench)
        self.keys.update(self.teach.keys)
        self.column.addWidget(self.teach)
        self.heading("Review the likeliest errors")
        self.review = ReviewBox(bench)
        self.keys.update(self.review.keys)
        self.column.addWidget(self.review, 1)
        self.heading("Train the model")
        self.minutes = QDoubleSpinBox(
            minimum=0.1,
            maximum=600,
            decimals=1,
            value=5,
            prefix="for ",
            suffix=" min",
            toolTip="How long to train",
        )
        self.row(
            self.tool(
                "Mark reviewed",
                lambda points: rings.add_area(bench.edits, "reviewed", points),
                "Drag round an area in which every vessel is now right. Xylem learns from such areas.",
                "",
                area=True,
            ),
            self.button("Fine-tune", self._fine_tune, "Train a copy of the model on the reviewed areas"),
            self.minutes,
        )
        self.scores = self.text()
        bench.opened.connect(self._opened)

    def _opened(self) -> None:
        self.hide_vessels.setChecked(False)
        self.scores.clear()

    def _with_edits(self, correct: Callable[[Edits, list[QgsPointXY]], None]) -> Callable[..., None]:
        return lambda points: correct(self.bench.edits, points)

    def _toggle_vessels(self) -> None:
        self.bench.require_section().show_vessels(not self.hide_vessels.isChecked())

    def _pick(self, points: list[QgsPointXY]) -> None:
        if vessels.at(self.bench.edits, points[0]):
            raise Refusal(
                "There is a vessel there already. If it is grey, it is excluded or outside the wood."
            )
        self.bench.ask("pick", lambda wkb: vessels.add(self.bench.edits, from_hex(wkb)), point=[*points[0]])

    def _fine_tune(self) -> None:
        if not self.bench.edits.features("reviewed"):
            raise Refusal("Correct every vessel in some area, and mark that area as reviewed first.")
        self.bench.jobs.require_idle()
        self.bench.edits.commit()
        request = {
            "input": [self.bench.require_section().path],
            "minutes": self.minutes.value(),
            "model": self._model.filePath() or None,
        }
        self.bench.jobs.start("Fine-tuning", "fine_tune", request, self._tuned)

    def _tuned(self, result: dict[str, Any]) -> None:
        self.scores.setText(result["COMPARISON"])
        if result["F1_AFTER"] >= result["F1_BEFORE"]:
            self._model.setFilePath(result["OUTPUT"])
            self.bench.say("The new model is chosen in step 2. Segment again; your corrections are kept.")
        else:
            self.bench.say("The new model is no better, so step 2 keeps the old one.", "hint")
