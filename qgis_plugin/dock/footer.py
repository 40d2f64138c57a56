"""The foot of the dock: what to do or what went wrong, the running job, Undo and Save."""

from __future__ import annotations

from typing import Callable

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QProgressBar

from .page import Page
from .workbench import Workbench

# Translucent, so that they suit light and dark themes.
_TONES = {"hint": "0, 119, 255", "done": "20, 160, 70", "problem": "214, 45, 32", "warning": "255, 176, 0"}


def _banner(tone: str) -> str:
    colour = _TONES[tone]
    return f"background: rgba({colour}, 35); border-left: 3px solid rgb({colour}); padding: 5px"


class Footer(Page):
    def __init__(self, bench: Workbench, show_setup: Callable[[], None]) -> None:
        super().__init__(bench)
        self.warning, self.message = self.text(), self.text()
        self.tone = "hint"
        self.warning.setStyleSheet(_banner("warning"))
        for label in (self.warning, self.message):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.hide()
        self.bar = QProgressBar(maximum=100)
        self._job = self.row(self.bar, self.button("Cancel", bench.jobs.engine.cancel))
        self._job.layout().setStretch(1, 0)
        self._undo = self.button("Undo", lambda: bench.edits.undo(), "Ctrl+Z works too", "mActionUndo")
        self._save = self.button(
            "Save", bench.save, "Write your edits to the section file", "mActionFileSave"
        )
        self.actions_row = self.row(self._undo, self._save, self.button("Set-up…", show_setup))
        bench.said.connect(self._say)
        bench.opening.connect(lambda: self.start_afresh(""))
        bench.jobs.changed.connect(self._job_changed)
        bench.jobs.engine.progressed.connect(self._progressed)
        bench.jobs.engine.warned.connect(self._warn)
        for signal in (bench.opened, bench.outdated):
            signal.connect(self._enable)
        self._job_changed()
        self._enable()

    def _say(self, text: str, tone: str) -> None:
        self.tone = tone
        self.message.setText(text)
        self.message.setStyleSheet(_banner(tone))
        self.message.setVisible(bool(text))

    def _warn(self, text: str) -> None:
        if text not in self.warning.text():
            self.warning.setText(f"{self.warning.text()}\n{text}".strip())
        self.warning.show()

    def start_afresh(self, hint: str) -> None:
        self.warning.clear()
        self.warning.hide()
        self._say(hint, "hint")

    def _job_changed(self) -> None:
        title = self.bench.jobs.running
        self._job.setVisible(bool(title))
        self._progressed(title, 0)
        if title and self.tone == "problem":
            self._say("", "hint")

    def _progressed(self, stage: str, fraction: float) -> None:
        self.bar.setFormat(f"{stage}… %p%" if fraction else f"{stage}…")
        self.bar.setValue(round(100 * fraction))

    def _enable(self) -> None:
        section = self.bench.section
        unsaved = section is not None and section.edits.can_undo
        self._undo.setEnabled(unsaved)
        self._save.setEnabled(section is not None)
        self._save.setText(" Save *" if unsaved else " Save")
