"""Adding boundaries, exclusions, the pith and dates to a section."""

import logging
from dataclasses import replace
from pathlib import Path

import geopandas
import pandas as pd

from xylem_core.formats.drawings import Drawing, added, fingerprints, read_drawing
from xylem_core.rings.direction import pith_layer
from xylem_core.rings.rims import rim_lines
from xylem_core.rings.strokes import ring_error, whole_number
from xylem_core.rings.zones import RingLayout, lay_out
from xylem_core.schema.options import DrawingOptions
from xylem_core.schema.section import Section

_log = logging.getLogger(__name__)


def draw(section: Section, options: DrawingOptions) -> tuple[Section, RingLayout]:
    """A copy of the section with more drawn on it, and its rings. No vessels are needed."""
    section = with_drawings(section, options)
    for outer in [True] * options.cambium + [False] * options.pith_edge:
        if lines := rim_lines(lay_out(section), outer):
            section = _with_drawing(section, "boundaries", lines)
    return _dated(section, options.last_year)


def with_drawings(section: Section, options: DrawingOptions) -> Section:
    """The part of `draw` that does not need the boundaries to make rings yet."""
    for name, drawing in (("boundaries", options.boundaries), ("exclusions", options.exclusions)):
        if drawing is not None:
            section = _with_drawing(section, name, drawing)
    if options.pith is not None:
        section = replace(section, pith=pith_layer(options.pith, section.info))
    if options.redate:
        undated = pd.Series(pd.NA, section.boundaries.index, "Int64")
        section = replace(section, boundaries=section.boundaries.assign(year=undated))
    return section


def _with_drawing(section: Section, name: str, source: Drawing) -> Section:
    """Giving a file again replaces what it brought before, unless that has been reshaped since."""
    drawing, superseded = read_drawing(source, name, section.info.frame), []
    if isinstance(source, str | Path):
        key, imported = f"{name} from {Path(source).name}", section.info.settings.imported
        superseded = imported.get(key, [])
        drawn = set(fingerprints(getattr(section, name))) - set(superseded)
        brought = [mark for mark in fingerprints(drawing) if mark not in drawn]
        section = section.with_settings(imported=imported | {key: brought})
    return replace(section, **{name: added(getattr(section, name), drawing, superseded)})


def _dated(section: Section, last_year: int | None) -> tuple[Section, RingLayout]:
    layout, year = lay_out(section), whole_number(last_year, "The last year")
    if year is not None and not layout.boundaries:
        _log.warning("The last year is not used, since there is no boundary to date.")
    if year is None or not layout.boundaries:
        return section, layout
    outermost = layout.boundaries[-1]
    if layout.last_year not in (None, year):
        raise ring_error(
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
    """What `draw` has drawn."""
    layers = {name: getattr(after, name) for name in ("boundaries", "exclusions", "pith")}
    return {name: layer for name, layer in layers.items() if layer is not getattr(before, name)}
