"""Vessels as a label image of the size of the micrograph, written tile by tile."""

from pathlib import Path

import numpy as np
import rasterio
import rasterio.features
import rasterio.shutil
from rasterio.io import MemoryFile
from rasterio.transform import Affine

from xylem_core.anatomy.outlines import OutlineStore
from xylem_core.atomic import atomic_path
from xylem_core.errors import InputError
from xylem_core.imaging.tiled import tiled_tiff
from xylem_core.schema.coordinates import to_pixels
from xylem_core.section import SectionInfo


def write_label_mask(outlines: OutlineStore, ids: np.ndarray, info: SectionInfo, path: Path) -> None:
    """TIFF or PNG. A pixel holds the id of the vessel that its centre is in, or 0."""
    dtype, png = "uint16" if ids.max(initial=0) < 2**16 else "uint32", path.suffix.lower() == ".png"
    if png and dtype != "uint16":
        raise InputError(f"A PNG holds labels up to 65,535, and these reach {ids.max():,}. Write a .tif.")

    def labels(*window: int) -> np.ndarray:
        found = outlines.within(*info.box(window).bounds)
        shapes = zip(to_pixels(outlines[found], info.pixel_size), ids[found].tolist(), strict=True)
        return rasterio.features.rasterize(
            shapes, window[2:], transform=Affine.translation(*window[1::-1]), dtype=dtype
        )

    # GDAL keeps quiet about a disk that fills up as it closes a file. Compressed labels fit in memory.
    with MemoryFile(ext="tif") as tiff, MemoryFile(ext="png") as copy, atomic_path(path) as temporary:
        with tiled_tiff(tiff.name, (info.height, info.width, 1), dtype, labels, compress="deflate") as mask:
            if png:
                rasterio.shutil.copy(mask, copy.name, driver="PNG")
        temporary.write_bytes((copy if png else tiff).getbuffer())
