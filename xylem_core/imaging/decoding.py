"""Image files through GDAL, decoded once."""

import re
import shutil
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from xylem_core.errors import ImageError
from xylem_core.imaging import raster
from xylem_core.imaging.raster import Ranges, Raster, Shape

# Formats that can refer to other files or to the network, such as VRT, are left out on purpose.
_DRIVERS = ["GTiff", "JPEG", "PNG", "BMP", "GIF", "WEBP", "JP2OpenJPEG"]


_GDAL_OPTIONS = {
    "GDAL_CACHEMAX": 32 * 2**20,
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # no world files or other side files
    "GDAL_PAM_ENABLED": False,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or damaged data would be filled with grey
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # that shortcut does not notice a truncated file
}


class FileRaster(Raster):
    """Pixels of a file. Opening reads only the header."""

    def __init__(self, path: Path) -> None:
        self.path, self._scratch = path.resolve(), ExitStack()
        with _decoding(str(path)):
            self._sources = self._open(path)
        source = self._sources[0]
        self.height, self.width, self.bands = source.height, source.width, source.count * len(self._sources)
        if source.dtypes[0].startswith("complex"):
            raise ImageError(f"{path} holds complex numbers, not a picture.")
        self.dtype, self.driver = np.dtype(source.dtypes[0]), source.driver
        kinds = [kind.name for kind in source.colorinterp]
        self.has_alpha = kinds[-1] == "alpha"
        if kinds[0] == "palette" and self.bands == 1:
            self.palette = np.array(list(source.colormap(1).values()), np.uint8)
        self.tags = source.tags() | source.tags(1, ns="IMAGE_STRUCTURE")
        self._lock, self._pixels = threading.Lock(), np.empty(0)

    def close(self) -> None:
        """Release the file and any copy of it."""
        with self._lock:
            for source in self._sources:
                source.close()
            self._scratch.close()
            self._pixels = np.empty(0)

    def _open(self, path: Path) -> list[Any]:
        """The picture's page, or one for each of its colours."""
        with path.open("rb") as file:
            if file.read(2) not in (b"II", b"MM"):
                return [rasterio.DatasetReader(path.resolve(), driver=_DRIVERS)]
        from xylem_core.imaging.tiff import find_picture  # only a TIFF pays for importing tifffile

        offsets, self.pixel_sides = find_picture(path)
        return [
            rasterio.DatasetReader(f"GTIFF_DIR:off:{offset}:{self.path}", driver=["GTiff"])
            for offset in offsets
        ]

    def _read(self, window: Ranges, shape: Shape) -> np.ndarray:
        with self._lock, _decoding(self.name):
            if self.height * self.width * self.bands * self.dtype.itemsize > raster.MEMORY_BYTES:
                if self._sources[0].block_shapes[0][1] >= self.width > 256:
                    self._sources = [self._tiled_copy(source) for source in self._sources]
                return self._decode(window, shape)
            if not self._pixels.size:
                self._pixels = self._decode(None, (self.height, self.width))
        return super()._read(window, shape)

    def _decode(self, window: Ranges | None, shape: Shape) -> np.ndarray:
        pixels = np.empty((*shape, self.bands), self.dtype)
        for source, planes in zip(
            self._sources, np.split(pixels.transpose(2, 0, 1), len(self._sources)), strict=True
        ):
            source.read(out=planes, window=window, resampling=Resampling.average)
        return pixels

    def _tiled_copy(self, source: Any) -> Any:
        """JPEG, PNG and TIFF strips decode only in whole rows, so each row is decoded once and stored."""
        folder = Path(self._scratch.enter_context(tempfile.TemporaryDirectory(prefix="xylem-")))
        needed = self.height * self.width * source.count * self.dtype.itemsize
        if shutil.disk_usage(folder).free < 1.1 * needed:
            raise ImageError(
                f"Decoding {self.name} needs {needed / 1e9:.1f} GB in {folder.parent}. Set TMPDIR to a "
                "folder with more room, or save the image as a tiled TIFF."
            )
        with source:
            rasterio.shutil.copy(source, folder / "copy", "GTiff", tiled=True, blockysize=32, bigtiff=True)
        return rasterio.DatasetReader(folder / "copy")


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        with (
            rasterio.Env(**_GDAL_OPTIONS),
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        ):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if "not recognized as" in str(cause):
            raise ImageError(
                f"{name} is not an image that Xylem reads. Use TIFF, PNG, JPEG or BMP."
            ) from error
        if "require libjpeg to allocate" in str(cause):
            raise ImageError(
                f"{name} is a progressive JPEG too large to decode in parts. Save it as a TIFF or plain JPEG."
            ) from error
        if "codec" in str(cause).lower() or "compression support" in str(cause):
            raise ImageError(
                f"{name} is compressed in a way that Xylem does not read. Save it as a plain TIFF."
            ) from error
        detail = re.sub(r"\(this error can be turned.*", "", str(cause)).strip()
        raise ImageError(
            f"{name} is truncated or damaged ({detail}). Copy it again, or save it again as a TIFF."
        ) from error
