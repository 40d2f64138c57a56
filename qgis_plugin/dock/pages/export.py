"""Step 6: tables and the report."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices

from ...vocabulary import FORMATS
from .. import dialogs
from ..page import Page
from ..workbench import Workbench


class ExportPage(Page):
    HINT = "Exporting saves your work first."

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.heading("Export")
        for name, kind in FORMATS.items():
            self.row(self.button(f"{kind['title']}…", partial(self._export, name)))
            self.text(kind["contents"])
            self.column.addSpacing(12)
        self.heading("Report")
        self.row(self.button("Write the report…", self._report, icon="mIconReport"))
        self.text("One web page with the overlay, the series by year, flags and settings")
        self.column.addStretch()
        self._written = Path()
        self._show = self.row(
            self.button("Open what was written", self._open_written, icon="mActionFileOpen")
        )
        self._show.hide()

    def _proposed(self, suffix: str) -> Path:
        section = Path(self.bench.require_section().path)
        return section.with_name(section.stem + suffix)

    def _export(self, name: str) -> None:
        kind = FORMATS[name]
        if kind["suffixes"]:
            output = dialogs.save_as(self, kind["title"], self._proposed(kind["suffixes"][0]))
        else:
            output = dialogs.folder(self, f"Folder for the {kind['title']}", self._proposed("").parent)
        self._write("Exporting", "export", output, input=[self.bench.require_section().path], format=name)

    def _report(self) -> None:
        output = dialogs.save_as(self, "Report", self._proposed(".html"))
        self._write("Writing the report", "report", output, input=self.bench.require_section().path)

    def _write(self, title: str, method: str, output: str, **parameters: Any) -> None:
        if output:
            request = {"output": output, **parameters}
            self.bench.save(then=lambda: self.bench.jobs.start(title, method, request, self._done))

    def _done(self, result: dict[str, Any]) -> None:
        written = result["FILES"]
        self._written = Path(written[0]) if len(written) == 1 else Path(written[0]).parent
        self._show.show()
        self.bench.say("Wrote " + ", ".join(Path(path).name for path in written) + ".")

    def _open_written(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written)))
