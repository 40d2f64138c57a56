"""A copy of the image that QGIS pans quickly: tiled, with overviews, in the colours that the model sees."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import Resampling

from xylem_core.atomic import atomic_path
from xylem_core.errors import ImageError
from xylem_core.imaging.image import Image
from xylem_core.imaging.tiled import TILE, tiled_tiff
from xylem_core.progress import Progress
from xylem_core.schema.coordinates import SLIDE_CRS

CACHE_BYTES = 4 * 10**9
LOSSLESS_PIXELS = 32 * 10**6


def display_copy(image: Image, checksum: str, pixel_size: float, cache: Path, progress: Progress) -> Path:
    """A VRT that places the cached copy in section coordinates."""
    copy = cache / f"{checksum[:24]}.tif"
    if not copy.exists():
        _make_room(cache)
        with atomic_path(copy) as partial:
            _write_pyramid(image, partial, progress)
            if shutil.disk_usage(cache).free < 2**20:  # GDAL keeps quiet about a disk that fills up
                raise ImageError(
                    f"The disk of {cache} is full, so the image cannot be shown. Make room there."
                )
    copy.touch()
    # One name for each pixel size: QGIS writes its own idea of a VRT back when it closes it.
    placed = copy.with_name(f"{copy.stem}-{pixel_size!r}.vrt")
    if not placed.exists():
        with atomic_path(placed) as partial:
            partial.write_text(_vrt(image, copy.name, pixel_size / 1000), encoding="utf-8")
    return placed


def _write_pyramid(image: Image, path: Path, progress: Progress) -> None:
    def read(top: int, *window: Any) -> np.ndarray:
        progress("Preparing the image", 0.7 * top / image.height)
        return image.read(top, *window)

    lossy = image.width * image.height > LOSSLESS_PIXELS
    colours = {"compress": "jpeg", "jpeg_quality": 90, "photometric": "ycbcr"} if lossy else {}
    with tiled_tiff(path, (image.height, image.width, 3), "uint8", read, **colours) as copy:
        levels = (max(image.width, image.height) // (2 * TILE)).bit_length()
        copy.build_overviews([2 << level for level in range(levels)], Resampling.average)


def _vrt(image: Image, name: str, step: float) -> str:
    bands = "".join(
        f'<VRTRasterBand dataType="Byte" band="{band}"><ColorInterp>{colour}</ColorInterp><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>{band}</SourceBand>'
        "</SimpleSource></VRTRasterBand>"
        for band, colour in enumerate(("Red", "Green", "Blue"), 1)
    )
    return (
        f'<VRTDataset rasterXSize="{image.width}" rasterYSize="{image.height}"><SRS>{SLIDE_CRS}</SRS>'
        f"<GeoTransform>0, {step!r}, 0, 0, 0, {-step!r}</GeoTransform>{bands}</VRTDataset>"
    )


def _make_room(cache: Path) -> None:
    """Remove the copies that were opened longest ago."""
    used = 0
    for copy in sorted(cache.rglob("*.tif"), key=lambda path: -path.stat().st_mtime):
        used += copy.stat().st_size
        if used > CACHE_BYTES:
            for path in copy.parent.glob(f"{copy.stem}*"):
                with suppress(PermissionError):  # Windows: another QGIS shows it
                    path.unlink()
