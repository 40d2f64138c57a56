"""Vessels as a label image of the size of the micrograph, written tile by tile."""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
import rasterio.features
import rasterio.shutil
import shapely
from rasterio.errors import NotGeoreferencedWarning
from rasterio.transform import Affine
from rasterio.windows import Window

from xylem_core.errors import InputError
from xylem_core.formats.atomic import atomic_path
from xylem_core.imaging.coordinates import to_pixels, to_section
from xylem_core.section import SectionInfo
from xylem_core.vessels.store import OutlineStore

__all__ = ["write_label_mask"]

TILE = 2048


def write_label_mask(outlines: OutlineStore, ids: np.ndarray, info: SectionInfo, path: Path) -> None:
    """TIFF or PNG. A pixel holds the id of the vessel that its centre is in, or 0."""
    dtype, png = "uint16" if ids.max(initial=0) < 2**16 else "uint32", path.suffix.lower() == ".png"
    if png and dtype != "uint16":
        raise InputError(f"A PNG holds labels up to 65,535, and these reach {ids.max():,}. Write a .tif.")
    layout = {
        "tiled": True,
        "blockxsize": 512,
        "blockysize": 512,
        "compress": "deflate",
        "bigtiff": "if_safer",
    }
    with (
        atomic_path(path) as temporary,
        rasterio.Env(GDAL_CACHEMAX=2**27, GDAL_PAM_ENABLED=False),
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
    ):
        tiff = temporary.with_suffix(".tif") if png else temporary
        with rasterio.open(tiff, "w", "GTiff", info.width, info.height, 1, dtype=dtype, **layout) as mask:
            for top, left in product(range(0, info.height, TILE), range(0, info.width, TILE)):
                height, width = min(TILE, info.height - top), min(TILE, info.width - left)
                tile = to_section(shapely.box(left, top, left + width, top + height), info.pixel_size)
                if len(found := outlines.within(*tile.bounds)):
                    shapes = zip(
                        to_pixels(outlines[found], info.pixel_size), ids[found].tolist(), strict=True
                    )
                    labels = rasterio.features.rasterize(
                        shapes, (height, width), transform=Affine.translation(left, top), dtype=dtype
                    )
                    mask.write(labels, 1, window=Window(left, top, width, height))
        if png:
            rasterio.shutil.copy(tiff, temporary, driver="PNG")
