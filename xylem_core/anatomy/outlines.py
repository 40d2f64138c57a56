"""Very many outlines in little memory."""

from collections.abc import Iterable, Iterator

import numpy as np
import shapely

UNPACKED = 150_000  # further outlines are kept as WKB, which takes under half the memory
CHUNK = 20_000


class OutlineStore:
    """Polygons by position, with their `bounds` at hand."""

    def __init__(self, chunks: Iterable[np.ndarray]) -> None:
        shapes, bounds, count = [np.empty(0, object)], [np.empty((0, 4))], 0
        for polygons in chunks:
            count += len(polygons)
            shapes.append(polygons if count <= UNPACKED else shapely.to_wkb(polygons))
            bounds.append(shapely.bounds(polygons))
        self._shapes, self.bounds = np.concatenate(shapes), np.concatenate(bounds)

    def __len__(self) -> int:
        return len(self._shapes)

    def __getitem__(self, chosen: np.ndarray | slice) -> np.ndarray:
        shapes = self._shapes[chosen].copy()
        packed = ~shapely.is_geometry(shapes)
        shapes[packed] = shapely.from_wkb(shapes[packed])
        return shapes

    def chunks(self) -> Iterator[slice]:
        """Slices that are small enough to unpack at once."""
        return (slice(start, start + CHUNK) for start in range(0, len(self), CHUNK))

    def within(self, left: float, bottom: float, right: float, top: float) -> np.ndarray:
        """The positions of those whose bounds reach into a box."""
        rows = np.flatnonzero((self.bounds[:, 3] >= bottom) & (self.bounds[:, 1] <= top))
        return rows[(self.bounds[rows, 2] >= left) & (self.bounds[rows, 0] <= right)]
