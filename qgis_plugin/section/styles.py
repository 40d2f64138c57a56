"""How live results look. The section file brings the styles of the drawn layers."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsPalLayerSettings,
    QgsRendererCategory,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..vocabulary import COLOURS


def _fill(colour: str, opacity: int, outline: float) -> QgsFillSymbol:
    red, green, blue, _ = QColor(colour).getRgb()
    return QgsFillSymbol.createSimple(
        {
            "color": f"{red},{green},{blue},{opacity}",
            "outline_color": QColor(colour).darker(130).name(),
            "outline_width": str(outline),
            "outline_style": "solid" if outline else "no",
        }
    )


def style_preview(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_fill(COLOURS["unmeasured"], 70, 0.35)))


def style_snapped(layer: QgsVectorLayer) -> None:
    """A thin line within the drawn one, which shows alone where snapping has changed that."""
    symbol = QgsLineSymbol.createSimple({"line_color": COLOURS["snapped"], "line_width": "0.25"})
    edge = QgsSimpleLineSymbolLayer(QColor("black"), 0.5)  # so that it shows on any stain
    symbol.insertSymbolLayer(0, edge)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def style_rings(layer: QgsVectorLayer) -> None:
    shades = {shade: COLOURS[shade] for shade in ("even", "odd", "partial")}
    categories = [QgsRendererCategory(s, _fill(c, 30, 0), f"{s} rings") for s, c in shades.items()]
    layer.setRenderer(QgsCategorizedSymbolRenderer("shade", categories))

    text = QgsTextFormat()
    text.setSize(12)
    text.setColor(QColor("black"))
    text.buffer().setEnabled(True)
    text.buffer().setSize(1.3)
    labels = QgsPalLayerSettings()
    labels.fieldName = "label"
    labels.placement = QgsPalLayerSettings.Placement.Horizontal  # stays in view when zoomed in
    labels.wrapChar = " "
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


def colour_vessels(layer: QgsVectorLayer, colours: dict[str, Any] | None) -> None:
    """Colour by the engine's classes, which cover unsaved edits as no attribute can.

    `codes` has one character for each feature id from `first_fid` on. None restores the file's style.
    """
    if colours is None:
        layer.loadDefaultStyle()
    else:
        categories = [
            QgsRendererCategory(code, _fill(colour, colours["opacity"], 0.3), label)
            for code, label, colour in colours["classes"]
        ]
        categories.append(QgsRendererCategory("", _fill(COLOURS["unmeasured"], 70, 0.3), "not yet measured"))
        codes, first = QgsExpression.quotedString(colours["codes"]), colours["first_fid"]
        lookup = f"if($id < {first:d}, '', substr({codes}, $id - {first - 1:d}, 1))"
        layer.setRenderer(QgsCategorizedSymbolRenderer(lookup, categories))
    layer.triggerRepaint()
