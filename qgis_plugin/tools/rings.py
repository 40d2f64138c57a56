"""Drawing what rings are made from. Each function is one step of undo."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsPointXY, QgsWkbTypes

from ..errors import Refusal
from ..section.edits import Edits, from_hex, polygon_through, values_of
from .replacing import replace

ERASABLE = ("pith", "boundaries", "exclusions", "reviewed")  # the smaller ones lie on top


def add_boundary(edits: Edits, line: QgsGeometry) -> None:
    with edits.command("Add boundary", "boundaries"):
        edits.add("boundaries", line)


def add_edge(edits: Edits, features: list[dict[str, Any]]) -> None:
    """The cambium or the pith's edge, with the fields by which it follows the wood outline."""
    with edits.command("Add boundary", "boundaries"):
        for fields in features:
            edits.add("boundaries", from_hex(fields.pop("geometry")), **fields)


def set_pith(edits: Edits, point: QgsGeometry) -> None:
    with edits.command("Set pith", "pith"):
        edits.clear("pith")
        edits.add("pith", point)


def add_area(edits: Edits, name: str, points: list[QgsPointXY], **values: str) -> None:
    """An exclusion or a reviewed area."""
    outline = polygon_through(points)
    with edits.command("Add area", name):
        edits.add(name, outline, **values)


def draw_wood(edits: Edits, points: list[QgsPointXY]) -> None:
    _set_wood(edits, polygon_through(points))


def add_wood(edits: Edits, points: list[QgsPointXY], frame: QgsGeometry) -> None:
    _set_wood(edits, _wood(edits, frame).combine(polygon_through(points)))


def remove_wood(edits: Edits, points: list[QgsPointXY], frame: QgsGeometry) -> None:
    _set_wood(edits, _wood(edits, frame).difference(polygon_through(points)))


def erase(edits: Edits, point: QgsPointXY, reach: float) -> None:
    for name in ERASABLE:
        if feature := _nearest(edits, name, point, reach):
            with edits.command("Erase", name):
                edits.layers[name].deleteFeature(feature.id())
            return
    raise Refusal("Click on a boundary, the pith, an exclusion or a reviewed area to erase it.")


def boundary_at(edits: Edits, point: QgsPointXY, reach: float) -> QgsFeature:
    boundary = _nearest(edits, "boundaries", point, reach)
    if boundary is None:
        raise Refusal("There is no boundary there. Click on the line itself.")
    return boundary


def set_years(edits: Edits, years: dict[int, dict[str, int | None]]) -> None:
    """Write `year` and `last_year` on boundaries, by feature id."""
    with edits.command("Date boundaries", "boundaries"):
        for fid, fields in years.items():
            edits.set("boundaries", fid, **fields)


def clear_years(edits: Edits) -> None:
    dated = [boundary.id() for boundary in edits.features("boundaries") if "year" in values_of(boundary)]
    if not dated:
        raise Refusal("No boundary has a date.")
    set_years(edits, {fid: {"year": None, "last_year": None} for fid in dated})


def set_missing(edits: Edits, boundary: QgsFeature, count: int) -> None:
    with edits.command("Mark missing rings", "boundaries"):
        edits.set("boundaries", boundary.id(), missing=count or None)


def _nearest(edits: Edits, name: str, point: QgsPointXY, reach: float) -> QgsFeature | None:
    click = QgsGeometry.fromPointXY(point)
    near = [f for f in edits.features(name) if 0 <= f.geometry().distance(click) <= reach]
    return min(near, key=lambda f: (f.geometry().distance(click), f.geometry().area()), default=None)


def _wood(edits: Edits, frame: QgsGeometry) -> QgsGeometry:
    parts = [feature.geometry().makeValid() for feature in edits.features("wood")]
    return QgsGeometry.unaryUnion(parts) if parts else frame


def _set_wood(edits: Edits, outline: QgsGeometry) -> None:
    if outline.area() <= 0:  # an empty layer would stand for the whole image
        raise Refusal("That would leave no wood. Draw a new outline instead.")
    outline.convertGeometryCollectionToSubclass(QgsWkbTypes.GeometryType.PolygonGeometry)
    old = edits.features("wood")
    new = [
        (part, [feature for feature in old if part.intersects(feature.geometry().makeValid())])
        for part in outline.asGeometryCollection()
    ]
    if not any(sources for _, sources in new):  # drawn anew in another place
        new = [(outline, old)]
    replace(edits, "Change wood outline", "wood", old, new)
