"""A micrograph as 8-bit RGB, however it was saved."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from xylem_core.errors import ImageError
from xylem_core.imaging.checksum import checksum
from xylem_core.imaging.formats import open_raster
from xylem_core.imaging.raster import Picture, Raster
from xylem_core.imaging.resampling import resize
from xylem_core.schema.options import check_pixel_size
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.settings import Settings

_log = logging.getLogger(__name__)

# Converters copy 72 or 300 dpi (353 or 85 µm) into the calibration. No vessel is measured at that size.
_COARSEST = 50.0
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
        self.pixel_sides = sides = raster.pixel_sides if max(raster.pixel_sides or [0]) <= _COARSEST else None
        self.pixel_size = float(f"{np.sqrt(np.prod(sides)):.7g}") if sides and is_square(sides) else None
        self.has_alpha = raster.has_alpha or (
            raster.palette is not None and bool(raster.palette[:, 3].min() < 255)
        )

    def read(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window as uint8 (rows, columns, 3), resized to `shape` if given. Transparent reads as white."""
        return resize(self._rgb(self._stored(top, left, height, width, shape)), shape or (height, width))

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 by which the image is known."""
        return self._raster.checksum

    def section_info(
        self, pixel_size: float, model: str = "", settings: Settings | None = None
    ) -> SectionInfo:
        """What a section of this image records about it. `pixel_size` is in µm."""
        digest = self.checksum
        return SectionInfo(
            self.path, digest, self.width, self.height, pixel_size, model, settings or Settings()
        )

    def read_opacity(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window's alpha as uint8 (rows, columns): 0 where it is transparent, and so not wood."""
        if not self.has_alpha:
            return np.full(shape or (height, width), 255, np.uint8)
        return resize(self._alpha(self._stored(top, left, height, width, shape)), shape or (height, width))

    def _stored(self, *window: Any) -> np.ndarray:
        pixels = self._raster.read(*window)
        palette = self._raster.palette
        return pixels if palette is None else np.take(palette, pixels[..., 0], axis=0, mode="clip")

    def _rgb(self, stored: np.ndarray) -> np.ndarray:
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
        values = np.concatenate([strip[::2, ::2, : self._colours].ravel()[::5] for strip in raster.samples()])
        values = values[np.isfinite(values)]
        # Hot pixels and a scale bar that was burnt in are brighter than the camera's white.
        dimmer = values[values < values.max(initial=0)]
        brightest = float(np.quantile(dimmer, 0.995)) if dimmer.any() else float(values.max(initial=0))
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
def open_image(source: Picture) -> Iterator[Image]:
    """Open a file, or wrap an array of (rows, columns) or (rows, columns, RGB or RGBA)."""
    with closing(open_raster(source)) as raster:
        if raster.tags.get("EXIF_Orientation", "1") not in ("0", "1"):
            _log.warning(
                "%s has an EXIF rotation. Xylem, like QGIS, uses the pixels as they are stored, so top, "
                "left and any mask refer to the picture before that rotation.",
                raster.name,
            )
        yield Image(raster)


@contextmanager
def open_section_image(info: SectionInfo) -> Iterator[Image]:
    """The image that a section was made from."""
    if info.image is None:
        raise ImageError("This section was made without an image file. Give it one with `xylem relink`.")
    if not info.image.is_file():
        raise ImageError(f"The section's image {info.image} is gone. Say where it is with `xylem relink`.")
    with open_image(info.image) as image:
        if (image.width, image.height) != (info.width, info.height):
            raise ImageError(
                f"{info.image} is {image.width} × {image.height} px, but the section was made from "
                f"{info.width} × {info.height}. Give the original with `xylem relink`."
            )
        if info.checksum not in ("", checksum(info.image)):
            raise ImageError(
                f"{info.image} is not the file that the section was made from. Give the original with "
                "`xylem relink`, or if it is the same picture saved again, that with --force."
            )
        yield image


def section_image(info: SectionInfo) -> Path:
    """The path of a section's image, if it is there and is the right one."""
    with open_section_image(info):
        return Path(info.image or "")


def resolve_pixel_size(image: Image, given: float | None) -> float:
    """The pixel size in µm: the given one, or else the image's calibration."""
    name = image.path.name if image.path else "The image"
    if (sides := image.pixel_sides) and not is_square(sides):
        raise ImageError(
            f"{name} has pixels of {sides[0]:g} × {sides[1]:g} µm, which are not square. Resample it to "
            "square pixels (in Fiji: Image > Scale), or correct its calibration (Image > Properties)."
        )
    if given is not None:
        given = check_pixel_size(given)
        if image.pixel_size and not math.isclose(given, image.pixel_size, rel_tol=0.01):
            _log.warning("Using %g µm per pixel as given, though %s says %g.", given, name, image.pixel_size)
        return given
    if image.pixel_size is None:
        raise ImageError(
            f"{name} is not calibrated. Give the pixel size in µm with --pixel-size: "
            "a scale bar's length in µm divided by its length in pixels."
        )
    _log.info("Pixel size from the calibration of %s: %g µm.", name, image.pixel_size)
    return check_pixel_size(image.pixel_size)


def is_square(sides: tuple[float, float]) -> bool:
    """Whether a pixel's two sides agree within half a percent."""
    return math.isclose(*sides, rel_tol=0.005)
