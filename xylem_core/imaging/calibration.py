"""The size of a pixel: from the user, or from OME or ImageJ calibration. It is never guessed."""

from __future__ import annotations

import html
import logging
import math
import re
from typing import TYPE_CHECKING

from xylem_core.errors import ImageError

if TYPE_CHECKING:
    from xylem_core.imaging.image import Image

_log = logging.getLogger(__name__)

# Inches are missing on purpose: they come from a printing resolution, not from a microscope.
_MICROMETRES = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | dict.fromkeys(
    ["µm", "μm", r"\u00b5m", "um", "micron", "microns", "micrometer", "micrometre"], 1.0
)
# Converters copy 72 or 300 dpi (353 or 85 µm) into the calibration. No vessel is measured at that size.
_COARSEST = 50.0


def stored_pixel_sides(tags: dict[str, str]) -> tuple[float, float] | None:
    """A pixel's width and height in µm according to a TIFF's OME or ImageJ description."""
    description = tags.get("TIFFTAG_IMAGEDESCRIPTION", "")
    try:
        if description.startswith("ImageJ="):
            unit = dict(re.findall(r"^(\w+)=(.*)$", description, re.MULTILINE))["unit"]
            sides = [(1 / float(tags[f"TIFFTAG_{axis}RESOLUTION"]), unit) for axis in "XY"]
        elif pixels := re.search(r"<(?:\w+:)?Pixels\s[^>]*", description):
            ome = dict(re.findall(r"""(\w+)=["']([^"']*)""", html.unescape(pixels[0])))
            sides = [(float(ome[f"PhysicalSize{a}"]), ome.get(f"PhysicalSize{a}Unit", "µm")) for a in "XY"]
        else:
            return None
        width, height = (size * _MICROMETRES[unit.strip().lower()] for size, unit in sides)
    except (KeyError, ValueError, ZeroDivisionError):
        return None
    return (width, height) if 0 < width <= _COARSEST and 0 < height <= _COARSEST else None


def is_square(sides: tuple[float, float]) -> bool:
    return math.isclose(*sides, rel_tol=0.005)


def check_pixel_size(pixel_size: float) -> float:
    if not (math.isfinite(pixel_size) and pixel_size > 0):
        raise ImageError(f"The pixel size must be a positive number of µm per pixel, not {pixel_size}.")
    return float(pixel_size)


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
            f"{name} has no OME or ImageJ calibration. Give the pixel size in µm with --pixel-size: "
            "a scale bar's length in µm divided by its length in pixels."
        )
    _log.info("Pixel size from the calibration of %s: %g µm.", name, image.pixel_size)
    return image.pixel_size
