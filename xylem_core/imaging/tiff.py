"""What a TIFF says of itself: which of its pages is the picture, and the size of a pixel."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tifffile

from xylem_core.errors import ImageError

# Inches are missing on purpose: they come from a printing resolution, not from a microscope.
_MICROMETRES = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | dict.fromkeys(
    ["µm", "μm", r"\u00b5m", "um", "micron", "microns", "micrometer", "micrometre"], 1.0
)


class TiffPicture(NamedTuple):
    """The picture in a TIFF."""

    pixel_sides: tuple[float, float] | None  # µm, by its OME or ImageJ calibration


def find_picture(path: Path) -> TiffPicture:
    """Refuses a stack."""
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        if (planes := series.size // series.keyframe.size) > 1:
            raise ImageError(
                f"{path} is a stack of {planes} planes or channels. Save one flat picture: in Fiji, use "
                "Image > Stacks > Z Project for planes, or Image > Type > RGB Color for channels."
            )
        return TiffPicture(_pixel_sides(tiff))


def _pixel_sides(tiff: Any) -> tuple[float, float] | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):  # then it is not calibrated
        if tiff.is_ome:
            ome = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
            sides = [(ome[f"PhysicalSize{axis}"], ome.get(f"PhysicalSize{axis}Unit", "µm")) for axis in "XY"]
        else:
            sides = [
                (1 / density, tiff.imagej_metadata["unit"]) for density in tiff.pages[0].get_resolution()
            ]
        width, height = (size * _MICROMETRES[unit.strip().lower()] for size, unit in sides)
        return width, height
    return None
