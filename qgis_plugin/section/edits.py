"""Changes to the section's layers. They stay in QGIS's edit buffers, and on its undo stacks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import (
    NULL,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..errors import Refusal
from ..vocabulary import DRAWN


class Edits(QObject):
    changed = pyqtSignal()
    edited = pyqtSignal(QgsVectorLayer)
    warned = pyqtSignal(str)

    def __init__(self, layers: dict[str, QgsVectorLayer], parent: QObject) -> None:
        super().__init__(parent)
        self.layers = layers
        self.standard_fields: dict[str, list[str]] = {}  # by layer, from the engine; the rest are the user's
        # QGIS has an undo stack for each layer; this is their common order.
        self._history: list[dict[str, int]] = []
        for layer in layers.values():
            layer.setReadOnly(False)  # a project may have been saved while they were locked
            layer.undoStack().indexChanged.connect(self.changed)
            layer.editingStopped.connect(self.changed)

    @property
    def modified(self) -> bool:
        return any(layer.isModified() for layer in self.layers.values())

    @property
    def can_undo(self) -> bool:
        return any(layer.undoStack().canUndo() for layer in self.layers.values())

    def start(self, name: str) -> None:
        layer = self.layers[name]
        if layer.readOnly():
            raise Refusal("Xylem is writing the section file. Do that again in a moment.")
        if not layer.isEditable() and not layer.startEditing():
            raise Refusal("The section cannot be edited. Is its file or folder read-only?")

    @contextmanager
    def command(self, title: str, *names: str) -> Iterator[None]:
        """One step of undo on these layers. QGIS's own Undo then acts on the first."""
        for name in names:
            self.start(name)
        for name in names:
            self.layers[name].beginEditCommand(title)
        try:
            yield
        except Exception:
            for name in names:
                self.layers[name].destroyEditCommand()
            raise
        for name in names:
            self.layers[name].endEditCommand()
            self.layers[name].triggerRepaint()
        self._history.append(self._positions(names))
        self.edited.emit(self.layers[names[0]])

    def undo(self) -> None:
        """Take back the latest step, whichever layers it was on."""
        while self._history:
            step = self._history[-1]
            now = self._positions(tuple(step))
            later = [name for name in step if now[name] > step[name]]  # by QGIS's own tools
            if not later:
                self._history.pop()
            names = later or [name for name in step if now[name] == step[name]]
            for name in names:
                self.layers[name].undoStack().undo()
                self.layers[name].triggerRepaint()
            if names:
                return
        for layer in self.layers.values():
            if layer.undoStack().canUndo():
                layer.undoStack().undo()
                layer.triggerRepaint()
                return

    def add(self, name: str, geometry: QgsGeometry, /, **values: Any) -> None:
        """A feature for each part of the geometry, with those of the values that the layer has fields for."""
        layer = self.layers[name]
        for part in geometry.asGeometryCollection():
            if QgsWkbTypes.isMultiType(layer.wkbType()):
                part.convertToMultiType()
            feature = QgsFeature(layer.fields())
            feature.setGeometry(part)
            for field in (values.keys() & set(layer.fields().names())) - {"fid"}:
                feature[field] = values[field]
            if not layer.addFeature(feature):
                raise Refusal(f"QGIS refused to add this to “{layer.name()}”.")

    def set(self, name: str, fid: int, **values: Any) -> None:
        layer = self.layers[name]
        if not layer.getFeature(fid).isValid():  # saving gives new features their final ids
            raise Refusal("The section was saved in the meantime. Do that again.")
        for field, value in values.items():
            layer.changeAttributeValue(fid, layer.fields().indexOf(field), value)

    def clear(self, name: str) -> None:
        self.layers[name].deleteFeatures(self.layers[name].allFeatureIds())

    def commit(self) -> None:
        """Write all edits to the file and leave edit mode, which clears the undo stacks."""
        for layer in self.layers.values():
            if layer.isEditable() and not layer.commitChanges():
                reasons = " ".join(line.strip() for line in layer.commitErrors())
                raise Refusal(f"“{layer.name()}” was not saved; its edits are kept. {reasons}")
        self._history.clear()

    def discard(self) -> None:
        for layer in self.layers.values():
            layer.rollBack()
        self._history.clear()

    def lock(self, locked: bool) -> None:
        """Keep QGIS from editing while the engine writes to the file."""
        for layer in self.layers.values():
            layer.setReadOnly(locked)
            layer.reload()  # also closes idle connections to the file
            if not locked:
                layer.triggerRepaint()

    def features(self, name: str) -> list[QgsFeature]:
        return list(self.layers[name].getFeatures())

    def snapshot(self) -> dict[str, Any]:
        """The state on screen: the small layers whole, the vessels as changes to the file."""
        changed, deleted, ticked = {}, [], {}
        if buffer := self.layers["vessels"].editBuffer():
            added = {fid: f.geometry() for fid, f in buffer.addedFeatures().items()}
            changed = {**buffer.changedGeometries(), **added}
            deleted = list(buffer.deletedFeatureIds())
            field = self.layers["vessels"].fields().indexOf("excluded")
            ticked = {
                fid: bool(new[field]) for fid, new in buffer.changedAttributeValues().items() if field in new
            }
            ticked.update({fid: _is_ticked(f) for fid, f in buffer.addedFeatures().items()})
        return {
            "drawn": {name: self._records(name) for name in (*DRAWN, "wood")},
            "changed": [{"fid": fid, "geometry": to_hex(g)} for fid, g in changed.items()],
            "deleted": deleted,
            "ticked": list(ticked.items()),
        }

    def _records(self, name: str) -> list[dict[str, Any]]:
        return [
            {
                **{k: v for k, v in values_of(f).items() if isinstance(v, (int, float, str))},
                "fid": f.id(),
                "geometry": to_hex(f.geometry()),
            }
            for f in self.features(name)
        ]

    def _positions(self, names: tuple[str, ...]) -> dict[str, int]:
        return {name: self.layers[name].undoStack().index() for name in names}


def values_of(feature: QgsFeature) -> dict[str, Any]:
    """The feature's attributes that are not NULL."""
    pairs = zip(feature.fields().names(), feature.attributes())
    return {name: value for name, value in pairs if value is not None and value != NULL}


def _is_ticked(vessel: QgsFeature) -> bool:
    values = values_of(vessel)
    return bool(values.get("excluded")) and values.get("excluded_by") != "area"


def to_hex(geometry: QgsGeometry) -> str | None:
    return None if geometry.isNull() else bytes(geometry.asWkb()).hex()


def from_hex(wkb: str) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(bytes.fromhex(wkb))
    return geometry


def polygon_through(points: list[QgsPointXY]) -> QgsGeometry:
    """The area inside a sketch, without the small loop that an overshooting hand makes."""
    parts = QgsGeometry.fromPolygonXY([points]).makeValid().asGeometryCollection()
    largest = max(parts, key=QgsGeometry.area, default=QgsGeometry())
    if largest.area() <= 0:
        raise Refusal("That outline encloses nothing. Draw round the area.")
    return max(largest.asGeometryCollection(), key=QgsGeometry.area)
