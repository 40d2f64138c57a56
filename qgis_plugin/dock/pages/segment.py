"""Step 2: find the vessels."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QCheckBox, QDoubleSpinBox

from ...section.edits import from_hex
from ..page import Page
from ..workbench import Workbench


class SegmentPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._staging: TemporaryDirectory[str] | None = None
        self.heading("Find the vessels")
        self.row(
            self.button(
                "Preview this view", self._preview, "Quick, and changes nothing", "mActionShowAllLayers"
            ),
            self.button("Segment the image", self._segment, "Runs in the background", "mActionStart"),
        )
        self.text("You can draw rings while it runs. Segmenting again keeps your corrections.")
        self.heading("Options")
        self.tta = QCheckBox("Best accuracy (looks from eight sides; slower)", checked=True)
        self.column.addWidget(self.tta)
        self.min_area = QDoubleSpinBox(suffix=" µm²", maximum=1e6, decimals=0, specialValueText="no limit")
        self.row("Least vessel area", self.min_area)
        self.model = QgsFileWidget()
        self.model.setFilter("Xylem models (*.onnx)")
        self.model.lineEdit().setPlaceholderText("the default model")
        self.row("Model", self.model)

    def shut_down(self) -> None:
        self._remove_staging()

    def _remove_staging(self) -> None:
        if self._staging is not None:
            self._staging.cleanup()

    def _request(self, **parameters: Any) -> dict[str, Any]:
        options = {
            "tta": self.tta.isChecked(),
            "min_area": self.min_area.value() or None,
            "model": self.model.filePath() or None,
        }
        return {"path": self.bench.require_section().path, "options": options, **parameters}

    def _preview(self) -> None:
        def show(preview: dict[str, Any]) -> None:
            self.bench.require_section().show_preview([from_hex(wkb) for wkb in preview["vessels"]])
            self.bench.spotlight.show(from_hex(preview["window"]))
            self.bench.say(
                f"{len(preview['vessels']):,} vessels in the frame. If they look right, segment the image."
            )

        view = self.bench.canvas.extent()
        request = self._request(bounds=[view.xMinimum(), view.yMinimum(), view.xMaximum(), view.yMaximum()])
        self.bench.jobs.start("Previewing", "preview", request, self.bench.while_open(show))

    def _segment(self) -> None:
        """The vessels go to a file of their own first, so that the section stays editable meanwhile."""
        self.bench.jobs.require_idle()
        self._remove_staging()
        self._staging = TemporaryDirectory(prefix="xylem-")
        staged = {"staged": str(Path(self._staging.name) / "vessels.gpkg")}

        def store(_: None) -> None:
            self.bench.rewrite("Storing the vessels", "store_vessels", staged, self._stored)

        self.bench.jobs.start(
            "Segmenting", "stage_vessels", self._request(**staged), self.bench.while_open(store)
        )

    def _stored(self, count: int) -> None:
        self._remove_staging()
        section = self.bench.require_section()
        section.clear_preview()
        self.bench.spotlight.clear()
        then = "" if section.edits.features("boundaries") else " Next: the rings, in step 3."
        self.bench.say(f"Found {count:,} vessels.{then}")
