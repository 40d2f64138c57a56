"""Step 1: open an image or a section, and give the scale."""

from __future__ import annotations

import math
from pathlib import Path

from qgis.core import QgsPointXY
from qgis.PyQt.QtWidgets import QLineEdit

from ...errors import Refusal
from .. import dialogs
from ..page import Page
from ..workbench import Workbench

SHORTEST_BAR_PX = 10


class ImagePage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.heading("Image")
        self.row(self.button("Open image or section…", self._open, icon="mActionFileOpen"))
        self.description = self.text()
        self.heading("Scale")
        self.pixel_size = QLineEdit(placeholderText="e.g. 0.88")
        self.pixel_size.returnPressed.connect(lambda: bench.attempt(self._typed))
        hint = "Click on one end of the scale bar, then on the other. Zoom in with the wheel to be exact."
        self._scale = [
            self.row("One pixel is", self.pixel_size, "µm", self.button("Set", self._typed)),
            self.row(self.tool("Draw along a scale bar", self._measured, hint, "mActionMeasure", clicks=2)),
        ]
        self.text("You can change the scale at any time. All that you have drawn is kept.")
        bench.opened.connect(self._show)
        self._show()

    def _show(self) -> None:
        image = self.bench.image
        for row in self._scale:
            row.setEnabled(image is not None)
        size = image and image["pixel_size"]
        self.pixel_size.setText(f"{size:.6g}" if size else "")
        if image is None:
            self.description.setText("A TIFF, JPEG or PNG of a cross-section, or a section that you saved.")
            return
        lines = [Path(image["image"]).name, f"{image['width']:,} × {image['height']:,} pixels"]
        if image["section"]:
            lines[-1] += f", {image['width'] * size / 1000:.3g} × {image['height'] * size / 1000:.3g} mm"
            lines.append(f"Your work goes into {Path(image['section']).name}.")
            self.bench.say("" if image["segmented"] else "Next: find the vessels, in step 2.", "hint")
        elif size:
            self.bench.say("This pixel size is the image's own calibration. Press Set to use it.", "hint")
        else:
            self.bench.say("Type the pixel size, or draw along a scale bar in the image.", "hint")
            self.pixel_size.setFocus()
        self.description.setText("\n".join(lines))

    def _open(self) -> None:
        if path := dialogs.image_or_section(self):
            self.bench.open(path)

    def _typed(self) -> None:
        text = self.pixel_size.text().strip()
        try:
            size = float(text.replace(",", "."))
        except ValueError:
            size = math.nan
        if not 0 < size < math.inf:
            raise Refusal(f"“{text}” is no pixel size. Type a number of micrometres, such as 0.88.")
        image = self.bench.require_image()
        unchanged = image["pixel_size"] and text == f"{image['pixel_size']:.6g}"
        if not (unchanged and image["section"]):
            self.bench.calibrate(image["pixel_size"] if unchanged else size)

    def _measured(self, points: list[QgsPointXY]) -> None:
        image = self.bench.require_image()
        pixels = points[0].distance(points[-1]) * image["width"] / image["bounds"][2]
        if pixels < SHORTEST_BAR_PX:
            raise Refusal("That line is too short to give a scale. Click on each end of the bar.")
        question = f"The line is {pixels:.1f} pixels long.\nHow long is the scale bar, in µm?"
        length = dialogs.whole_number(self, question, 100, 1, 1_000_000)
        self.put_tools_away()
        self.bench.calibrate(length / pixels)
