"""Opening a section file: its provenance, its locks, and changes that happen wholly or not at all."""

import json
import marshal
import math
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from xylem_core import __version__
from xylem_core.errors import InputError, SectionError
from xylem_core.imaging.checksum import checksum
from xylem_core.schema.layers import LAYERS
from xylem_core.schema.names import relative_path
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.settings import BatchRecord, Settings
from xylem_core.section.geopackage import (
    CHUNK,
    Table,
    add_geometry_functions,
    create_geopackage,
    has_table,
    quoted,
)
from xylem_core.section.migration import upgrade_from_1
from xylem_core.section.model_output import ModelOutput, SpareOutput, ensure_model_output
from xylem_core.section.styles import add_styles

FORMAT_VERSION = 2
LOCK_SECONDS, ATTEMPTS = 5, 4
_INFO_FIELDS = {
    "format_version": "INTEGER",
    "package_version": "TEXT",
    "image": "TEXT",
    "image_absolute": "TEXT",
    "checksum": "TEXT",
    "width_px": "INTEGER",
    "height_px": "INTEGER",
    "pixel_size_um": "REAL",
    "model": "TEXT",
    "settings": "TEXT",
}
_editor_consents = ContextVar("editor_consents", default=False)
_expected: ContextVar[str | None] = ContextVar("expected", default=None)  # the digest that a write needs
R = TypeVar("R")


class _DisturbedError(SectionError):
    """The file has changed since it was read."""


class SectionFile:
    """An open section file."""

    def __init__(self, db: sqlite3.Connection, path: Path, info: SectionInfo | None = None) -> None:
        self.db, self.path, self.format_version = db, path, FORMAT_VERSION
        self._unknown_settings: dict[str, Any] = {}  # another program's, which are written back as they are
        self.info = info or self._read_info()
        self._stored_image = None if info else self.info.image

    @property
    def model_output(self) -> ModelOutput:
        """The outlines as the model made them."""
        return ModelOutput(self.db, self.info.pixel_size)

    @property
    def spare_output(self) -> SpareOutput:
        """The candidates that are no vessels unless a lesson says so."""
        return SpareOutput(self.db, self.info.pixel_size)

    def layer(self, name: str) -> Table | None:
        """None if the user has removed it."""
        if not has_table(self.db, name):
            return None
        table = Table(self.db, name)
        if name in LAYERS and not table.on_slide and (len(table) or not table.geometry):
            raise SectionError(
                f"The layer {name} of {self.path} is not in the section's coordinates, so it is probably in "
                "pixels. Save it in millimetres, with the CRS of the other layers."
            )
        return table

    def writable(self, name: str) -> Table:
        """A standard layer with all its fields, made again if it is gone."""
        layer, table = LAYERS[name], self.layer(name)
        if table is None:
            table = Table.create(self.db, name, layer.fields, layer.description, layer.geometry_type)
            table.index()
        table.add_fields(layer.fields)
        return table

    def geometries(self, name: str) -> np.ndarray:
        """The shapes of a layer; none if it is gone."""
        table = self.layer(name)
        return np.empty(0, object) if table is None else table.read(["geometry"])["geometry"]

    def upgrade(self) -> None:
        """Bring a file of format 1 to format 2, which only adds to it."""
        tables = {name: self.writable(name) for name in LAYERS}
        add_styles(self.db, ["snapped_boundaries"])
        upgrade_from_1(tables, self._unknown_settings, self.info)
        self.save_info()

    def digest(self) -> str:
        """A hash that changes with the scale, the settings, any layer, and the user's edits to vessels."""
        settings = self.info.settings.changed(batch=BatchRecord())
        found = sha256(repr([self.info.pixel_size, self.info.checksum, settings]).encode())
        for table in filter(None, map(self.layer, LAYERS)):
            edited = [
                table.key,
                table.geometry,
                *(n for n in ("vessel_id", "origin", "excluded") if n in table.fields),
            ]
            columns = ", ".join(map(quoted, edited)) if table.name == "vessels" else "*"
            rows = self.db.execute(f"SELECT {columns} FROM {table.sql}")  # nosec B608
            while chunk := rows.fetchmany(CHUNK):
                found.update(marshal.dumps(chunk, 2))  # later versions mark objects that happen to be shared
        return found.hexdigest()

    def save_info(self) -> None:
        """A relative image path is taken from the section's folder, and is all that is stored of it."""
        info = self.info
        relative = absolute = ""
        if info.image and info.image.is_absolute():
            relative, absolute = relative_path(info.image, self.path.resolve().parent), str(info.image)
        elif info.image:
            relative = info.image.as_posix()
        settings = json.dumps(self._unknown_settings | info.settings.as_json())
        values = [FORMAT_VERSION, __version__, relative, absolute, info.checksum, int(info.width)]
        values += [int(info.height), float(info.pixel_size), info.model, settings]
        row = {name: np.array([value]) for name, value in zip(_INFO_FIELDS, values, strict=True)}
        if info.image and info.image == self._stored_image:
            del row["image"], row["image_absolute"]
        table = Table(self.db, "section")
        table.write(row | {"fid": np.array([*table.read([])["fid"], 1][:1])})
        self.db.executemany(
            "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ? WHERE table_name = ?",
            [(*info.frame.bounds, name) for name in LAYERS],
        )

    def _read_info(self) -> SectionInfo:
        rows = Table(self.db, "section").read() if has_table(self.db, "section") else {}
        row = {name: values[0] for name, values in rows.items() if len(values)}
        if not isinstance(row.get("format_version"), int):
            raise SectionError(
                f"{self.path} is not a Xylem section file. Make one with `xylem segment`, under another name."
            )
        self.format_version = row["format_version"]
        if self.format_version > FORMAT_VERSION:
            raise SectionError(
                f"{self.path} has format version {row['format_version']}, from a newer Xylem. "
                f"This one reads up to version {FORMAT_VERSION}: update Xylem."
            )
        try:
            places = [
                self.path.resolve().parent / row[key] for key in ("image", "image_absolute") if row[key]
            ]
            places = list(dict.fromkeys(place.resolve() for place in places))
            present = [place for place in places if os.path.isfile(place)]
            if len(present) > 1:  # another image may have the same name
                present.sort(key=lambda place: checksum(place) != row["checksum"])
            image = next(iter(present + places), None)
            sizes = int(row["width_px"]), int(row["height_px"]), float(row["pixel_size_um"])
            if not all(0 < size < math.inf for size in sizes):
                raise ValueError("a size is not positive")
            stored = dict(json.loads(row["settings"]))
            self._unknown_settings = {
                key: stored[key] for key in stored.keys() - Settings.__struct_encode_fields__
            }
            settings = msgspec.convert(stored, Settings, strict=False)
            return SectionInfo(image, row["checksum"], *sizes, row["model"], settings)
        except (KeyError, TypeError, ValueError, InputError) as error:
            raise SectionError(
                f"The table `section` of {self.path} is damaged ({error}). Restore the file from a copy."
            ) from error


@contextmanager
def reading(path: str | Path) -> Iterator[SectionFile]:
    """The file as it is at one moment. One of an earlier format is read from an upgraded copy."""
    with _connection(Path(path)) as db, ExitStack() as stack:
        if (store := SectionFile(db, Path(path))).format_version < FORMAT_VERSION:
            copy = stack.enter_context(closing(sqlite3.connect("", isolation_level=None)))  # a temporary file
            db.backup(copy)
            add_geometry_functions(db := copy)
            db.execute("BEGIN")
            SectionFile(db, store.path).upgrade()
            db.execute("COMMIT")
        ensure_model_output(db, "temp")
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        yield SectionFile(db, Path(path))


@contextmanager
def updating(path: str | Path) -> Iterator[SectionFile]:
    """Change the file and its `info` in one transaction."""
    with _locked(Path(path)) as store:
        if (expected := _expected.get()) and expected != store.digest():
            raise _DisturbedError(f"{path} keeps being changed by another program. Wait until that is done.")
        yield store
        store.save_info()
        store.db.execute("COMMIT")


def header(path: str | Path) -> tuple[SectionInfo, int]:
    """What the table `section` says, which needs no upgrade, and the file's format version."""
    with _connection(Path(path)) as db:
        store = SectionFile(db, Path(path))
        return store.info, store.format_version


def undisturbed(path: str | Path, change: Callable[[], R]) -> R:
    """Run a function that reads a section and then updates it once, again if anything is saved meanwhile."""

    def attempt() -> R:
        with _locked(Path(path)) as store:
            token = _expected.set(store.digest())
        try:
            return change()
        finally:
            _expected.reset(token)

    for _ in range(ATTEMPTS - 1):
        with suppress(_DisturbedError):
            return attempt()
    return attempt()


@contextmanager
def creating(scratch: Path, path: Path, info: SectionInfo) -> Iterator[SectionFile]:
    """Build at `scratch` the file that is meant for `path`. The caller indexes the vessels."""
    scratch.touch()
    with _connection(scratch, path) as db:
        for statement in ("PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", "BEGIN"):
            db.execute(statement)
        create_geopackage(db)
        vessels = LAYERS["vessels"]
        Table.create(db, "vessels", vessels.fields, vessels.description, vessels.geometry_type)
        store = SectionFile(db, path, info)
        for name in LAYERS:
            store.writable(name)
        Table.create(db, "section", _INFO_FIELDS, "Where the vessels came from")
        ensure_model_output(db)
        add_styles(db, list(LAYERS))
        yield store
        store.save_info()
        db.execute("COMMIT")


@contextmanager
def editor_consents() -> Iterator[None]:
    """Allow writing although QGIS has the file in edit mode. For the plugin, which saves its edits first."""
    token = _editor_consents.set(True)
    try:
        yield
    finally:
        _editor_consents.reset(token)


def flush(path: str | Path) -> None:
    """Move saved work out of the -wal file. Until QGIS closes the section, a copy would lack it."""
    with _connection(Path(path)) as db:
        db.execute("PRAGMA wal_checkpoint(FULL)")


def is_taken(path: Path) -> bool:
    """Whether a file with content has this name."""
    return path.is_file() and path.stat().st_size > 0


def check_writable(path: str | Path, overwrite: bool = False) -> None:
    """Refuse now what would be refused after the work is done."""
    path = Path(path)
    if path.is_dir() or path.suffix.lower() != ".gpkg":
        raise SectionError(f"{path} cannot be a section file. Give a file name that ends in .gpkg.")
    if not is_taken(path):
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise SectionError(f"Nothing can be written in {folder}. Choose another folder for {path.name}.")
    elif overwrite:
        with _locked(path):
            return
    else:
        raise SectionError(
            f"{path} exists. Choose another name, or use --overwrite, which keeps your drawn work."
        )


@contextmanager
def _locked(path: Path) -> Iterator[SectionFile]:
    with _connection(path) as db:
        SectionFile(db, path)  # a foreign file is left exactly as it is
        if not _editor_consents.get():
            # QGIS edits in WAL mode. Leaving that mode fails while it does, and recovers what a crash left.
            db.execute("PRAGMA journal_mode = DELETE")
        db.execute("BEGIN IMMEDIATE")
        ensure_model_output(db)
        if (store := SectionFile(db, path)).format_version < FORMAT_VERSION:
            store.upgrade()
            db.execute("COMMIT")
            db.execute("BEGIN IMMEDIATE")
        yield SectionFile(db, path)


@contextmanager
def _connection(path: Path, shown: Path | None = None) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise SectionError(
            f"{path} is a folder, not a section file." if path.is_dir() else f"{path} does not exist."
        )
    try:
        # Not read-only even for readers: rolling back after a crash needs write access.
        with closing(sqlite3.connect(path, LOCK_SECONDS, isolation_level=None)) as db:
            add_geometry_functions(db)
            yield db
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's complaint may quote damaged bytes
        raise SectionError(_explain(error, shown or path)) from error


def _explain(error: Exception, path: Path) -> str:
    match getattr(error, "sqlite_errorcode", 0) & 255:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return (
                f"{path} is being edited in QGIS or another program. Save there, and close it or its layers."
            )
        case sqlite3.SQLITE_NOTADB:
            return f"{path} is not a Xylem section file. Give the .gpkg file that `xylem segment` made."
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return f"{path} was not written: the disk is full or failing ({error}). Make room and try again."
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return f"No permission for {path} or its folder ({error}). Copy it to a folder of your own."
        case sqlite3.SQLITE_CONSTRAINT:
            return f"{path} was not written: a field has a rule that forbids it ({error}). Remove that rule."
    return f"{path} is truncated or damaged ({error}). Restore it from a copy."
