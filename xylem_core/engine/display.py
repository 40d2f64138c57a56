"""A copy of the image that QGIS pans quickly: tiled, with overviews, in the colours that the model sees."""

import warnings
from contextlib import suppress
from pathlib import Path

import rasterio
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning

from xylem_core.formats.atomic import atomic_path
from xylem_core.imaging.coordinates import SLIDE_CRS
from xylem_core.imaging.image import Image
from xylem_core.progress import Progress

CACHE_BYTES = 4 * 10**9
LOSSLESS_PIXELS = 32 * 10**6
TILE = 512
_BLOCK_COLUMNS = 16 * TILE


def display_copy(image: Image, checksum: str, pixel_size: float, cache: Path, progress: Progress) -> Path:
    """A VRT that places the cached copy in section coordinates."""
    copy = cache / f"{checksum[:24]}.tif"
    if not copy.exists():
        _make_room(cache)
        with atomic_path(copy) as partial:
            _write_pyramid(image, partial, progress)
    copy.touch()
    # One name for each pixel size: QGIS writes its own idea of a VRT back when it closes it.
    placed = copy.with_name(f"{copy.stem}-{pixel_size!r}.vrt")
    if not placed.exists():
        with atomic_path(placed) as partial:
            partial.write_text(_vrt(image, copy.name, pixel_size / 1000), encoding="utf-8")
    return placed


def _write_pyramid(image: Image, path: Path, progress: Progress) -> None:
    lossy = image.width * image.height > LOSSLESS_PIXELS
    layout = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "bigtiff": "if_safer"}
    colours = {"compress": "jpeg", "jpeg_quality": 90, "photometric": "ycbcr"} if lossy else {}
    size = {"width": image.width, "height": image.height, "count": 3, "dtype": "uint8"}
    with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=128 * 2**20, JPEG_QUALITY_OVERVIEW=90):
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        with rasterio.open(path, "w", "GTiff", **size, **layout, **colours) as copy:
            for top in range(0, image.height, TILE):
                progress("Preparing the image", 0.7 * top / image.height)
                rows = min(TILE, image.height - top)
                for left in range(0, image.width, _BLOCK_COLUMNS):
                    columns = min(_BLOCK_COLUMNS, image.width - left)
                    window = ((top, top + rows), (left, left + columns))
                    copy.write(image.read(top, left, rows, columns).transpose(2, 0, 1), window=window)
            levels = (max(image.width, image.height) // (2 * TILE)).bit_length()
            if levels:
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
