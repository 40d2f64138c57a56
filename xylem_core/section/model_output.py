"""What the model produced, kept so that corrections can be told from it, whichever tool made them.

Outlines are little-endian float32 (column, row) pairs. In pixels, they outlast a new pixel size.
"""

import json
import sqlite3
from collections.abc import Iterator

import numpy as np
import shapely

from xylem_core.anatomy.polygons import repaired
from xylem_core.section.geopackage import CHUNK, Rows, has_table, select

WOOD = 0  # the wood's number; vessels have their vessel_id
_TABLES = {
    "xylem_model_output": "",
    "xylem_candidates": ", confidence REAL, doubtful BOOLEAN",
}


def ensure_model_output(db: sqlite3.Connection, schema: str = "main") -> None:
    """A copy made layer by layer has none. All its vessels then count as the user's."""
    for name, more in _TABLES.items():
        if not has_table(db, name):
            db.execute(f"CREATE TABLE {schema}.{name} (id INTEGER PRIMARY KEY, outline BLOB NOT NULL{more})")


class ModelOutput:
    """The recorded outlines, by vessel number. They are given and taken in mm."""

    TABLE = "xylem_model_output"

    def __init__(self, db: sqlite3.Connection, pixel_size: float) -> None:
        self._db, self._step = db, np.array([pixel_size, -pixel_size]) / 1000

    def ids(self) -> np.ndarray:
        """All recorded numbers."""
        return np.fromiter((number for (number,) in self._query("SELECT id FROM {}")), np.int64)

    def has(self, number: int) -> bool:
        """Whether this number is recorded."""
        return bool(self._outlines(np.array([number]))[0])

    def last_id(self) -> int:
        """The highest recorded number, or 0."""
        return self._query("SELECT max(id) FROM {}").fetchone()[0] or 0

    def add(self, ids: np.ndarray, geometries: np.ndarray, *more: np.ndarray) -> None:
        """Record outlines under these numbers, with the values of any further columns."""
        data = (shapely.get_coordinates(geometries) / self._step).astype("<f4").tobytes()
        ends = (8 * np.cumsum(shapely.get_num_coordinates(geometries))).tolist()
        outlines = [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        self._db.executemany(
            f"REPLACE INTO {self.TABLE} VALUES (?, ?{', ?' * len(more)})",
            zip(ids.tolist(), outlines, *(column.tolist() for column in more), strict=True),
        )

    def remove(self, ids: np.ndarray) -> None:
        """Forget these numbers."""
        self._query("DELETE FROM {} WHERE id IN (SELECT value FROM json_each(?))", json.dumps(ids.tolist()))

    def matches(self, ids: np.ndarray, geometries: np.ndarray) -> np.ndarray:
        """Which geometries are still as recorded."""
        outlines, counts = self._outlines(ids), shapely.get_num_coordinates(geometries)
        same = (np.fromiter(map(len, outlines), np.int64, len(ids)) == 8 * counts) & (counts > 0)
        recorded = np.frombuffer(b"".join(outlines[same]), "<f4").reshape(-1, 2)
        points = shapely.get_coordinates(geometries[same]) / self._step
        close = np.abs(points - recorded) <= 1e-4 + 2e-7 * np.abs(recorded)
        same[same] = np.logical_and.reduceat(close.ravel(), 2 * (np.cumsum(counts[same]) - counts[same]))
        return same

    def polygons(self, ids: np.ndarray) -> np.ndarray:
        """The outlines with these numbers."""
        points = [
            np.frombuffer(outline, "<f4").reshape(-1, 2) * self._step for outline in self._outlines(ids)
        ]
        return repaired([shapely.Polygon(ring) for ring in points])

    def _outlines(self, ids: np.ndarray) -> np.ndarray:
        query = "SELECT id, outline FROM {} WHERE id IN (SELECT value FROM json_each(?))"
        found = dict(self._query(query, json.dumps(ids.tolist())))
        return np.array([found.get(number, b"") for number in ids.tolist()], object)

    def _query(self, sql: str, *values: str) -> sqlite3.Cursor:
        return self._db.execute(sql.format(self.TABLE), values)


class SpareOutput(ModelOutput):
    """The candidates that the model doubted, and the vessels that a lesson has set aside.

    A doubtful one has a negative number until it first becomes a vessel.
    """

    TABLE = "xylem_candidates"

    def rows(self) -> Rows:
        """The number, confidence and doubt of each."""
        cells = np.array(self._query("SELECT id, confidence, doubtful FROM {}").fetchall(), float).reshape(
            -1, 3
        )
        return {
            "vessel_id": cells[:, 0].astype(np.int64),
            "confidence": cells[:, 1],
            "doubtful": cells[:, 2] > 0,
        }

    def add_doubtful(self, rows: Rows) -> None:
        """Number and record candidates, which have a `geometry` and a `confidence`."""
        lowest, count = self._query("SELECT min(id) FROM {}").fetchone()[0] or 0, len(rows["geometry"])
        self.add(
            min(lowest, 0) - 1 - np.arange(count), rows["geometry"], rows["confidence"], np.ones(count, bool)
        )

    def doubtful(self) -> Iterator[Rows]:
        """All of a fresh segmentation's, in the chunks that a writer takes."""
        rows = self.rows()
        for start in range(0, len(rows["vessel_id"]), CHUNK):
            chunk = select(rows, slice(start, start + CHUNK))
            yield chunk | {"geometry": self.polygons(chunk["vessel_id"])}
