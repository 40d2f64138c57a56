"""How the layers look in plain QGIS."""

import sqlite3
from html import escape

import numpy as np

from xylem_core.schema.tables import RING_COLUMNS, VESSEL_COLUMNS
from xylem_core.schema.vocabulary import COLOURS
from xylem_core.section.geopackage import Table, has_table

_RGB = {name: ",".join(map(str, colour)) for name, colour in COLOURS.items()}
_SHADES = ("even", "odd", "partial")
_FIELDS = {
    **dict.fromkeys(["f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column"], "TEXT"),
    **dict.fromkeys(["styleName", "styleQML", "styleSLD"], "TEXT"),
    "useAsDefault": "BOOLEAN",
    **dict.fromkeys(["description", "owner", "ui"], "TEXT"),
    "update_time": "DATETIME",
}


def _symbol(kind: str, name: int = 0, **options: object) -> str:
    values = "".join(
        f'<Option name="{key}" type="QString" value="{value}"/>' for key, value in options.items()
    )
    return (
        f'<symbol type="{kind}" name="{name}"><layer class="Simple{kind.title()}">'
        f'<Option type="Map">{values}</Option></layer></symbol>'
    )


def _fill(rgb: str, opacity: int, width: float, name: int = 0, **options: object) -> str:
    return _symbol(
        "fill", name, color=f"{rgb},{opacity}", outline_color=f"{rgb},255", outline_width=width, **options
    )


def _dot(rgb: str) -> str:
    return _symbol("marker", color=f"{rgb},255", outline_color="255,255,255,255", size=4)


def _single(symbol: str) -> str:
    return f'<renderer-v2 type="singleSymbol"><symbols>{symbol}</symbols></renderer-v2>'


def _classes(expression: str, symbols: dict[str, str]) -> str:
    categories = "".join(
        f'<category value="{label}" label="{label}" symbol="{number}" render="true"/>'
        for number, label in enumerate(symbols)
    )
    return (
        f'<renderer-v2 type="categorizedSymbol" attr="{escape(expression)}">'
        f"<categories>{categories}</categories>"
        f"<symbols>{''.join(symbols.values())}</symbols></renderer-v2>"
    )


_RENDERERS = {
    "vessels": _classes(
        """if("excluded", 'excluded', if(coalesce("origin", 'user') = 'user', 'corrected', 'found'))""",
        {
            "found": _fill(_RGB["vessels"], 40, 0.3),
            "corrected": _fill(_RGB["corrected"], 60, 0.3, 1),
            "excluded": _fill(_RGB["excluded"], 40, 0.2, 2),
        },
    ),
    "boundaries": _single(_symbol("line", line_color=_RGB["boundaries"], line_width=0.7)),
    "snapped_boundaries": _single(_symbol("line", line_color=_RGB["snapped"], line_width=0.25)),
    "exclusions": _single(_fill(_RGB["exclusions"], 255, 0.5, style="b_diagonal")),
    "pith": _single(_dot(_RGB["boundaries"])),
    "wood": _single(_fill(_RGB["wood"], 0, 0.6, style="no")),
    "reviewed": _single(_fill(_RGB["reviewed"], 0, 0.6, style="no", outline_style="dot")),
    "suggested_boundaries": _single(
        _symbol("line", line_color=_RGB["suggested"], line_width=0.7, line_style="dash")
    ),
    "suggested_exclusions": _single(_fill(_RGB["suggested"], 50, 0.5, outline_style="dash")),
    "suggested_pith": _single(_dot(_RGB["suggested"])),
    "rings": _classes(
        """if("complete", if("ring" % 2, 'odd', 'even'), 'partial')""",
        {name: _fill(_RGB[name], 38, 0, n, outline_style="no") for n, name in enumerate(_SHADES)},
    ),
}
# The expression shown, as plain text, and QGIS's number for its placement: 2 along a line, 4 horizontal.
_LABELS = {
    "boundaries": ('"year"', 2),
    "exclusions": ('"reason"', 4),
    "rings": ('coalesce("year", "ring")', 4),
}


def _qml(layer: str) -> str:
    labels = ""
    if layer in _LABELS:
        expression, placement = _LABELS[layer]
        labels = (
            f'<labeling type="simple"><settings><text-style fieldName="{escape(expression)}" '
            'isExpression="1" fontSize="11" textColor="0,0,0,255" textOpacity="1" allowHtml="0">'
            '<text-buffer bufferDraw="1" bufferSize="1" bufferColor="255,255,255,255" bufferOpacity="1"/>'
            "</text-style>"
            f'<placement placement="{placement}" placementFlags="10" priority="5"/>'
            '<rendering obstacle="0"/></settings></labeling>'
        )
    columns = {"vessels": VESSEL_COLUMNS, "rings": RING_COLUMNS}.get(layer, {})
    aliases = "".join(f'<alias field="{name}" name="{escape(c.title)}"/>' for name, c in columns.items())
    return (
        f'<!DOCTYPE qgis><qgis version="3.22.0" labelsEnabled="{int(bool(labels))}">'
        f"{_RENDERERS[layer]}{labels}<aliases>{aliases}</aliases></qgis>"
    )


def add_styles(db: sqlite3.Connection, layers: list[str]) -> None:
    """Store a default QGIS style for each of these standard layers."""
    if not has_table(db, "layer_styles"):
        Table.create(db, "layer_styles", _FIELDS, "QGIS styles", key="id")
    same = {"f_table_catalog": "", "f_table_schema": "", "f_geometry_column": "geom", "useAsDefault": True}
    rows = {name: np.full(len(layers), value) for name, value in (same | {"styleName": "Xylem"}).items()}
    styles = np.array([_qml(name) for name in layers], object)
    Table(db, "layer_styles").write(rows | {"f_table_name": np.array(layers), "styleQML": styles})
