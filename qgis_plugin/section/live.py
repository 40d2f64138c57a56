"""Keeps rings and colours in step with the edits on screen, without saving them."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..engine.process import Engine
from ..errors import Refusal
from .edits import Edits, from_hex
from .layers import fill
from .styles import colour_vessels

SETTLE_MS = 50  # edits that come together are measured together


class LiveRings(QObject):
    outdated = pyqtSignal()
    measured = pyqtSignal(object)  # the engine's answer, or a Refusal

    def __init__(
        self, engine: Engine, path: str, edits: Edits, rings: QgsVectorLayer, snapped: QgsVectorLayer
    ) -> None:
        super().__init__(edits)
        self._engine, self._path, self._edits, self.rings = engine, path, edits, rings
        self.snapped = snapped
        self.colour_by = "outline"  # empty: the layer's own style
        self.options: dict[str, Any] = {}  # of measuring; the file's if empty
        self.current = False  # whether the latest answer is about what is on screen
        self._asking = self._stopped = False
        self._colours: dict[str, Any] | None = None
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._ask)
        edits.changed.connect(self.refresh)
        edits.layers["vessels"].afterCommitChanges.connect(self.reread)
        self.reread()

    def state(self) -> dict[str, Any]:
        """What the engine needs to rebuild the section as it is on screen."""
        return {"path": self._path, "revision": self._revision, **self._edits.snapshot()}

    def reread(self) -> None:
        """The file's vessels have changed, so the engine's copy of them must go."""
        self._revision = uuid4().hex
        self.refresh()

    def refresh(self) -> None:
        if not self._stopped:
            self.current, self._changed = False, True
            self._timer.start()
            self.outdated.emit()

    def stop(self) -> None:
        self._stopped = True
        self._timer.stop()
        self._colour(None)

    def select(self, ring: int) -> None:
        self.rings.selectByExpression(f'"ring" = {ring:d}')

    def show_labels(self, shown: bool) -> None:
        if shown != self.rings.labelsEnabled():
            self.rings.setLabelsEnabled(shown)
            self.rings.triggerRepaint()

    def _ask(self) -> None:
        # While the engine writes the file there is nothing to read; unlocking asks again.
        if not self._asking and not self._edits.layers["vessels"].readOnly():
            self._asking, self._changed = True, False
            request = {"state": self.state(), "colour_by": self.colour_by, "options": self.options}
            self._engine.call("refresh", request, self._answered)

    def _answered(self, answer: dict[str, Any] | Refusal) -> None:
        self._asking = False
        if self._stopped:
            return
        if self._changed:
            self._timer.start()
            return
        self.current = True
        shown: dict[str, Any] = {} if isinstance(answer, Refusal) else answer
        zones, colours = shown.get("zones", []), shown.get("colours")
        fill(self.snapped, [(from_hex(line), []) for line in shown.get("snapped", [])])
        names = self.rings.fields().names()
        fill(self.rings, [(from_hex(zone["geometry"]), [zone[name] for name in names]) for zone in zones])
        self._colour(colours)
        self.measured.emit(answer)

    def _colour(self, colours: dict[str, Any] | None) -> None:
        if colours != self._colours:
            self._colours = colours
            colour_vessels(self._edits.layers["vessels"], colours)
