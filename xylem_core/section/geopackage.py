"""The OGC GeoPackage 1.2 format on plain SQLite.

GDAL's Python bindings cannot change several layers in one transaction, and take longer to import than a
small image takes to segment.

In SQL, values are always bound and names go through `quoted`: hence the `nosec`.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import shapely

from xylem_core.errors import SectionError
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.section.spatial_index import add_index, drop_index

# One array per field. "fid" is the feature id and "geometry" holds shapely geometries.
Rows = dict[str, np.ndarray]

CHUNK = 20_000
_MOST_VALUES = 4000
_SLIDE_SRS = 100_000
_WGS84 = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]'
)
_ENVELOPE_BYTES = (0, 32, 48, 48, 64, 0, 0, 0)
_NOW = "strftime('%Y-%m-%dT%H:%M:%fZ','now')"
_SCHEMA = f"""
PRAGMA application_id = 0x47504B47;
PRAGMA user_version = 10200;
CREATE TABLE gpkg_spatial_ref_sys (
    srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL,
    organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);
CREATE TABLE gpkg_contents (
    table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE,
    description TEXT DEFAULT '', last_change DATETIME NOT NULL DEFAULT ({_NOW}),
    min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE,
    srs_id INTEGER REFERENCES gpkg_spatial_ref_sys(srs_id));
CREATE TABLE gpkg_geometry_columns (
    table_name TEXT NOT NULL UNIQUE REFERENCES gpkg_contents(table_name), column_name TEXT NOT NULL,
    geometry_type_name TEXT NOT NULL, srs_id INTEGER NOT NULL REFERENCES gpkg_spatial_ref_sys(srs_id),
    z TINYINT NOT NULL, m TINYINT NOT NULL, PRIMARY KEY (table_name, column_name));
CREATE TABLE gpkg_extensions (
    table_name TEXT, column_name TEXT, extension_name TEXT NOT NULL, definition TEXT NOT NULL,
    scope TEXT NOT NULL, UNIQUE (table_name, column_name, extension_name))
"""


def create_geopackage(db: sqlite3.Connection) -> None:
    """Give an empty database the tables that the standard asks for."""
    for statement in _SCHEMA.split(";"):
        db.execute(statement)
    db.executemany(
        "INSERT INTO gpkg_spatial_ref_sys VALUES (?, ?, ?, ?, ?, NULL)",
        [
            ("Undefined Cartesian SRS", -1, "NONE", -1, "undefined"),
            ("Undefined geographic SRS", 0, "NONE", 0, "undefined"),
            ("WGS 84 geodetic", 4326, "EPSG", 4326, _WGS84),
            ("Microscope slide (mm)", _SLIDE_SRS, "NONE", _SLIDE_SRS, SLIDE_CRS),
        ],
    )


def add_geometry_functions(db: sqlite3.Connection) -> None:
    """The SQL functions that the triggers of a spatial index call."""

    @lru_cache(1)
    def bounds(blob: bytes) -> list[float]:
        return shapely.bounds(decode([blob]))[0].tolist()

    db.create_function("ST_IsEmpty", 1, lambda blob: blob and bool(np.isnan(bounds(blob)[0])))
    for index, name in enumerate(["ST_MinX", "ST_MinY", "ST_MaxX", "ST_MaxY"]):
        db.create_function(name, 1, lambda blob, index=index: bounds(blob)[index])  # type: ignore[misc]


def decode(blobs: Iterable[bytes | None]) -> np.ndarray:
    """Geometries from GeoPackage blobs; None for one that cannot be read."""
    wkb = [
        blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :] if isinstance(blob, bytes) and len(blob) > 8 else None
        for blob in blobs
    ]
    with np.errstate(invalid="ignore"):
        return shapely.from_wkb(np.array(wkb, object), on_invalid="fix")


def quoted(name: str) -> str:
    """A name that is safe to put into SQL."""
    return '"' + name.replace('"', '""') + '"'


def has_table(db: sqlite3.Connection, name: str) -> bool:
    """Whether the table exists, in any letter case."""
    query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE"
    return db.execute(query, [name]).fetchone() is not None


def select(rows: Rows, chosen: Any) -> Rows:
    """The chosen rows of every field."""
    return {name: values[chosen] for name, values in rows.items()}


class Table:
    """A layer or plain table, whichever program made it."""

    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self.db, self.name, self.sql = db, name, quoted(name)
        columns = db.execute("SELECT name, upper(type), pk FROM pragma_table_info(?)", [name]).fetchall()
        self.key = next((column for column, _, is_key in columns if is_key), "rowid")
        found: Any = db.execute(
            "SELECT column_name, geometry_type_name, srs_id, definition FROM gpkg_geometry_columns "
            "LEFT JOIN gpkg_spatial_ref_sys USING (srs_id) WHERE table_name = ? COLLATE NOCASE",
            [name],
        ).fetchone() or (None, None, 0, None)
        self.geometry, self.geometry_type, self._srs, crs = found
        self.on_slide = "Microscope" in str(crs)
        self.fields = {column: kind for column, kind, _ in columns if column not in (self.key, self.geometry)}

    @classmethod
    def create(
        cls,
        db: sqlite3.Connection,
        name: str,
        fields: Mapping[str, str],
        description: str,
        geometry_type: str | None = None,
        key: str = "fid",
    ) -> "Table":
        """AUTOINCREMENT matters: with a reused id, an edit pending in QGIS would land on another feature."""
        columns = {key: "INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"}
        columns |= ({"geom": geometry_type} if geometry_type else {}) | dict(fields)
        db.execute(
            f"CREATE TABLE {quoted(name)} ({', '.join(f'{quoted(c)} {t}' for c, t in columns.items())})"
        )
        db.execute(
            "REPLACE INTO gpkg_contents (table_name, identifier, data_type, description, srs_id) "
            "VALUES (?, ?, ?, ?, ?)",
            [
                name,
                name,
                "features" if geometry_type else "attributes",
                description,
                geometry_type and _SLIDE_SRS,
            ],
        )
        if geometry_type:
            db.execute(
                "REPLACE INTO gpkg_geometry_columns VALUES (?, 'geom', ?, ?, 0, 0)",
                [name, geometry_type, _SLIDE_SRS],
            )
        return cls(db, name)

    def __len__(self) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {self.sql}").fetchone()[0])  # nosec B608

    def index(self, fids: Any = (), bounds: Any = ()) -> None:
        """Give a layer made by `create` its spatial index, from the ids and bounds of all its features."""
        add_index(self.db, self.name, np.asarray(fids, np.int64), np.reshape(bounds, (-1, 4)))

    @contextmanager
    def reindexed(self) -> Iterator[None]:
        """For changes to most geometries: the index is built anew afterwards, instead of row by row."""
        usual = self.name.isidentifier() and (self.key, self.geometry) == ("fid", "geom")
        if not (usual and has_table(self.db, f"rtree_{self.name}_geom")):
            yield
            return
        drop_index(self.db, self.name)
        yield
        parts = [(rows["fid"], shapely.bounds(rows["geometry"])) for rows in self.chunks(["geometry"])]
        self.index(*map(np.concatenate, zip(*parts, strict=True)))

    def chunks(self, names: Iterable[str] | None = None, size: int = CHUNK) -> Iterator[Rows]:
        """Features in the order of their ids, at least one chunk. The table may be updated meanwhile."""
        everything = [*self.fields, *(["geometry"] if self.geometry else [])]
        names = ["fid", *(everything if names is None else names)]
        key = quoted(self.key)
        query = f"SELECT {self._columns(names)} FROM {self.sql} WHERE {key} > ? ORDER BY {key} LIMIT ?"  # nosec B608
        last = -(2**63)
        while True:
            cells = np.array(self.db.execute(query, [last, size]).fetchall(), object).reshape(-1, len(names))
            rows = dict(zip(names, cells.T, strict=True))
            rows["fid"] = rows["fid"].astype(np.int64)
            if "geometry" in rows:
                try:
                    rows["geometry"] = decode(rows["geometry"])
                except NotImplementedError as error:
                    raise SectionError(
                        f"The layer {self.name} has circular arcs. In QGIS, turn them into straight segments "
                        "with Segmentize."
                    ) from error
            yield rows
            if len(cells) < size:
                return
            last = int(rows["fid"][-1])

    def read(self, names: Iterable[str] | None = None) -> Rows:
        """All features at once, with these fields or with all."""
        return next(self.chunks(names, 2**62))

    def write(self, rows: Rows) -> None:
        """Add features. One whose "fid" exists is updated instead, and keeps its other fields."""
        if "fid" in rows:
            query = f"SELECT 1 FROM {self.sql} WHERE {quoted(self.key)} = ?"  # nosec B608
            known = np.array(
                [bool(self.db.execute(query, [fid]).fetchone()) for fid in rows["fid"].tolist()], bool
            )
            self.update(select(rows, known))
            rows = select(rows, ~known)
        # Many rows to a statement: SQLite's cost is mostly per statement, and so is the wait for the GIL.
        marks = f"({', '.join('?' * len(rows))})"
        for values in self._batches(rows, _MOST_VALUES // len(rows)):
            query = (
                f"INSERT INTO {self.sql} ({self._columns(rows)}) VALUES {', '.join([marks] * len(values))}"  # nosec B608
            )
            self.db.execute(query, list(chain.from_iterable(values)))

    def update(self, rows: Rows) -> None:
        """Set fields of the features that "fid" names."""
        values = {name: column for name, column in rows.items() if name != "fid"}
        if values:
            changes = ", ".join(f"{self._columns([name])} = ?" for name in values)
            query = f"UPDATE {self.sql} SET {changes} WHERE {quoted(self.key)} = ?"  # nosec B608
            self._execute(query, values | {"fid": rows["fid"]})

    def delete(self, fids: np.ndarray) -> None:
        """Delete the features with these ids."""
        self._execute(f"DELETE FROM {self.sql} WHERE {quoted(self.key)} = ?", {"fid": fids})  # nosec B608

    def clear(self) -> None:
        """Delete every feature."""
        self.delete(self.read([])["fid"])

    def add_fields(self, fields: Mapping[str, str]) -> None:
        """Add those of the fields, by name and SQL type, that the table lacks."""
        for name, kind in fields.items():
            if name.lower() not in map(str.lower, self.fields):
                self.db.execute(f"ALTER TABLE {self.sql} ADD COLUMN {quoted(name)} {kind}")
                self.fields[name] = kind

    def _columns(self, names: Iterable[str]) -> str:
        special = {"fid": self.key, "geometry": self.geometry}
        return ", ".join(quoted(special.get(name) or name) for name in names)

    def _execute(self, query: str, rows: Rows) -> None:
        for values in self._batches(rows, CHUNK):
            self.db.executemany(query, values)

    def _batches(self, rows: Rows, size: int) -> Iterator[list[tuple[Any, ...]]]:
        self.add_fields({n: _field_type(v) for n, v in rows.items() if n not in ("fid", "geometry")})
        self.db.execute(f"UPDATE gpkg_contents SET last_change = {_NOW} WHERE table_name = ?", [self.name])  # nosec B608
        for start in range(0, len(next(iter(rows.values()))), size):
            part = select(rows, slice(start, start + size))
            columns = [self._encode(v) if name == "geometry" else v.tolist() for name, v in part.items()]
            yield list(zip(*columns, strict=True))

    def _encode(self, geometries: np.ndarray) -> list[bytes | None]:
        if self.geometry_type == "MULTIPOLYGON":
            single = shapely.get_type_id(geometries) == shapely.GeometryType.POLYGON
            geometries = geometries.copy()
            geometries[single] = shapely.multipolygons(geometries[single, None])
        header = b"GP\0\1" + self._srs.to_bytes(4, "little", signed=True)
        present = np.where(shapely.is_empty(geometries), None, geometries)  # type: ignore[call-overload]
        return [wkb and header + wkb for wkb in shapely.to_wkb(present, byte_order=1, flavor="iso")]


def _field_type(values: np.ndarray) -> str:
    sample = next((value for value in values if value is not None), "")
    return {"b": "BOOLEAN", "i": "INTEGER", "u": "INTEGER", "f": "REAL"}.get(
        np.asarray(sample).dtype.kind, "TEXT"
    )
