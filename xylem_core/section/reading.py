"""From a section file to data frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from xylem_core.anatomy.polygons import repaired
from xylem_core.errors import SectionError
from xylem_core.schema.layers import LAYERS, slide_crs, typed_layer
from xylem_core.schema.section import Section, SectionInfo
from xylem_core.section.features import numbers, own_fields, vessel_chunks, with_shape
from xylem_core.section.geopackage import CHUNK, Rows, Table, quoted
from xylem_core.section.store import SectionFile, header, reading

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import DataFrame, Index


def read_info(path: str | Path) -> SectionInfo:
    """Read what a section says of its origin.

    Parameters
    ----------
    path
        A section file.

    Returns
    -------
    SectionInfo
        Its image, size in pixels, pixel size in µm, model and settings.
    """
    return header(path)[0]


def read_digest(path: str | Path) -> str:
    """A hash of a section's content, by which a later change is noticed."""
    with reading(path) as store:
        return store.digest()


def read_section(path: str | Path, vessels: bool = True) -> Section:
    """Read all layers of a section file.

    Parameters
    ----------
    path
        A section file.
    vessels
        False leaves that layer empty, which is much quicker.

    Returns
    -------
    Section
        A GeoDataFrame in mm for each layer, indexed by feature id.
    """
    with reading(path) as store:
        return Section(
            store.info, **{name: _read(store, name) for name in LAYERS if vessels or name != "vessels"}
        )


def read_table(path: str | Path, name: str) -> DataFrame:
    """Read one layer or table.

    Parameters
    ----------
    path
        A section file.
    name
        The layer or table, which may be the user's own.

    Returns
    -------
    DataFrame
        Indexed by feature id. A layer's geometry is in mm.
    """
    with reading(path) as store:
        return _read(store, name)


def iter_vessels(path: str | Path, size: int = CHUNK) -> Iterator[GeoDataFrame]:
    """Read the vessels of a section that is too large to hold.

    Parameters
    ----------
    path
        A section file.
    size
        The most vessels in a chunk.

    Yields
    ------
    GeoDataFrame
        Outlines in mm, indexed by feature id.
    """
    with reading(path) as store:
        yield from _vessel_frames(store, size)


def iter_outlines(path: str | Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Only the vessels' polygons as stored, and which are excluded, chunk by chunk."""
    with reading(path) as store:
        table = store.layer("vessels")
        for rows in () if table is None else table.chunks({"geometry", *{"excluded"} & set(table.fields)}):
            yield rows["geometry"], rows.get("excluded", np.zeros(len(rows["fid"]))) == 1


def _read(store: SectionFile, name: str) -> DataFrame:
    import pandas

    table = store.layer(name)
    if table is None and name not in LAYERS:
        raise SectionError(f"{store.path} has no layer or table named {name}.")
    if table is None:
        return typed_layer(name)
    if name == "vessels":
        return pandas.concat(_vessel_frames(store, CHUNK))
    rows = table.read()
    if name in LAYERS:
        absent = {field: np.full(len(rows["fid"]), None) for field in LAYERS[name].fields}
        rows = absent | rows | {"geometry": repaired(rows["geometry"])}
        rows = rows if name == "rings" else with_shape(rows, name)  # a missing ring has no shape
    return _frame(table, rows)


def _vessel_frames(store: SectionFile, size: int) -> Iterator[GeoDataFrame]:
    table = store.layer("vessels")
    if table is None:
        yield typed_layer("vessels")
        return
    # The fields that measuring fills are left out until it has.
    first = store.db.execute(
        f"SELECT {', '.join(f'count({quoted(n)})' for n in table.fields) or 0} FROM {table.sql}"  # nosec B608
    )
    filled = [name for name, count in zip(table.fields, first.fetchone(), strict=False) if count]
    for rows in vessel_chunks(store, table, ["ring", "year", *filled, *own_fields(table)], size):
        yield _frame(table, rows)


def _frame(table: Table, rows: Rows) -> DataFrame:
    import geopandas
    import pandas

    index = pandas.Index(rows.pop("fid"), name="fid")
    geometry = rows.pop("geometry", None)
    frame = pandas.DataFrame(
        {name: _column(table, name, values, index) for name, values in rows.items()}, index
    )
    if geometry is None:
        return frame
    return geopandas.GeoDataFrame(frame, geometry=geometry, crs=slide_crs() if table.on_slide else None)


def _column(table: Table, name: str, values: np.ndarray, index: Index) -> Any:
    """A standard field has its declared type, even if another program has saved it as another."""
    import pandas

    declared = LAYERS[table.name].fields.get(name) if table.name in LAYERS else None
    kind = declared or table.fields[name]
    if kind not in ("INTEGER", "REAL", "BOOLEAN"):
        column = pandas.Series(values.copy(), index, object)
        return column if "TEXT" in kind else column.convert_dtypes()
    if kind == "INTEGER" and not declared:  # a float would round a long number of the user's
        return pandas.Series(values, index).convert_dtypes()
    floats = numbers(values, table, name)
    if kind == "REAL":
        return floats
    empty = np.isnan(floats)
    if kind == "BOOLEAN":
        return pandas.arrays.BooleanArray(floats > 0, empty)
    if not (empty | (floats == floats.clip(-(2**53), 2**53).round())).all():
        raise SectionError(f"The field {name} of {table.name} must hold whole numbers. Correct it.")
    return pandas.arrays.IntegerArray(np.where(empty, 0, floats).astype(np.int64), empty)


def names_beside(image: Path) -> list[Path]:
    """The names that a section beside its image has: the second where two images share a stem."""
    return [image.with_suffix(".gpkg"), image.with_name(f"{image.stem}_{image.suffix[1:]}.gpkg")]


def readable_infos(paths: Iterable[Path]) -> dict[Path, SectionInfo]:
    """The origin of each of these files that is a section."""
    infos = {}
    for path in paths:
        with suppress(SectionError):
            infos[path] = read_info(path)
    return infos
