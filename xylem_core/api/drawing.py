"""Drawing on a section, and deriving again what follows from the drawing."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from geopandas import GeoDataFrame

from xylem_core.errors import InputError, RingError
from xylem_core.formats.drawings import Drawing, read_drawing
from xylem_core.rings.dating import derived_years, with_years, year_fields
from xylem_core.rings.direction import pith_layer
from xylem_core.rings.layout import RingLayout, lay_out
from xylem_core.rings.rims import rim_lines
from xylem_core.rings.strokes import ring_error
from xylem_core.schema.layers import typed_layer
from xylem_core.schema.names import relative_path
from xylem_core.schema.options import DrawingOptions, check_year
from xylem_core.schema.provenance import CAMBIUM, FILE, PITH_EDGE, fingerprints, sources_of
from xylem_core.schema.section import Section, SectionInfo
from xylem_core.schema.vocabulary import SUGGESTION
from xylem_core.section.importing import with_features_from

_log = logging.getLogger(__name__)
_LAYERS = ("boundaries", "exclusions", "pith")


def draw(section: Section, options: DrawingOptions, folder: Path | None = None) -> tuple[Section, RingLayout]:
    """A copy of the section with more drawn on it, and its rings. `folder` is that of its file.

    A last year, the cambium and the pith's edge are derived anew each time, so that they follow the pith and
    the wood outline.
    """
    section = with_drawings(section, options, folder)
    derived = derived_years(section.boundaries)
    try:
        return _derive(section, options, derived)
    except RingError:
        if derived.any() and options.last_year is None:
            with suppress(RingError):  # the year may be needed to tell the direction, or to date a piece
                return _derive(section, options, derived & False)
        raise


def with_drawings(section: Section, options: DrawingOptions, folder: Path | None = None) -> Section:
    """The part of `draw` that does not need the boundaries to make rings yet."""
    for name, drawing in (("boundaries", options.boundaries), ("exclusions", options.exclusions)):
        if drawing is not None:
            section = _with_drawing(section, name, drawing, options.pixels, folder)
    if options.pith is not None:
        section = replace(section, pith=pith_layer(options.pith, section.info))
    if options.redate:
        section = replace(
            section, boundaries=with_years(section.boundaries, slice(None), year=None, last_year=None)
        )
    for name in _LAYERS if options.seen else ():
        layer = getattr(section, name).copy()
        layer.loc[sources_of(layer, section.info.pixel_size) == SUGGESTION, ["source", "fingerprint"]] = None
        section = replace(section, **{name: layer})
    return section


def changed_layers(before: Section, after: Section) -> dict[str, GeoDataFrame]:
    """The layers that `draw` has changed."""
    layers = {name: getattr(after, name) for name in _LAYERS}
    return {name: layer for name, layer in layers.items() if not layer.equals(getattr(before, name))}


def _derive(section: Section, options: DrawingOptions, derived: np.ndarray) -> tuple[Section, RingLayout]:
    year = int(section.boundaries["year"][derived].iloc[0]) if derived.any() else None
    section = replace(section, boundaries=with_years(section.boundaries, derived, year=None))
    for source, asked in ((CAMBIUM, options.cambium), (PITH_EDGE, options.pith_edge)):
        section = _with_rim(section, source, asked)
    layout = lay_out(section)
    if options.last_year is not None:
        year = check_year(options.last_year)
        section = replace(section, boundaries=with_years(section.boundaries, slice(None), last_year=year))
    if year is not None and not layout.boundaries:
        _log.warning("The last year is not used, since there is no boundary to date.")
    return (section, layout) if year is None else _dated(section, layout, year)


def _dated(section: Section, layout: RingLayout, year: int) -> tuple[Section, RingLayout]:
    """The year goes on the outermost boundary that it was given for, so a later line moves nothing."""
    years, marks = year_fields(section.boundaries).T
    meant = [boundary for boundary in layout.boundaries if (marks[boundary.rows] == year).any()]
    if not meant:
        return section, layout
    outermost, is_last = meant[-1], meant[-1] is layout.boundaries[-1]
    if is_last and layout.last_year not in (None, year):
        raise ring_error(
            f"the last year is given as {year}, but the dates on the boundaries make the outermost one, "
            f"{outermost.name} near {{place}}, {layout.last_year}. Correct one of them, or clear the dates "
            "(--redate).",
            outermost.in_wood or outermost.drawn,
        )
    if not np.isnan(years[outermost.rows]).all():  # the user's own date stays the user's
        return replace(
            section, boundaries=with_years(section.boundaries, slice(None), last_year=None)
        ), layout
    section = replace(
        section, boundaries=with_years(section.boundaries, outermost.rows, year=year, last_year=year)
    )
    return section, replace(layout, last_year=year) if is_last else lay_out(section)


def _with_rim(section: Section, source: str, asked: bool) -> Section:
    earlier = sources_of(section.boundaries, section.info.pixel_size) == source
    if not (asked or earlier.any()):
        return section
    layout = lay_out(replace(section, boundaries=section.boundaries[~earlier]))
    try:
        lines = rim_lines(layout, outer=source == CAMBIUM)
    except RingError as error:
        if asked:
            raise
        raise RingError(
            f"The {source} must follow the wood outline. {error} Or erase its line.", error.place
        ) from None
    rim = typed_layer("boundaries", [{"geometry": line} for line in lines])
    return replace(
        section, boundaries=with_features_from(section.boundaries, rim, source, section.info.pixel_size)
    )


def _with_drawing(
    section: Section, name: str, drawing: Drawing, pixels: bool, folder: Path | None
) -> Section:
    """Giving a file again replaces what it brought before, unless that has been reshaped since."""
    info, layer, source = section.info, getattr(section, name), ""
    size = info.pixel_size
    if isinstance(drawing, str | Path):
        source = FILE + relative_path(Path(drawing).resolve(), folder)
        size = size if pixels else _size_drawn_at(section, name, drawing, source)
        section = section.with_settings(imported_at=info.settings.imported_at | {source: size})
    found = _read_at(drawing, name, info, size, pixels)
    return replace(section, **{name: with_features_from(layer, found, source, info.pixel_size)})


def _size_drawn_at(section: Section, name: str, path: str | Path, source: str) -> float:
    """The pixel size that a file's millimetres go by. After recalibrating, it may be the earlier one."""
    info, layer = section.info, getattr(section, name)
    earlier = info.settings.imported_at.get(source, info.pixel_size)
    brought = layer.reindex(columns=["source", "fingerprint"]).query("source == @source")["fingerprint"]
    if earlier == info.pixel_size or not len(brought):
        return info.pixel_size
    for size in (earlier, info.pixel_size):
        with suppress(InputError):  # at the wrong size it may miss the image
            if brought.isin(fingerprints(_read_at(path, name, info, size).geometry, info.pixel_size)).any():
                return size
    raise InputError(
        f"{path} has changed since it was added at {earlier:g} µm per pixel, and the section now has "
        f"{info.pixel_size:g}, so its scale is in doubt. Delete the {name} that it brought, and give it at "
        "the new scale."
    )


def _read_at(
    drawing: Drawing, name: str, info: SectionInfo, size: float, pixels: bool = False
) -> GeoDataFrame:
    found, factor = (
        read_drawing(drawing, name, replace(info, pixel_size=size), pixels),
        info.pixel_size / size,
    )
    return found.set_geometry(found.geometry.transform(lambda points: points * factor))
