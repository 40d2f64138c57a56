"""Features as the user left them, made fit to measure."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import shapely

from xylem_core.anatomy.area import on_edge
from xylem_core.anatomy.polygons import as_outlines, merged_area
from xylem_core.anatomy.shape import shape_columns
from xylem_core.errors import SectionError
from xylem_core.schema.layers import LAYERS, SEGMENTED
from xylem_core.schema.numbering import Numbering
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.tables import TABLES
from xylem_core.section.geopackage import CHUNK, Rows, Table, quoted, select
from xylem_core.section.store import SectionFile

_log = logging.getLogger(__name__)


def with_shape(rows: Rows, layer: str) -> Rows:
    """Without the features that have no shape, which QGIS leaves when all their vertices are deleted."""
    void = shapely.is_missing(rows["geometry"]) | shapely.is_empty(rows["geometry"])
    if not void.any():
        return rows
    _log.warning(
        "Ignoring features of %s that have no shape: fid %s.", layer, rows["fid"][void][:10].tolist()
    )
    return select(rows, ~void)


def layer_area(store: SectionFile, layer: str) -> shapely.Geometry:
    """All of a polygon layer as one area."""
    return merged_area(store.geometries(layer))


def numbers(values: np.ndarray, table: Table, field: str) -> np.ndarray:
    """Floats, with NaN for empty cells."""
    try:
        return values.astype(float)
    except ValueError as error:
        raise SectionError(
            f"The field {field} of {table.name} must hold numbers ({error}). Correct it."
        ) from error


def own_fields(table: Table) -> list[str]:
    """The fields that the user added."""
    return [
        name
        for name in table.fields
        if name.lower() not in (TABLES.get(table.name) or LAYERS[table.name].fields)
    ]


def annotated(table: Table) -> np.ndarray:
    """The features that have a value in a field of the user's."""
    filled = " OR ".join(f"{quoted(name)} NOTNULL" for name in own_fields(table)) or "0"
    query = f"SELECT {quoted(table.key)} FROM {table.sql} WHERE {filled}"  # nosec B608
    return np.fromiter((fid for (fid,) in table.db.execute(query)), np.int64)


def numbering(store: SectionFile, table: Table) -> Numbering:
    """New numbers go on from the highest that a vessel has, or had before it was deleted."""
    query = f"SELECT max(CAST(vessel_id AS INTEGER)) FROM {table.sql}"  # nosec B608
    in_layer = store.db.execute(query).fetchone()[0] if "vessel_id" in table.fields else 0
    return Numbering(max(in_layer or 0, store.model_output.last_id(), store.spare_output.last_id()))


def corrected_fields(outlines: np.ndarray, info: SectionInfo) -> dict[str, Any]:
    """The fields of vessels that the user has drawn or reshaped."""
    outlines = as_outlines(outlines)
    at_edge = on_edge(shapely.bounds(outlines), info.frame, info.pixel_size / 1000)
    return {"geometry": outlines, "origin": "user", "confidence": None, "on_edge": at_edge} | shape_columns(
        outlines
    )


def vessel_chunks(
    store: SectionFile, table: Table, fields: Iterable[str] = (), size: int = CHUNK
) -> Iterator[Rows]:
    """The vessels with the fields of `SEGMENTED` and any further ones.

    A vessel that differs from the model's output becomes the user's and is measured anew. A drawn one, and
    the second half of a split one, gets a new number.
    """
    numbered = numbering(store, table)
    names = dict.fromkeys([*SEGMENTED, *fields])
    for rows in table.chunks([*(name for name in names if name in table.fields), "geometry"], size):
        rows = {name: np.full(len(rows["fid"]), None) for name in names} | rows
        rows["vessel_id"] = numbered(numbers(rows["vessel_id"], table, "vessel_id"))

        edited = ~store.model_output.matches(rows["vessel_id"], rows["geometry"]) | (rows["origin"] == "user")
        for name, values in corrected_fields(rows["geometry"][edited], store.info).items():
            rows[name][edited] = values
        for name in ("on_edge", "excluded"):
            rows[name] = numbers(rows[name], table, name) > 0
        yield with_shape(rows, "vessels")
