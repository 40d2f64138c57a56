"""Part of step 4: answer for a few cells, and let Xylem judge the rest by them."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtGui import QHideEvent

from ...errors import Refusal
from ...section.edits import from_hex
from ..page import Page
from ..workbench import Workbench

SURROUNDINGS = 4  # cell widths on each side


class TeachBox(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._question: str | None = None  # the outline that is asked about
        self._starting = self.row(
            self.button(
                "Teach",
                lambda: self._step("learn"),
                "Answer for a few cells; the rest follow",
                "mActionStart",
                "T",
            ),
            self.button("Forget", lambda: self._step("forget"), "Put back what the model found"),
        )
        self._asking = [
            self.text("Is the highlighted cell a vessel?"),
            self.row(
                self.button("Yes", lambda: self._answer("vessel"), icon="mIconSuccess", key="Y"),
                self.button("No", lambda: self._answer("other"), icon="mTaskCancel", key="O"),
            ),
            self.row(
                self.button("Take back", lambda: self._step("take_back"), "Undo the last answer"),
                self.button("Done", self._stop, "The lesson stays"),
            ),
        ]
        bench.opened.connect(self._stop)
        self._stop()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()

    def _answer(self, verdict: str) -> None:
        if self._question is None:
            raise Refusal("Press “Teach” first.")
        self._step(verdict, outline=self._question)

    def _step(self, step: str, **parameters: Any) -> None:
        self.bench.rewrite("Teaching", "lesson", {"step": step, **parameters}, self._taught)

    def _taught(self, reply: dict[str, Any]) -> None:
        self._show(reply["question"] if self.isVisible() else None)
        self.bench.say(f"{reply['taught']}. Answers so far: {reply['answers']}.")

    def _stop(self) -> None:
        self._show(None)

    def _show(self, question: str | None) -> None:
        if question:
            box = from_hex(question).boundingBox()
            self.bench.spotlight.zoom_to(from_hex(question), SURROUNDINGS * max(box.width(), box.height()))
        elif self._question:
            self.bench.spotlight.clear()
        self._question = question
        self._starting.setVisible(not question)
        for widget in self._asking:
            widget.setVisible(bool(question))
