"""Keeps rings and colours in step with the edits on screen, without saving them."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

from qgis.core import QgsFeature, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..engine.process import Engine, EngineError
from .edits import Edits, from_hex
from .styles import colour_vessels

SETTLE_MS = 50  # edits that come together are measured together


class LiveRings(QObject):
    outdated = pyqtSignal()
    measured = pyqtSignal(object)
    failed = pyqtSignal(object)

    def __init__(self, engine: Engine, path: str, edits: Edits, rings: QgsVectorLayer) -> None:
        super().__init__(edits)
        self._engine, self._path, self._edits, self.rings = engine, path, edits, rings
        self.colour_by = "outline"
        self.current = False  # whether the latest answer is about what is on screen
        self._asking = False
        self._colours: dict[str, Any] | None = None
        self._stopped = False
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._ask)
        edits.changed.connect(self.refresh)
        edits.layers["vessels"].afterCommitChanges.connect(self.reread)
        edits.layers["vessels"].dataChanged.connect(self.reread)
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

    def select(self, ring: int) -> None:
        self.rings.selectByExpression(f'"ring" = {ring:d}')

    def _ask(self) -> None:
        if not self._asking:
            self._asking, self._changed = True, False
            request = {"state": self.state(), "colour_by": self.colour_by}
            self._engine.call("refresh", request, self._answered, self._answered)

    def _answered(self, answer: dict[str, Any] | EngineError) -> None:
        self._asking = False
        if self._stopped:
            return
        if self._changed:
            self._timer.start()
            return
        self.current = True
        if isinstance(answer, EngineError):
            self._show([])
            self.failed.emit(answer)
            return
        self._show(answer["zones"])
        if answer["colours"] != self._colours:
            self._colours = answer["colours"]
            colour_vessels(self._edits.layers["vessels"], answer["colours"])
        self.measured.emit(answer)

    def _show(self, zones: list[dict[str, Any]]) -> None:
        features = []
        for zone in zones:
            feature = QgsFeature(self.rings.fields())
            feature.setAttributes([zone[name] for name in self.rings.fields().names()])
            outline = from_hex(zone["geometry"])
            outline.convertToMultiType()
            feature.setGeometry(outline)
            features.append(feature)
        self.rings.removeSelection()
        self.rings.dataProvider().truncate()
        self.rings.dataProvider().addFeatures(features)
        self.rings.triggerRepaint()
