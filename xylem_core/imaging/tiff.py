"""What a TIFF says of itself: which of its pages is the picture, and the size of a pixel."""

import math
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile

from xylem_core.errors import ImageError

# Inches are missing on purpose: they come from a printing resolution, not from a microscope.
_MICROMETRES = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | dict.fromkeys(
    ["µm", "μm", r"\u00b5m", "um", "micron", "microns", "micrometer", "micrometre"], 1.0
)
_ACCESSORY = r"(?i)\b(label|macro|thumbnail|overview|preview)\b"
_COLOURS = ("red", "green", "blue")


class TiffPicture(NamedTuple):
    """The picture in a TIFF."""

    offsets: list[int]  # of its page in the file, or of its red, green and blue ones
    pixel_sides: tuple[float, float] | None  # µm, by its OME or ImageJ calibration


def find_picture(path: Path) -> TiffPicture:
    """The largest picture, without its labels and thumbnails. Stacks and several scenes are refused."""
    try:
        return _find_picture(path)
    except (ValueError, LookupError, RuntimeError, struct.error) as error:  # tifffile passes these on
        raise ImageError(
            f"{path} is truncated or damaged ({error}). Copy it again, or save it again."
        ) from error


def _find_picture(path: Path) -> TiffPicture:
    with tifffile.TiffFile(path) as tiff:
        number, series = max(enumerate(tiff.series), key=lambda each: math.prod(_sides(each[1])))
        scenes = [other for other in tiff.series if other is series or not _is_accessory(other, series)]
        if len(scenes) > 1:
            raise ImageError(
                f"{path} holds {len(scenes)} scenes, and a section is one. Save each as a file of its own, "
                "with QuPath or Fiji."
            )
        pixels = None
        if tiff.is_ome:
            images = tifffile.xml2dict(str(tiff.ome_metadata))["OME"]["Image"]
            pixels = (images[number] if isinstance(images, list) else images)["Pixels"]
        planes, pages = series.size // series.keyframe.size, list(series.pages[:3])
        composite = tiff.is_ome or (tiff.imagej_metadata or {}).get("mode") in ("composite", "color")
        if planes == 3 and composite and series.axes == "CYX" and len(pages) == 3 and all(pages):
            names = [str(channel.get("Name")).lower() for channel in pixels["Channel"]] if pixels else []
            pages = (
                [pages[names.index(colour)] for colour in _COLOURS] if set(names) == set(_COLOURS) else pages
            )
        elif planes > 1:
            raise ImageError(
                f"{path} is a stack of {planes} planes or channels. Save one flat picture: in Fiji, use "
                "Image > Stacks > Z Project for planes, or Image > Type > RGB Color for channels."
            )
        return TiffPicture([page.offset for page in pages if page], _pixel_sides(tiff, pixels))


def _sides(series: Any) -> tuple[int, int]:
    return series.keyframe.imagelength, series.keyframe.imagewidth


def _is_accessory(other: Any, picture: Any) -> bool:
    """A page that says so, or that is a reduced copy by its proportions."""
    shares = np.divide(_sides(other), _sides(picture))
    described = f"{other.name} {'' if other.kind == 'ome' else other.keyframe.description}"
    reduced = shares.max() < 0.51 and np.ptp(shares) < 0.01 + 1 / min(_sides(picture))
    return bool(
        other.keyframe.is_reduced or re.search(_ACCESSORY, described) or reduced or shares.prod() < 0.01
    )


def _pixel_sides(tiff: Any, ome: dict[str, Any] | None) -> tuple[float, float] | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):  # then it is not calibrated
        if ome:
            sides = [(ome[f"PhysicalSize{axis}"], ome.get(f"PhysicalSize{axis}Unit", "µm")) for axis in "XY"]
        else:
            sides = [
                (1 / density, tiff.imagej_metadata["unit"]) for density in tiff.pages.first.get_resolution()
            ]
        width, height = (size * _MICROMETRES[unit.strip().lower()] for size, unit in sides)
        return width, height
    return None
