"""Writing an image of any size as a tiled TIFF, in little memory."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

TILE = 512
_COLUMNS = 16 * TILE  # written at a time


@contextmanager
def tiled_tiff(
    path: str | Path, shape: tuple[int, int, int], dtype: Any, read: Callable[..., np.ndarray], **options: Any
) -> Iterator[Any]:
    """Write the file, and keep it open for more, such as overviews.

    Parameters
    ----------
    path, dtype
        Of the new file.
    shape
        Rows, columns and bands.
    read
        Gives the pixels of (top, left, height, width).
    **options
        GDAL's creation options.
    """
    height, width, bands = shape
    options |= {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "bigtiff": "if_safer"}
    with (
        rasterio.Env(GDAL_CACHEMAX=2**27, GDAL_PAM_ENABLED=False, JPEG_QUALITY_OVERVIEW=90),
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.open(path, "w", "GTiff", width, height, bands, dtype=dtype, **options) as tiff,
    ):
        for top, left in product(range(0, height, TILE), range(0, width, _COLUMNS)):
            bottom, right = min(top + TILE, height), min(left + _COLUMNS, width)
            pixels = np.atleast_3d(read(top, left, bottom - top, right - left))
            tiff.write(pixels.transpose(2, 0, 1), window=((top, bottom), (left, right)))
        yield tiff
