"""What the model produced, kept so that corrections can be told from it, whichever tool made them.

Outlines are little-endian float32 (column, row) pairs. In pixels, they outlast a new pixel size.
"""

import json
import sqlite3

import numpy as np
import shapely

from xylem_core.anatomy.polygons import repaired
from xylem_core.section.geopackage import has_table

WOOD = 0  # the wood's number; vessels have their vessel_id


def ensure_model_output(db: sqlite3.Connection, schema: str = "main") -> None:
    """A copy made layer by layer has none. All its vessels then count as the user's."""
    if not has_table(db, "xylem_model_output"):
        db.execute(
            f"CREATE TABLE {schema}.xylem_model_output (id INTEGER PRIMARY KEY, outline BLOB NOT NULL)"
        )


class ModelOutput:
    """The recorded outlines, by vessel number. They are given and taken in mm."""

    def __init__(self, db: sqlite3.Connection, pixel_size: float) -> None:
        self._db, self._step = db, np.array([pixel_size, -pixel_size]) / 1000

    def ids(self) -> np.ndarray:
        """All recorded numbers."""
        return np.fromiter(
            (number for (number,) in self._db.execute("SELECT id FROM xylem_model_output")), np.int64
        )

    def has(self, number: int) -> bool:
        """Whether this number is recorded."""
        return bool(self._outlines(np.array([number]))[0])

    def last_id(self) -> int:
        """The highest recorded number, or 0."""
        return self._db.execute("SELECT max(id) FROM xylem_model_output").fetchone()[0] or 0

    def add(self, ids: np.ndarray, geometries: np.ndarray) -> None:
        """Record outlines under these numbers."""
        data = (shapely.get_coordinates(geometries) / self._step).astype("<f4").tobytes()
        ends = (8 * np.cumsum(shapely.get_num_coordinates(geometries))).tolist()
        outlines = [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        self._db.executemany(
            "REPLACE INTO xylem_model_output VALUES (?, ?)", zip(ids.tolist(), outlines, strict=True)
        )

    def remove(self, ids: np.ndarray) -> None:
        """Forget these numbers."""
        self._db.executemany("DELETE FROM xylem_model_output WHERE id = ?", zip(ids.tolist()))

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
        query = "SELECT id, outline FROM xylem_model_output WHERE id IN (SELECT value FROM json_each(?))"
        found = dict(self._db.execute(query, [json.dumps(ids.tolist())]))
        return np.array([found.get(number, b"") for number in ids.tolist()], object)
