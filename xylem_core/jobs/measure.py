"""From vessels, boundaries and exclusions to the statistics of each ring."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeAlias

import geopandas
import numpy as np
import pandas as pd
import shapely

from xylem_core.columns import VESSEL_COLUMNS
from xylem_core.errors import InputError
from xylem_core.formats.drawings import Drawing, added, fingerprints, read_drawing
from xylem_core.imaging.coordinates import SLIDE_CRS
from xylem_core.progress import Progress, silent
from xylem_core.rings.direction import pith_layer
from xylem_core.rings.measurement import Measurement
from xylem_core.rings.options import MeasureOptions
from xylem_core.rings.rims import rim_lines
from xylem_core.rings.strokes import fault, whole_number
from xylem_core.rings.zones import Layout, lay_out
from xylem_core.section import Section, check_writable, iter_vessels, read_section, update_section
from xylem_core.vessels.inventory import Inventory

__all__ = [
    "Inventory",
    "MeasureOptions",
    "Measurement",
    "Source",
    "as_section",
    "changed_layers",
    "measure",
    "measured",
    "outline_chunks",
    "prepare",
]

_log = logging.getLogger(__name__)

Source: TypeAlias = str | Path | Section | geopandas.GeoDataFrame | Measurement
PithOption: TypeAlias = str | tuple[float, float] | shapely.Point


def measure(
    source: Source,
    *,
    boundaries: Drawing | None = None,
    exclusions: Drawing | None = None,
    pith: PithOption | None = None,
    last_year: int | None = None,
    redate: bool = False,
    cambium: bool = False,
    pith_edge: bool = False,
    group_distance: float | None = None,
    sectors: int | None = None,
    earlywood_area: float | None = None,
    earlywood_position: float | None = None,
    save: bool = True,
    inventory: Inventory | None = None,
    progress: Progress | None = None,
) -> Measurement:
    """Measure a section file, a `Section`, or the vessels that `segment` gave.

    A file gets the results and any new boundaries, unless `save` is false; nothing else is changed.
    `prepare` explains the options up to `pith_edge`, and `MeasureOptions` the next four, which default
    to those of the last measurement. `inventory` is an earlier measurement's, if no vessel has changed.
    """
    progress = progress or silent
    path = source if isinstance(source, str | Path) and save else None
    progress("Reading", 0)
    before = as_section(source)
    if path:
        check_writable(path, overwrite=True)
    options = MeasureOptions.of(
        before.info.settings,
        group_distance=group_distance,
        sectors=sectors,
        earlywood_area=earlywood_area,
        earlywood_position=earlywood_position,
    )
    progress("Measuring", 0)
    section = prepare(
        before,
        boundaries=boundaries,
        exclusions=exclusions,
        pith=pith,
        redate=redate,
        cambium=cambium,
        pith_edge=pith_edge,
    )
    section, layout = _dated(_with_settings(section, measure=asdict(options)), last_year)
    fields: list[pd.DataFrame] = []
    chunks = outline_chunks(source, fields, progress)
    if inventory is None or inventory.group_distance != options.group_distance:
        inventory = Inventory.of(chunks, options.group_distance)
    elif sum(map(len, chunks)) != len(inventory.outlines):
        raise InputError("The inventory is of other vessels. Measure without it.")
    progress("Measuring", 0.6)
    measurement = Measurement(section, pd.concat(fields), inventory, layout, options)
    if path:
        progress("Saving", 0)
        _save(path, before, measurement)
    return measurement


def measured(source: Source, progress: Progress | None = None) -> Measurement:
    """The measurement of a section as it now is, without changing it."""
    return source if isinstance(source, Measurement) else measure(source, save=False, progress=progress)


def outline_chunks(
    source: Source, fields: list[pd.DataFrame], progress: Progress = silent
) -> Iterator[np.ndarray]:
    """The vessels' polygons. Their fields that are not computed are appended to `fields` on the way."""
    computed = [name for name in VESSEL_COLUMNS if name not in ("vessel_id", "origin", "confidence")]
    if isinstance(source, Measurement):
        source = source.section
    for chunk in iter_vessels(source) if isinstance(source, str | Path) else [as_section(source).vessels]:
        progress("Measuring", 0.2)
        fields.append(
            pd.DataFrame(chunk.drop(columns=[*computed, chunk.geometry.name], errors="ignore")).copy()
        )
        yield chunk.geometry.to_numpy()


def as_section(source: Source) -> Section:
    """The vessels of a file or a measurement are left out: `outline_chunks` gives those."""
    if isinstance(source, str | Path):
        return read_section(source, vessels=False)
    if isinstance(source, Section | Measurement):
        return source if isinstance(source, Section) else source.drawn
    if "section" not in getattr(source, "attrs", {}):
        raise InputError(
            "The size and scale of the image are not known. Give a section file, a Section, or the vessels "
            "as `segment` returned them."
        )
    wood = [] if source.attrs.get("wood") is None else [source.attrs["wood"]]
    outline = geopandas.GeoDataFrame({"origin": ["model"] * len(wood)}, geometry=wood, crs=SLIDE_CRS)
    return Section(source.attrs["section"], source, wood=outline)


def prepare(
    section: Section,
    *,
    boundaries: Drawing | None = None,
    exclusions: Drawing | None = None,
    pith: PithOption | None = None,
    last_year: int | None = None,
    redate: bool = False,
    cambium: bool = False,
    pith_edge: bool = False,
) -> Section:
    """A copy of the section with more drawn on it. No vessels are needed.

    `boundaries` and `exclusions` (files, GeoDataFrames or shapes in mm) are added to those that it has.
    `pith` is a side of the image, a pixel as (column, row), or a point in mm. `cambium` and `pith_edge`
    make boundaries of the wood outline. `last_year` is written on the outermost boundary, and `redate`
    first clears all years.
    """
    for name, drawing in (("boundaries", boundaries), ("exclusions", exclusions)):
        if drawing is not None:
            section = _with_drawing(section, name, drawing)
    if pith is not None:
        section = replace(section, pith=pith_layer(pith, section.info))
    if redate:
        undated = pd.Series(pd.NA, section.boundaries.index, "Int64")
        section = replace(section, boundaries=section.boundaries.assign(year=undated))
    for outer in [True] * cambium + [False] * pith_edge:
        if lines := rim_lines(lay_out(section), outer):
            section = _with_drawing(section, "boundaries", lines)
    return section if last_year is None else _dated(section, last_year)[0]


def _with_drawing(section: Section, name: str, source: Drawing) -> Section:
    """Giving a file again replaces what it brought before, unless that has been reshaped since."""
    drawing, superseded = read_drawing(source, name, section.info.frame), []
    if isinstance(source, str | Path):
        key, imported = f"{name} from {Path(source).name}", section.info.settings.get("imported", {})
        superseded = imported.get(key, [])
        drawn = set(fingerprints(getattr(section, name))) - set(superseded)
        brought = [mark for mark in fingerprints(drawing) if mark not in drawn]
        section = _with_settings(section, imported=imported | {key: brought})
    return replace(section, **{name: added(getattr(section, name), drawing, superseded)})


def _with_settings(section: Section, **settings: object) -> Section:
    return replace(section, info=replace(section.info, settings=section.info.settings | settings))


def _dated(section: Section, last_year: int | None) -> tuple[Section, Layout]:
    layout, year = lay_out(section), whole_number(last_year, "The last year")
    if year is not None and not layout.fronts:
        _log.warning("The last year is not used, since there is no boundary to date.")
    if year is None or not layout.fronts:
        return section, layout
    outermost = layout.fronts[-1]
    if layout.last_year not in (None, year):
        raise fault(
            f"the last year is given as {year}, but the dates on the boundaries make the outermost one, "
            f"{outermost.name} near {{place}}, {layout.last_year}. Correct one of them, or clear the dates "
            "(--redate).",
            outermost.in_wood or outermost.drawn,
        )
    years = section.boundaries.reindex(columns=["year"])["year"].astype("Int64")
    years.iloc[list(outermost.rows)] = year
    dated = replace(section, boundaries=section.boundaries.assign(year=years))
    return dated, replace(layout, last_year=year)


def changed_layers(before: Section, after: Section) -> dict[str, geopandas.GeoDataFrame]:
    """What `prepare` has drawn."""
    layers = {name: getattr(after, name) for name in ("boundaries", "exclusions", "pith")}
    return {name: layer for name, layer in layers.items() if layer is not getattr(before, name)}


def _save(path: str | Path, before: Section, measurement: Measurement) -> None:
    section = measurement.drawn
    layers = {
        "vessels": measurement.vessel_table[list(VESSEL_COLUMNS)],
        "rings": measurement.rings,
        "profiles": measurement.profiles,
        "summary": measurement.summary.to_frame().T.infer_objects(),
        **changed_layers(before, section),
    }
    kept = ("measure", "imported")
    update_section(path, layers, {key: value for key, value in section.info.settings.items() if key in kept})
