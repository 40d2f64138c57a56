"""Corrections to vessels. Each is one step of QGIS's undo."""

from __future__ import annotations

from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry, QgsPointXY

from ..errors import Refusal
from ..section.edits import Edits, polygon_through
from .replacing import replace

ARC_SEGMENTS = 6  # per quarter circle


def add(edits: Edits, outline: QgsGeometry) -> None:
    """Add a vessel. One that covers the middle of others replaces them: it was drawn anew."""
    covered = [v for v in _touching(edits, outline) if _same_vessel(v.geometry(), outline)]
    replace(edits, "Add vessel", "vessels", covered, [(outline, covered)])


def delete(edits: Edits, points: list[QgsPointXY]) -> None:
    """Delete the vessel under a click, or all that are centred inside a lasso."""
    if len(points) > 2:
        lasso = QgsGeometry.fromPolygonXY([points]).makeValid()
        found = [v for v in _touching(edits, lasso) if lasso.intersects(v.geometry().centroid())]
    else:
        found = at(edits, points[0])
    if not found:
        raise Refusal("There is no vessel there. Click inside one, or drag round several.")
    replace(edits, "Delete vessels", "vessels", found, [])


def split(edits: Edits, points: list[QgsPointXY]) -> None:
    old, new = [], []
    for vessel in _touching(edits, QgsGeometry.fromPolylineXY(points)):
        first = vessel.geometry()
        _, others, _ = first.splitGeometry(points, False)
        if others:
            old.append(vessel)
            new += [(piece, [vessel]) for piece in (first, *others)]
    if not old:
        raise Refusal("The stroke must start and end outside the vessel that it splits.")
    replace(edits, "Split vessel", "vessels", old, new)


def merge(edits: Edits, points: list[QgsPointXY]) -> None:
    """Join the vessels under a stroke, filling the false walls between them."""
    found = _touching(edits, QgsGeometry.fromPolylineXY(points))
    if len(found) < 2:
        raise Refusal("Drag from inside one vessel to inside the other.")
    pieces = QgsGeometry.unaryUnion([vessel.geometry() for vessel in found])
    radius = pieces.area() ** 0.5
    closed = pieces.buffer(radius, ARC_SEGMENTS).buffer(-radius, ARC_SEGMENTS).combine(pieces)
    if closed.constGet().partCount() > 1:
        raise Refusal("These vessels lie too far apart to be one.")
    replace(edits, "Merge vessels", "vessels", found, [(closed.removeInteriorRings(), found)])


def draw(edits: Edits, points: list[QgsPointXY]) -> None:
    add(edits, polygon_through(points))


def at(edits: Edits, point: QgsPointXY) -> list[QgsFeature]:
    return _touching(edits, QgsGeometry.fromPointXY(point))


def _same_vessel(old: QgsGeometry, new: QgsGeometry) -> bool:
    return bool(new.intersects(old.centroid()) or old.intersects(new.centroid()))


def _touching(edits: Edits, geometry: QgsGeometry) -> list[QgsFeature]:
    nearby = edits.layers["vessels"].getFeatures(QgsFeatureRequest(geometry.boundingBox()))
    return [vessel for vessel in nearby if geometry.intersects(vessel.geometry())]
