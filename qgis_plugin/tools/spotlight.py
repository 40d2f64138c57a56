"""Points out one thing on the map."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtGui import QColor


class Spotlight:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._band: QgsRubberBand | None = None

    def show(self, geometry: QgsGeometry) -> None:
        if self._band is None:
            self._band = QgsRubberBand(self._canvas)
            self._band.setStrokeColor(QColor("#00e5ff"))  # edged in black, it shows on any stain
            self._band.setSecondaryStrokeColor(QColor("black"))
            self._band.setFillColor(QColor(0, 0, 0, 0))
            self._band.setWidth(2)
        self._band.setToGeometry(geometry, None)

    def zoom_to(self, geometry: QgsGeometry, margin: float) -> None:
        """Show it with `margin` mm of its surroundings."""
        self.show(geometry)
        self._canvas.setExtent(geometry.boundingBox().buffered(margin))
        self._canvas.refresh()

    def clear(self) -> None:
        if self._band is not None:
            self._canvas.scene().removeItem(self._band)
            self._band = None
