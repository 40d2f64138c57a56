"""Part of step 3: ask for boundaries and damaged areas, and decide on them."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtGui import QHideEvent, QShowEvent

from ...section.edits import values_of
from ...tools import suggestions
from ..page import Page
from ..workbench import Workbench

KINDS = {
    "boundaries": "boundary",
    "pith": "pith marker, which sets the order of the years",
    "exclusions": "exclusion ({})",
}


class SuggestionsBox(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._pending: list[suggestions.Suggestion] = []
        tip = "Nothing counts until you accept it"
        self._start = self.row(
            self.button("Suggest boundaries and damage", self._suggest, tip, "mActionStart")
        )
        self.question = self.text()
        self._deciding = [
            self.question,
            self.row(
                self.button("Accept", lambda: self._decide(1, True), icon="mIconSuccess"),
                self.button("Reject", lambda: self._decide(1, False), icon="mTaskCancel"),
            ),
            self.row(
                self.button("Accept all", lambda: self._decide(None, True)),
                self.button("Reject all", lambda: self._decide(None, False)),
            ),
        ]
        bench.outdated.connect(self._show)
        bench.opened.connect(self._show)
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._pending:
            self.bench.spotlight.clear()

    def _show(self) -> None:
        if self._pending and self.isVisible():
            self.bench.spotlight.clear()
        self._pending = suggestions.pending(self.bench.edits) if self.bench.section else []
        self._start.setVisible(not self._pending)
        for widget in self._deciding:
            widget.setVisible(bool(self._pending))
        if self._pending:
            layer, feature = self._pending[0]
            values = values_of(feature)
            kind = KINDS[suggestions.ACCEPTED_AS.get(layer, layer)].format(values.get("reason", "damage"))
            known = f"Confidence {values['confidence']:.0%}" if "confidence" in values else "Accepted unseen"
            self.question.setText(f"Keep the highlighted {kind}?\n{known}; {len(self._pending)} to decide.")
            if self.isVisible():
                self.bench.spotlight.show(feature.geometry())

    def _suggest(self) -> None:
        request = self.bench.require_section().request()
        self.bench.jobs.start("Suggesting", "propose", request, self.bench.while_open(self._suggested))

    def _suggested(self, proposed: dict[str, Any]) -> None:
        suggestions.replace(self.bench.edits, proposed)
        found = [len(proposed[f"suggested_{name}"]) for name in ("boundaries", "exclusions")]
        self.bench.say("Boundaries suggested: {}. Damaged areas: {}.".format(*found))
        self._bring_into_view()

    def _decide(self, count: int | None, accept: bool) -> None:
        suggestions.decide(self.bench.edits, self._pending[:count], accept)
        self._bring_into_view()

    def _bring_into_view(self) -> None:
        """A pith may lie far off the image, so the view widens for it and narrows again."""
        view, whole = self.bench.canvas.extent(), self.bench.frame.boundingBox()
        box = self._pending[0].feature.geometry().boundingBox() if self._pending else view
        if self._pending:
            whole.combineExtentWith(box)
        if not view.contains(box) or view.contains(whole):
            self.bench.canvas.setExtent(whole.scaled(1.05))
            self.bench.canvas.refresh()
