"""Rings and dates of the section on screen. Only `save` writes."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from pandas import DataFrame, isna

from xylem_core.anatomy.cells import CellTable
from xylem_core.anatomy.review import review_lists
from xylem_core.api.drawing import draw
from xylem_core.api.measure import measure
from xylem_core.engine.state import drawn_section, whole_section
from xylem_core.errors import DirectionError, InputError, RingError
from xylem_core.formats.legend import colour_classes
from xylem_core.progress import Progress
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.options import DrawingOptions, MeasureOptions
from xylem_core.schema.section import Section
from xylem_core.schema.tables import RING_COLUMNS, SUMMARY_COLUMNS
from xylem_core.section import update_section
from xylem_core.section.store import flush

_LEADING = ("width_um", "vessel_count", "density_mm2", "mean_area_um2", "dh_um", "ks", "flags")
_SUMMARY = ("vessel_count", "area_mm2", "density_mm2", "lumen_fraction", "mean_area_um2", "dh_um", "ks")
_NO_DIRECTION = "Which way did the tree grow? Choose “Pith” in step 3 and click on the pith, or on its side."
_cell_tables: dict[str, CellTable] = {}  # the latest only


def refresh(state: dict[str, Any], colour_by: str, options: dict[str, Any]) -> dict[str, Any]:
    """While the boundaries make no rings, `problem` says why, and the rest is about the whole section."""
    section = whole_section(state)
    key = json.dumps([state[part] for part in ("path", "revision", "changed", "deleted", "ticked")])
    if options:
        section = section.with_settings(measure=MeasureOptions(**options))
    cells = _cell_tables.get(key)
    try:
        measured, problem, place = measure(section, cells=cells), "", None
    except RingError as error:
        problem, place = _explain(error)
        measured = measure(replace(section, boundaries=section.boundaries.iloc[:0]), cells=cells)
    _cell_tables.clear()
    _cell_tables[key] = measured.cells
    return {
        "problem": problem,
        "place": place,
        "status": measured.statement,
        "columns": _columns(),
        "rings": [] if problem else _rows(measured),
        "zones": _zones(measured.rings),
        "snapped": measured.drawn.snapped_boundaries.geometry.to_wkb(hex=True).tolist(),
        "summary": _summary(measured),
        "options": asdict(measured.options),
        "colours": colour_classes(measured.vessels, colour_by) if colour_by else None,
        "review": review_lists(measured.vessels, section.reviewed),
    }


def save(path: str, options: dict[str, Any], progress: Progress) -> str:
    """Store the measurements of a saved section. Gives the reason if its boundaries make no rings yet."""
    if options:
        update_section(path, measure=MeasureOptions(**options))
    try:
        measure(path, progress=progress)
    except RingError as error:
        return _explain(error)[0]
    finally:
        flush(path)
    return ""


def last_year(state: dict[str, Any], year: int) -> list[tuple[int, dict[str, int | None]]]:
    """The fields `year` and `last_year` that this gives each boundary, by feature id."""
    section = drawn_section(state)
    dated = section.boundaries["year"].dropna().index
    with suppress(RingError):  # a year on the outermost boundary that is the only date is simply replaced
        redated = _years(section, DrawingOptions(last_year=year, redate=True))
        if dated.isin([fid for fid, fields in redated if fields["year"] is not None]).all():
            return redated
    return _years(section, DrawingOptions(last_year=year))


def _years(section: Section, options: DrawingOptions) -> list[tuple[int, dict[str, int | None]]]:
    boundaries = draw(section, options)[0].boundaries
    fields = boundaries.loc[boundaries.index.isin(section.boundaries.index), ["year", "last_year"]]
    return [
        (fid, {name: _plain(value) for name, value in row.items()})
        for fid, row in fields.to_dict("index").items()
    ]


def wood_edge(state: dict[str, Any], edge: str) -> list[dict[str, Any]]:
    """The features that make the cambium, or the pith's edge, a boundary."""
    section = drawn_section(state)
    drawn, _ = draw(section, DrawingOptions(cambium=edge == "cambium", pith_edge=edge == "pith"))
    added = drawn.boundaries[~drawn.boundaries.index.isin(section.boundaries.index)]
    if added.empty:
        raise InputError("That edge is a boundary already.")
    return added[["source", "fingerprint", "geometry"]].to_wkb(hex=True).to_dict("records")


def _explain(error: RingError) -> tuple[str, tuple[float, float] | None]:
    return (
        (_NO_DIRECTION, None)
        if isinstance(error, DirectionError) and not error.place
        else (str(error), error.place)
    )


def _columns() -> list[dict[str, Any]]:
    names = [name for name in dict.fromkeys([*_LEADING, *RING_COLUMNS]) if name not in ("ring", "year")]
    columns = [RING_COLUMNS[name] for name in names]
    return [c._asdict() | {"title": c.title, "numeric": c.dtype.endswith("64")} for c in columns]


def _label(ring: Any) -> str:
    return f"ring {ring.ring}" if isna(ring.year) else str(ring.year)


def _rows(measured: Measurement) -> list[dict[str, Any]]:
    """A row for each ring, or without boundaries one for the whole section."""
    rows = [ring._asdict() | {"label": _label(ring)} for ring in measured.rings.itertuples()]
    rows = rows or [{**measured.summary, "label": "all", "ring": 0}]
    return [{name: _plain(row.get(name)) for name in ("label", *RING_COLUMNS)} for row in rows]


def _plain(value: Any) -> Any:
    return None if isna(value) or value in (np.inf, -np.inf) else np.asarray(value).item()


def _zones(rings: DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "ring": int(ring.ring),
            "label": _label(ring) + ("" if ring.complete else " (partial)"),
            "shade": ("even", "odd")[ring.ring % 2] if ring.complete else "partial",
            "geometry": ring.geometry.wkb_hex,
        }
        for ring in rings.itertuples()
        if ring.geometry
    ]


def _summary(measured: Measurement) -> list[tuple[str, float | None, str]]:
    columns = [SUMMARY_COLUMNS[name] for name in _SUMMARY]
    return [(column.label, _plain(measured.summary[column.name]), column.unit) for column in columns]
