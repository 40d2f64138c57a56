"""The forms in which a section can be given: a file, a `Section`, segmented vessels or a measurement."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, TypeAlias

from geopandas import GeoDataFrame

from xylem_core.anatomy.cells import CellTable
from xylem_core.errors import InputError
from xylem_core.progress import Progress, silent
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.section import Section
from xylem_core.section.reading import iter_vessels, read_section


class Vessels(GeoDataFrame):
    """A GeoDataFrame of vessels that knows their `section`, also after filtering, so it can be measured."""

    _metadata: ClassVar = [*GeoDataFrame._metadata, "section"]
    section: Section  # its image, scale and wood outline


Source: TypeAlias = str | Path | Section | GeoDataFrame | Measurement


def as_section(source: Source) -> Section:
    """The section, in which the vessels of a file or a measurement are left out."""
    if isinstance(source, str | Path):
        return read_section(source, vessels=False)
    if isinstance(source, Section | Measurement):
        return source if isinstance(source, Section) else source.drawn
    if not isinstance(getattr(source, "section", None), Section):
        raise InputError(
            "The size and scale of the image are not known. Give a section file, a Section, or the vessels "
            "as `segment` returned them."
        )
    return replace(source.section, vessels=GeoDataFrame(source))


def cell_table(source: Source, progress: Progress = silent) -> CellTable:
    """The cells of a section. Those of a file are read chunk by chunk."""
    if isinstance(source, Measurement):
        return source.cells
    if not isinstance(source, str | Path):
        return CellTable([as_section(source).vessels])

    def chunks() -> Iterator[GeoDataFrame]:
        for chunk in iter_vessels(source):
            progress("Measuring", 0.2)
            yield chunk

    return CellTable(chunks())


def name_of(source: Source) -> str:
    """The name of a section in tables and file names."""
    path = source if isinstance(source, str | Path) else as_section(source).info.image
    return Path(path or "section").stem


def folder_of(source: Source) -> Path | None:
    """The folder of a section file."""
    return Path(source).resolve().parent if isinstance(source, str | Path) else None
