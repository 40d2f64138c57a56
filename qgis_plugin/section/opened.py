"""A section as the dock holds it: its layers, their edits and the live rings."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsLayerTreeGroup, QgsProject
from qgis.PyQt.QtCore import QObject

from ..engine.process import Engine
from . import layers, styles
from .edits import Edits
from .live import LiveRings

RING_FIELDS = "field=ring:integer&field=label:string&field=shade:string"
_PREVIEW = "Preview (not saved)"


class OpenSection(QObject):
    def __init__(self, path: str, group: QgsLayerTreeGroup, engine: Engine, parent: QObject) -> None:
        super().__init__(parent)
        self.path = path
        self.layers = layers.add_section(group, path)
        self.crs = self.layers["vessels"].crs()
        rings = layers.scratch_layer("Rings", RING_FIELDS, self.crs)
        styles.style_rings(rings)
        layers.add_to(group, rings)
        snapped = layers.scratch_layer("Boundaries as measured", "", self.crs, "MultiLineString")
        styles.style_snapped(snapped)
        layers.add_to(group, snapped, 0)
        self.edits = Edits(self.layers, self)
        self.live = LiveRings(engine, path, self.edits, rings, snapped)
        self.layer_ids = {layer.id() for layer in (rings, snapped, *self.layers.values())}
        self._preview_id = ""

    def show_preview(self, outlines: list[QgsGeometry]) -> None:
        self.clear_preview()
        preview = layers.scratch_layer(_PREVIEW, "", self.crs)
        layers.fill(preview, [(outline, []) for outline in outlines])
        styles.style_preview(preview)
        layers.add_to(QgsProject.instance().layerTreeRoot(), preview, 0)
        self._preview_id = preview.id()

    def clear_preview(self) -> None:
        QgsProject.instance().removeMapLayer(self._preview_id)

    def show_vessels(self, shown: bool) -> None:
        node = QgsProject.instance().layerTreeRoot().findLayer(self.layers["vessels"].id())
        node.setItemVisibilityChecked(shown)

    def unlock(self) -> None:
        """The engine has finished writing the file."""
        self.edits.lock(False)
        self.live.reread()

    def release(self) -> None:
        """Leave the layers to QGIS, with any unsaved edits."""
        self.live.stop()
        layers.let_go(self.layers)
        self.deleteLater()

    def request(self, **parameters: Any) -> dict[str, Any]:
        """Parameters for a method that works on the section as it is on screen."""
        return {"state": self.live.state(), **parameters}
