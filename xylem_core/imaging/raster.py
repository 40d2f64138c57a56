"""Stored pixels that are read by window, from any thread."""

import math
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import numpy as np

from xylem_core.errors import ImageError
from xylem_core.imaging.checksum import checksum

MEMORY_BYTES = 256 * 2**20  # larger images are decoded into a temporary file
STRIP_BYTES = 32 * 2**20


Picture = str | Path | np.ndarray  # a file, or the pixels themselves
Shape = tuple[int, int]
Ranges = tuple[tuple[int, int], tuple[int, int]]  # of rows and of columns


class Raster:
    """Pixels as (rows, columns, bands), held in an array."""

    path: Path | None = None
    driver = ""
    pixel_sides: tuple[float, float] | None = None  # µm, by the file's calibration
    palette: np.ndarray | None = None  # RGBA for each value

    def __init__(self, array: np.ndarray) -> None:
        if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "buif":
            raise ImageError(
                f"An image must be numbers as (rows, columns) or (rows, columns, channels), "
                f"not {array.dtype} of shape {array.shape}."
            )
        self._pixels = np.atleast_3d(array)
        self.height, self.width, self.bands = self._pixels.shape
        self.dtype = array.dtype
        self.has_alpha = self.bands in (2, 4)
        self.tags: dict[str, str] = {}

    @property
    def name(self) -> str:
        """For messages."""
        return str(self.path or "The array")

    @property
    def checksum(self) -> str:
        """The SHA-256 of the file, or of an array's values."""
        return (
            checksum(self.path) if self.path else sha256(np.ascontiguousarray(self._pixels).data).hexdigest()
        )

    @property
    def strip_rows(self) -> int:
        """How many rows make a strip of bounded size."""
        return max(1, STRIP_BYTES // (self.width * self.bands * self.dtype.itemsize))

    def read(self, top: int, left: int, height: int, width: int, shape: Shape | None = None) -> np.ndarray:
        """A copy of a window inside the image. One too large to hold comes reduced to `shape`, if given."""
        if not (0 <= top < top + height <= self.height and 0 <= left < left + width <= self.width):
            raise ImageError(
                f"The window of {width} × {height} px at column {left}, row {top} "
                f"is not inside the image of {self.width} × {self.height} px."
            )
        large = height * width * self.bands * self.dtype.itemsize > MEMORY_BYTES // 3
        return self._read(
            ((top, top + height), (left, left + width)),
            shape if large and shape and shape[0] < height else (height, width),
        )

    def strips(self) -> Iterator[np.ndarray]:
        """The whole image from top to bottom."""
        for top in range(0, self.height, self.strip_rows):
            yield self.read(top, 0, min(self.strip_rows, self.height - top), self.width)

    def samples(self) -> Iterator[np.ndarray]:
        """Up to sixteen strips that are spread over the image, or all of a small one."""
        for top in range(0, self.height, self.strip_rows * math.ceil(self.height / self.strip_rows / 16)):
            yield self.read(top, 0, min(self.strip_rows, self.height - top), self.width)

    def close(self) -> None:
        """Release the file, if any."""

    def _read(self, window: Ranges, shape: Shape) -> np.ndarray:
        return self._pixels[slice(*window[0]), slice(*window[1])].copy()
