"""Features as the user left them, made fit to measure."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
import shapely

from xylem_core.errors import SectionError
from xylem_core.section.geopackage import CHUNK, Rows, Table, quoted, select
from xylem_core.section.layers import LAYERS, SEGMENTED
from xylem_core.section.record import Record
from xylem_core.section.store import Store
from xylem_core.vessels.shape import shape_columns

_log = logging.getLogger(__name__)


def repaired(geometries: np.ndarray) -> np.ndarray:
    """Flat and valid. A freehand outline that crosses itself keeps all that it encloses."""
    geometries = shapely.force_2d(geometries)
    geometries[~np.isfinite(shapely.length(geometries))] = None
    broken = (shapely.get_dimensions(geometries) == 2) & ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(geometries[broken], method="structure", keep_collapsed=False)
    return geometries


def with_shape(rows: Rows, layer: str) -> Rows:
    """Without the features that have no shape, which QGIS leaves when all their vertices are deleted."""
    void = shapely.is_missing(rows["geometry"]) | shapely.is_empty(rows["geometry"])
    if not void.any():
        return rows
    _log.warning(
        "Ignoring features of %s that have no shape: fid %s.", layer, rows["fid"][void][:10].tolist()
    )
    return select(rows, ~void)


def union(store: Store, layer: str) -> shapely.Geometry:
    """All of a polygon layer, ready for many point tests."""
    area = shapely.union_all(repaired(store.geometries(layer)))
    shapely.prepare(area)
    return area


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
    return [name for name in table.fields if name.lower() not in LAYERS[table.name].fields]


def annotated(table: Table) -> np.ndarray:
    """The features that have a value in a field of the user's."""
    filled = " OR ".join(f"{quoted(name)} NOTNULL" for name in own_fields(table)) or "0"
    query = f"SELECT {quoted(table.key)} FROM {table.sql} WHERE {filled}"  # nosec B608
    return np.fromiter((fid for (fid,) in table.db.execute(query)), np.int64)


def last_vessel_id(store: Store, table: Table) -> int:
    query = f"SELECT max(CAST(vessel_id AS INTEGER)) FROM {table.sql}"  # nosec B608
    in_layer = store.db.execute(query).fetchone()[0] if "vessel_id" in table.fields else 0
    return max(in_layer or 0, Record(store.db, store.info.pixel_size).last_id())


def vessel_chunks(
    store: Store, table: Table, fields: Iterable[str] = (), size: int = CHUNK
) -> Iterator[Rows]:
    """The vessels with the fields of `SEGMENTED` and any further ones.

    A vessel that differs from the record becomes the user's and is measured anew. A drawn one, and the
    second half of a split one, gets a new number.
    """
    record, last_id = Record(store.db, store.info.pixel_size), last_vessel_id(store, table)
    inner = store.info.frame.buffer(-store.info.pixel_size / 1e6)
    seen: set[float] = set()
    names = dict.fromkeys([*SEGMENTED, *fields])
    for rows in table.chunks([*(name for name in names if name in table.fields), "geometry"], size):
        rows = {name: np.full(len(rows["fid"]), None) for name in names} | rows
        ids = numbers(rows["vessel_id"], table, "vessel_id")
        for place, number in enumerate(ids.tolist()):
            if number in seen or not number > 0:
                ids[place] = last_id = last_id + 1
            seen.add(number)
        rows["vessel_id"] = ids.astype(np.int64)

        edited = ~record.matches(rows["vessel_id"], rows["geometry"]) | (rows["origin"] == "user")
        outlines = repaired(rows["geometry"][edited])
        outlines[shapely.get_dimensions(outlines) != 2] = shapely.Polygon()
        changes = {"geometry": outlines, "origin": "user", "confidence": None, **shape_columns(outlines)}
        for name, values in (changes | {"on_edge": ~shapely.contains(inner, outlines)}).items():
            rows[name][edited] = values
        for name in ("on_edge", "excluded"):
            rows[name] = numbers(rows[name], table, name) > 0
        yield with_shape(rows, "vessels")
