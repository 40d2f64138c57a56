"""A picture of a section: its image with the vessels and all drawn work on it."""

import logging
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import shapely

from xylem_core.atomic import atomic_path
from xylem_core.errors import ImageError, InputError
from xylem_core.formats.outputs import check_output
from xylem_core.imaging.image import open_section_image
from xylem_core.schema.vocabulary import COLOURS
from xylem_core.section import Section, SectionInfo, read_section
from xylem_core.section.reading import iter_outlines, read_info

_log = logging.getLogger(__name__)

Colour = tuple[int, ...]
_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_SHIFT = 4  # OpenCV draws at sixteenths of a pixel
_LEAST_OUTLINED = 6  # px; an outline would hide a narrower vessel, which is only tinted


def overlay(
    section: Section | str | Path,
    max_side: int = 2400,
    vessels: Iterable[tuple[np.ndarray, np.ndarray]] | None = None,
) -> np.ndarray:
    """An RGB array of at most `max_side` pixels a side. Memory depends on that, not on the image's size.

    `vessels` stands in for a `Section`'s own: chunks of polygons, and which of them are excluded.
    """
    if isinstance(section, Section):
        excluded = section.vessels.reindex(columns=["excluded"]).excluded.to_numpy(bool, na_value=False)
        vessels = vessels or [(section.vessels.geometry.to_numpy(), excluded)]
    else:
        vessels, section = iter_outlines(section), read_section(section, vessels=False)
    canvas = _Canvas(section.info, max_side)

    lumens = np.zeros(canvas.pixels.shape[:2], np.uint8)
    for polygons, excluded in vessels:
        canvas.fill(lumens, polygons[~excluded])
        wide = shapely.area(polygons) * canvas.scale.prod() < -(_LEAST_OUTLINED**2)
        canvas.stroke(polygons[wide & ~excluded], COLOURS["vessels"], 1)
        canvas.stroke(polygons[wide & excluded], COLOURS["excluded"], 1)
    canvas.tint(lumens, COLOURS["vessels"], 0.35)

    excluded_area = np.zeros_like(lumens)
    canvas.fill(excluded_area, np.array([section.exclusions.union_all()]))
    canvas.tint(excluded_area, COLOURS["exclusions"], 0.3)
    for name in ("wood", "exclusions", "boundaries"):
        canvas.stroke(getattr(section, name).geometry.to_numpy(), COLOURS[name], canvas.pen)
    canvas.stroke(section.snapped_boundaries.geometry.to_numpy(), COLOURS["snapped"], 1)
    pith = shapely.buffer(section.pith.geometry.to_numpy(), 2 * canvas.pen / canvas.scale[0])
    canvas.stroke(pith, COLOURS["boundaries"], 4 * canvas.pen)
    years = section.rings.reindex(columns=["year"]).year
    for year, zone in zip(years.dropna(), section.rings.geometry[years.notna()], strict=True):
        canvas.label(str(int(year)), zone)
    return canvas.pixels


def write_overlay(section: Section | str | Path, output_path: str | Path, max_side: int = 4000) -> None:
    """Save a picture of the image with the vessels and all drawn work on it.

    Parameters
    ----------
    section
        A `Section`, or a section file.
    output_path
        A PNG, JPEG or TIFF file.
    max_side
        A larger image is reduced to this many pixels.
    """
    suffix = check_picture_name(output_path)
    check_output(output_path, [section.info if isinstance(section, Section) else read_info(section)])
    _, data = cv2.imencode(suffix, cv2.cvtColor(overlay(section, max_side), cv2.COLOR_RGB2BGR))
    with atomic_path(output_path) as temporary:
        temporary.write_bytes(data.tobytes())


def check_picture_name(path: str | Path) -> str:
    """The suffix, if a picture can be saved under it."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"{path} cannot be an overlay picture. Give a name that ends in .png, .jpg or .tif.")
    return suffix


class _Canvas:
    def __init__(self, info: SectionInfo, max_side: int) -> None:
        shrink = max(1, max(info.width, info.height) / max_side)
        rows, columns = (max(1, round(side / shrink)) for side in (info.height, info.width))
        self.scale = np.array([columns / info.width, -rows / info.height]) * 1000 / info.pixel_size
        self.pen = max(2, round(max(rows, columns) / 700))
        try:
            with open_section_image(info) as image:
                self.pixels = image.read(0, 0, info.height, info.width, (rows, columns))
        except ImageError as error:
            _log.warning("The overlay has no image under it. %s", error)
            self.pixels = np.full((rows, columns, 3), 70, np.uint8)

    def stroke(self, geometries: np.ndarray, colour: Colour, width: int) -> None:
        cv2.polylines(self.pixels, self._paths(geometries), False, colour, width, cv2.LINE_AA, _SHIFT)

    def fill(self, mask: np.ndarray, polygons: np.ndarray) -> None:
        for start in range(0, len(polygons), 200):  # OpenCV's time grows with the square of their number
            if paths := self._paths(polygons[start : start + 200]):
                cv2.fillPoly(mask, paths, 1, cv2.LINE_8, _SHIFT)

    def tint(self, mask: np.ndarray, colour: Colour, opacity: float) -> None:
        blend = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
        cv2.copyTo(cv2.transform(self.pixels, blend), mask, self.pixels)

    def label(self, text: str, zone: shapely.Geometry | None) -> None:
        """In the middle of a zone, unless the zone is too narrow for it."""
        size = 0.1 + 0.18 * self.pen
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
        if not zone or 2 * zone.area / zone.length * self.scale[0] < height:
            return
        x, y = (shapely.get_coordinates(zone.point_on_surface())[0] * self.scale).astype(int).tolist()
        rows, columns, _ = self.pixels.shape
        left, bottom = max(min(x - width // 2, columns - width), 0), min(max(y + height // 2, height), rows)
        cv2.rectangle(
            self.pixels, (left - 2, bottom + 2), (left + width + 2, bottom - height - 2), (255,) * 3, -1
        )
        cv2.putText(
            self.pixels, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA
        )

    def _paths(self, geometries: np.ndarray) -> list[np.ndarray]:
        areas = shapely.get_dimensions(geometries) == 2
        lines = shapely.get_parts(np.concatenate([shapely.boundary(geometries[areas]), geometries[~areas]]))
        points = (shapely.get_coordinates(lines) * self.scale - 0.5) * 2**_SHIFT
        points = points.clip(-(2**28), 2**28).round().astype(np.int32)
        ends = np.cumsum(shapely.get_num_coordinates(lines)).tolist()
        return [points[start:end] for start, end in zip([0, *ends], ends, strict=False) if end > start]
