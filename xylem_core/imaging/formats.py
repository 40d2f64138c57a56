"""Which files are images, and what opens them."""

from pathlib import Path

import numpy as np

from xylem_core.errors import ImageError
from xylem_core.imaging.decoding import FileRaster
from xylem_core.imaging.raster import Picture, Raster

SLIDE_SUFFIXES = {".bif", ".mrxs", ".ndpi", ".scn", ".svs", ".svslide", ".vms", ".vmu"}
IMAGE_SUFFIXES = {
    ".bmp",
    ".btf",
    ".gif",
    ".jp2",
    ".jpeg",
    ".jpg",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
} | SLIDE_SUFFIXES
# Makers' own formats that Xylem does not read. Several are TIFF files that hold only a label or a thumbnail.
CLOSED_SUFFIXES = {".czi", ".isyntax", ".lif", ".nd2", ".oir", ".vsi", ".zvi"}
MAX_PIXELS, MAX_SIDE = 20 * 10**9, 1_000_000


def open_raster(source: Picture) -> Raster:
    """Open a file, or wrap an array."""
    if isinstance(source, np.ndarray):
        return Raster(source)
    path = Path(source)
    if not path.is_file():
        raise ImageError(f"{path} is a folder, not an image." if path.is_dir() else f"{path} does not exist.")
    if path.suffix.lower() in CLOSED_SUFFIXES:
        raise ImageError(
            f"{path} is in a microscope maker's own format. Export it at full resolution as OME-TIFF, "
            "with the microscope's software, QuPath or Fiji."
        )
    raster = _open_slide(path) if path.suffix.lower() in SLIDE_SUFFIXES else FileRaster(path)
    if raster.width * raster.height > MAX_PIXELS or max(raster.width, raster.height) > MAX_SIDE:
        raster.close()
        raise ImageError(
            f"{path} claims {raster.width} × {raster.height} px. The limit is {MAX_PIXELS // 10**9} "
            f"gigapixels and {MAX_SIDE:,} px a side: the file is damaged, or must be cut into parts."
        )
    return raster


def _open_slide(path: Path) -> Raster:
    import openslide

    from xylem_core.imaging.slides import SlideRaster

    plain_tiff = path.suffix.lower() == ".svs" and not openslide.OpenSlide.detect_format(path)
    return FileRaster(path) if plain_tiff else SlideRaster(path)
