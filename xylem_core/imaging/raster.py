"""The stored pixels of an image file, decoded once and then read by window from any thread."""

import re
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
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


class Raster:
    """Pixels as (rows, columns, bands), held in an array."""

    path: Path | None = None
    driver = ""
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
        return str(self.path or "The array")

    @property
    def strip_rows(self) -> int:
        return max(1, STRIP_BYTES // (self.width * self.bands * self.dtype.itemsize))

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A copy of a window, which must lie inside the image."""
        if not (0 <= top < top + height <= self.height and 0 <= left < left + width <= self.width):
            raise ImageError(
                f"The window of {width} × {height} px at column {left}, row {top} "
                f"is not inside the image of {self.width} × {self.height} px."
            )
        return self._read(top, left, height, width)

    def strips(self) -> Iterator[np.ndarray]:
        """The whole image from top to bottom."""
        for top in range(0, self.height, self.strip_rows):
            yield self.read(top, 0, min(self.strip_rows, self.height - top), self.width)

    def close(self) -> None:
        """Release the file, if any."""

    def _read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        return self._pixels[top : top + height, left : left + width].copy()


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

        self._lock = threading.Lock()
        self._decoded_rows = 0
        self._spool: Any = None

    def close(self) -> None:
        with self._lock:
            self._source.close()
            self._pixels = np.empty(0)
            if self._spool:
                self._spool.close()

    def _read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        with self._lock:
            if self.height * self.width * self.bands * self.dtype.itemsize <= MEMORY_BYTES:
                if not self._decoded_rows:
                    self._pixels = self._decode(0, 0, self.height, self.width)
                    self._decoded_rows = self.height
            elif self._source.block_shapes[0][1] < self.width:  # tiles can be decoded one by one
                return self._decode(top, left, height, width)
            else:
                self._spool_until(top + height)
                return self._read_spool(top, left, height, width)
        return super()._read(top, left, height, width)

    def _decode(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        pixels = np.empty((height, width, self.bands), self.dtype)
        with _decoding(self.name):
            self._source.read(
                out=pixels.transpose(2, 0, 1), window=((top, top + height), (left, left + width))
            )
        return pixels

    def _spool_until(self, bottom: int) -> None:
        """JPEG, PNG and TIFF strips decode only in whole rows, so each row is decoded once and stored."""
        self._spool = self._spool or tempfile.TemporaryFile(prefix="xylem-")  # noqa: SIM115
        while self._decoded_rows < bottom:
            block = self._source.block_shapes[0][0]
            rows = min(max(1, self.strip_rows // block) * block, self.height - self._decoded_rows)
            strip = self._decode(self._decoded_rows, 0, rows, self.width)
            try:
                self._spool.seek(self._decoded_rows * strip[0].nbytes)
                self._spool.write(strip)
                self._spool.flush()
            except OSError as error:
                raise ImageError(
                    f"Decoding {self.name} needs {self.height * strip[0].nbytes / 1e9:.1f} GB in "
                    f"{tempfile.gettempdir()} ({error.strerror}). Set TMPDIR to a folder with more room, "
                    "or save the image as a tiled TIFF."
                ) from error
            self._decoded_rows += rows

    def _read_spool(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        window = np.empty((height, width, self.bands), self.dtype)
        pixel_bytes = self.bands * self.dtype.itemsize
        for row, values in enumerate(window, top):
            self._spool.seek((row * self.width + left) * pixel_bytes)
            self._spool.readinto(values)
        return window


def open_raster(source: str | Path | np.ndarray) -> Raster:
    return Raster(source) if isinstance(source, np.ndarray) else FileRaster(Path(source))


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        with rasterio.Env(**_GDAL_OPTIONS):
            yield
    except RasterioError as error:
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
    with _decoding(str(path)), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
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
    # Smaller pages are pyramid levels or thumbnails. ImageJ lists only one page of a very large stack.
    pages = re.findall(r"\((\d+)P x (\d+)L", " ".join(source.tags(ns="SUBDATASETS").values()))
    planes = sum(int(width) >= source.width and int(height) >= source.height for width, height in pages)
    if stack := re.match(r"ImageJ=.*?\nimages=(\d+)", source.tags().get("TIFFTAG_IMAGEDESCRIPTION", "")):
        planes = int(stack[1])
    if planes > 1:
        raise ImageError(
            f"{path} is a stack of {planes} planes or channels. Save one flat picture: in Fiji, use "
            "Image > Stacks > Z Project for planes, or Image > Type > RGB Color for channels."
        )
    if source.dtypes[0].startswith("complex"):
        raise ImageError(f"{path} holds complex numbers, not a picture.")
