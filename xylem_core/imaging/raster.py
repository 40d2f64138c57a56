"""The stored pixels of an image file, decoded once and then read by window from any thread."""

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
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from xylem_core.errors import ImageError
from xylem_core.imaging.formats import SLIDE_SUFFIXES

MAX_PIXELS = 20 * 10**9
MAX_SIDE = 1_000_000
MEMORY_BYTES = 256 * 2**20  # larger images are decoded into a temporary file
STRIP_BYTES = 32 * 2**20

# Formats that can refer to other files or to the network, such as VRT, are left out on purpose.
_DRIVERS = ["GTiff", "JPEG", "PNG", "BMP", "GIF", "WEBP", "JP2OpenJPEG"]
_GDAL_OPTIONS = {
    "GDAL_CACHEMAX": 32 * 2**20,
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # no world files or other side files
    "GDAL_PAM_ENABLED": False,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or damaged data would be filled with grey
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # that shortcut does not notice a truncated file
}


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

    def close(self) -> None:
        """Release the file, if any."""

    def _read(self, window: Ranges, shape: Shape) -> np.ndarray:
        return self._pixels[slice(*window[0]), slice(*window[1])].copy()


class FileRaster(Raster):
    """Pixels of a file. Opening reads only the header."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._source = source = _open(path)
        self.height, self.width, self.bands = source.height, source.width, source.count
        self.dtype = np.dtype(source.dtypes[0])
        self.driver = source.driver
        kinds = [kind.name for kind in source.colorinterp]
        self.has_alpha = kinds[-1] == "alpha"
        self.tags = source.tags()
        if kinds[0] == "palette":
            self.palette = np.array(list(source.colormap(1).values()), np.uint8)
        self.tags |= source.tags(1, ns="IMAGE_STRUCTURE")

        self._lock, self._pixels, self._scratch = threading.Lock(), np.empty(0), ExitStack()
        if self.driver == "GTiff":
            from xylem_core.imaging.tiff import find_picture  # only a TIFF pays for importing tifffile

            self.pixel_sides = find_picture(path).pixel_sides

    def close(self) -> None:
        """Release the file and any copy of it."""
        with self._lock:
            self._source.close()
            self._scratch.close()
            self._pixels = np.empty(0)

    def _read(self, window: Ranges, shape: Shape) -> np.ndarray:
        with self._lock, _decoding(self.name):
            if self.height * self.width * self.bands * self.dtype.itemsize > MEMORY_BYTES:
                if self._source.block_shapes[0][1] >= self.width > 256:
                    self._source = self._tiled_copy()
                return self._decode(window, shape)
            if not self._pixels.size:
                self._pixels = self._decode(None, (self.height, self.width))
        return super()._read(window, shape)

    def _decode(self, window: Ranges | None, shape: Shape) -> np.ndarray:
        pixels = np.empty((*shape, self.bands), self.dtype)
        self._source.read(out=pixels.transpose(2, 0, 1), window=window, resampling=Resampling.average)
        return pixels

    def _tiled_copy(self) -> Any:
        """JPEG, PNG and TIFF strips decode only in whole rows, so each row is decoded once and stored."""
        folder = Path(self._scratch.enter_context(tempfile.TemporaryDirectory(prefix="xylem-")))
        needed = self.height * self.width * self.bands * self.dtype.itemsize
        if shutil.disk_usage(folder).free < 1.1 * needed:
            raise ImageError(
                f"Decoding {self.name} needs {needed / 1e9:.1f} GB in {folder.parent}. Set TMPDIR to a "
                "folder with more room, or save the image as a tiled TIFF."
            )
        with self._source:
            rasterio.shutil.copy(
                self._source, folder / "copy", "GTiff", tiled=True, blockysize=32, bigtiff=True
            )
        return rasterio.DatasetReader(folder / "copy")


def open_raster(source: Picture) -> Raster:
    """Open a file, or wrap an array."""
    return Raster(source) if isinstance(source, np.ndarray) else FileRaster(Path(source))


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
        detail = re.sub(r"\(this error can be turned.*", "", str(cause)).strip()
        raise ImageError(
            f"{name} is truncated or damaged ({detail}). Copy it again, or save it again as a TIFF."
        ) from error


def _open(path: Path) -> Any:
    if not path.is_file():
        raise ImageError(f"{path} is a folder, not an image." if path.is_dir() else f"{path} does not exist.")
    if path.suffix.lower() in SLIDE_SUFFIXES:
        raise ImageError(
            f"{path} is in a microscope maker's own format. Export it at full resolution as OME-TIFF, "
            "with the microscope's software, QuPath or Fiji."
        )
    path.open("rb").close()  # so that a lack of permission is reported as such
    with _decoding(str(path)):
        source = rasterio.DatasetReader(path.resolve(), driver=_DRIVERS)
        try:
            _check_layout(path, source)
        except ImageError:
            source.close()
            raise
    return source


def _check_layout(path: Path, source: Any) -> None:
    if source.width * source.height > MAX_PIXELS or max(source.shape) > MAX_SIDE:
        raise ImageError(
            f"{path} claims {source.width} × {source.height} px. The limit is {MAX_PIXELS // 10**9} "
            f"gigapixels and {MAX_SIDE:,} px a side: the file is damaged, or must be cut into parts."
        )

    if source.dtypes[0].startswith("complex"):
        raise ImageError(f"{path} holds complex numbers, not a picture.")
