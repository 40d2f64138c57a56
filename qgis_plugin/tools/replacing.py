"""Replaces features by new outlines, which take over what the user wrote on the old ones."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsFeature, QgsField, QgsFields, QgsGeometry

from ..section.edits import Edits, values_of

JOINER = "; "
_EXCLUSION = ("excluded", "excluded_by")
_STORED = (QgsFields.FieldOrigin.OriginProvider, QgsFields.FieldOrigin.OriginEdit)  # not virtual or joined

Successor = tuple[QgsGeometry, list[QgsFeature]]  # an outline, and the features whose values it takes


def replace(edits: Edits, title: str, name: str, old: list[QgsFeature], new: list[Successor]) -> None:
    """One step of undo on this layer. The user is told of values that had to give way."""
    fields = _own_fields(edits, name)
    notes: list[str] = []
    with edits.command(title, name):
        edits.layers[name].deleteFeatures([feature.id() for feature in old])
        for outline, sources in new:
            largest_first = sorted(sources, key=lambda feature: -feature.geometry().area())
            rows = [values_of(feature) for feature in largest_first]
            values = {**_own_values(fields, rows, notes), **_exclusion(rows, notes)}
            edits.add(name, outline, origin="user", **values)
    if notes:
        edits.warned.emit(" ".join(dict.fromkeys(notes)))


def _own_fields(edits: Edits, name: str) -> list[QgsField]:
    layer, standard = edits.layers[name], {*edits.standard_fields[name], *_EXCLUSION}
    return [
        field
        for index, field in enumerate(layer.fields())
        if field.name().lower() not in standard
        and layer.fields().fieldOrigin(index) in _STORED
        and index not in layer.primaryKeyAttributes()
    ]


def _own_values(fields: list[QgsField], rows: list[dict[str, Any]], notes: list[str]) -> dict[str, Any]:
    """Texts are joined if their field can hold that. Otherwise the first row with a value wins."""
    kept = {}
    for field in fields:
        name = field.name()
        values = [row[name] for row in rows if row.get(name, "") != ""]
        if not values:
            continue
        kept[name] = values[0]
        if all(value == values[0] for value in values):
            continue
        if (joined := _joined(values, field.length())) is not None:
            kept[name] = joined
        else:
            notes.append(f"The values of “{name}” differed; that of the largest piece was kept.")
    return kept


def _joined(values: list[Any], limit: int) -> str | None:
    if not all(isinstance(value, str) for value in values):
        return None
    text = JOINER.join(dict.fromkeys(part for value in values for part in value.split(JOINER)))
    return None if 0 < limit < len(text) else text


def _exclusion(rows: list[dict[str, Any]], notes: list[str]) -> dict[str, Any]:
    """The tick and its reason belong together, so both come from one row."""
    ticked = [row for row in rows if row.get("excluded")]
    if 0 < len(ticked) < len(rows):
        notes.append("One piece was excluded, so the new vessel is marked as excluded too.")
    source = next(iter(ticked or rows), {})
    return {name: source[name] for name in _EXCLUSION if name in source}
