"""A micrograph as 8-bit RGB, however it was saved."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from xylem_core.errors import ImageError
from xylem_core.imaging.calibration import is_square, resolve_pixel_size, stored_pixel_sides
from xylem_core.imaging.formats import IMAGE_SUFFIXES
from xylem_core.imaging.raster import Raster, open_raster
from xylem_core.imaging.resampling import read_resized

__all__ = ["IMAGE_SUFFIXES", "Image", "open_image", "resolve_pixel_size"]

_log = logging.getLogger(__name__)

_CAMERA_DEPTHS = (8, 10, 12, 14, 16)


class Image:
    """Windows of an open image. They may be read in any order and from any thread."""

    def __init__(self, raster: Raster) -> None:
        self._raster = raster
        self._colours = raster.bands - raster.has_alpha
        if self._colours not in (1, 3) and raster.bands != 4:
            raise ImageError(
                f"{raster.name} has {raster.bands} channels. Save it as RGB or greyscale "
                "(in Fiji: Image > Type > RGB Color)."
            )
        self.path, self.height, self.width = raster.path, raster.height, raster.width
        self.pixel_sides = sides = stored_pixel_sides(raster.tags)
        self.pixel_size = float(f"{np.sqrt(np.prod(sides)):.7g}") if sides and is_square(sides) else None
        self.has_alpha = raster.has_alpha or (
            raster.palette is not None and bool(raster.palette[:, 3].min() < 255)
        )

    def read(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window as uint8 (rows, columns, 3), resized to `shape` if given. Transparent reads as white."""
        return read_resized(self._read_rgb, top, left, height, width, shape)

    def read_opacity(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window's alpha as uint8 (rows, columns): 0 where it is transparent, and so not wood."""
        if not self.has_alpha:
            return np.full(shape or (height, width), 255, np.uint8)
        return read_resized(
            lambda *window: self._alpha(self._stored(*window)), top, left, height, width, shape
        )

    def _stored(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        pixels = self._raster.read(top, left, height, width)
        palette = self._raster.palette
        return pixels if palette is None else np.take(palette, pixels[..., 0], axis=0, mode="clip")

    def _read_rgb(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        stored = self._stored(top, left, height, width)
        grey = stored.shape[2] < 3
        rgb = _to_8_bit(stored[..., 0] if grey else stored, self._white)
        if grey or stored.shape[2] == 4:
            rgb = cv2.cvtColor(rgb, cv2.COLOR_GRAY2RGB if grey else cv2.COLOR_RGBA2RGB)
        if self.has_alpha and (alpha := self._alpha(stored)).min() < 255:
            rgb = 255 - cv2.multiply(255 - rgb, cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        return rgb

    def _alpha(self, stored: np.ndarray) -> np.ndarray:
        return _to_8_bit(stored[..., -1], self._white)

    @cached_property
    def _white(self) -> float:
        """The value of full brightness. Cameras store 10, 12 or 14 bits in 16 without saying so."""
        raster = self._raster
        if raster.palette is not None:
            return 255
        if raster.dtype.itemsize == 1:
            return 1 if raster.dtype == bool else 2 ** int(raster.tags.get("NBITS", 8)) - 1
        brightest = 0.0
        for strip in raster.strips():
            colours = strip[..., : self._colours]
            if raster.dtype.kind == "f":
                colours = np.nan_to_num(colours, posinf=0)
            brightest = max(brightest, float(colours.max()))
            if raster.dtype == np.uint16 and brightest >= 2**14:
                break
        if raster.dtype.kind == "f" and brightest < 2:  # filters overshoot 1 a little
            return 1
        return next((2**bits - 1 for bits in _CAMERA_DEPTHS if brightest < 2**bits), brightest)


def _to_8_bit(values: np.ndarray, white: float) -> np.ndarray:
    if values.dtype == np.uint8 and white == 255:
        return np.ascontiguousarray(values)
    if values.dtype != np.uint16:
        values = np.nan_to_num(values.astype(np.float32), nan=white).clip(0, white)
    return cv2.convertScaleAbs(values, alpha=255 / white)


@contextmanager
def open_image(source: str | Path | np.ndarray) -> Iterator[Image]:
    """Open a file, or wrap an array of (rows, columns) or (rows, columns, RGB or RGBA)."""
    with closing(open_raster(source)) as raster:
        if raster.tags.get("EXIF_Orientation", "1") not in ("0", "1"):
            _log.warning(
                "%s has an EXIF rotation. Xylem, like QGIS, uses the pixels as they are stored, so top, "
                "left and any mask refer to the picture before that rotation.",
                raster.name,
            )
        yield Image(raster)
