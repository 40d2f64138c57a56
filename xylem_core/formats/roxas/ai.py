"""Reading a ROXAS AI project, in the layout of version 0.1 or 0.2."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from xylem_core.errors import InputError
from xylem_core.formats.roxas.output import UNDATED
from xylem_core.formats.roxas.project import beside, image_beside, read_table, traced
from xylem_core.imaging.image import open_image
from xylem_core.imaging.mask import open_mask
from xylem_core.progress import Progress
from xylem_core.rings.direction import pith_layer
from xylem_core.rings.strokes import whole_number
from xylem_core.schema.layers import layer_from_pixels
from xylem_core.schema.options import check_pixel_size
from xylem_core.schema.settings import Settings
from xylem_core.section import Section

MARKER = ".metadata.json"


def read_project(stem: Path, pixel_size: float | None, progress: Progress) -> Section:
    """`stem` is the path that all the project's files begin with."""
    size = check_pixel_size(_pixel_size(stem) if pixel_size is None else pixel_size)
    with open_image(image_beside(stem, ".scan")) as image:
        info = image.section_info(size, "ROXAS AI", Settings(roxas={"project": stem.name}))
    section = Section(info, pith=pith_layer("top", info))
    if table := beside(stem, [".rings_table.csv", ".rings_table.txt"]):
        _add_boundaries(section, table)
    cells = beside(stem, [".cells.png", ".cells.tif"])
    if cells is None:
        raise InputError(
            f"{stem}.cells.png is not there. Segment the cells in ROXAS AI, or use `xylem segment`."
        )
    with open_mask(cells) as mask:
        if (mask.width, mask.height) != (info.width, info.height):
            raise InputError(f"{cells} is not the size of {info.image}. Do they belong to one project?")
        section.vessels = traced(mask.read, info, progress)
    return section


def _pixel_size(stem: Path) -> float:
    path = beside(stem, [MARKER]) or stem
    try:
        metadata = json.loads(path.read_bytes())
        return 1 / float(metadata.get("spatial_resolution") or metadata["sample_scale"])
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} gives no usable spatial_resolution. Give the pixel size.") from error


def _add_boundaries(section: Section, path: Path) -> None:
    separator = ";" if path.suffix.lower() == ".csv" else "\t"
    table = read_table(path, separator, ["RBXY"], {"boundary_coordinates": "RBXY", "ring_year": "YEAR"})
    table = table.reindex(columns=["RBXY", "YEAR", "enabled"])
    table["line"] = [_line(text, f"{path}, boundary {row}") for row, text in enumerate(table["RBXY"], 1)]
    table = table.iloc[np.argsort([line.centroid.y for line in table["line"]], kind="stable")]
    lines, size = table["line"].tolist(), section.info.pixel_size
    years = pd.array([whole_number(year, f"A year in {path}") for year in table["YEAR"]], "Int64")
    if (years >= UNDATED).any():
        years[:] = pd.NA
    section.boundaries = layer_from_pixels(lines, size, year=years)
    # The first row is always disabled, since its ring is incomplete.
    disabled = [i for i, on in enumerate(table["enabled"]) if i and str(on).strip().lower() in ("false", "0")]
    areas = [_between(lines[i - 1], lines[i], section.info.width) for i in disabled]
    section.exclusions = layer_from_pixels(areas, size, reason=["disabled in ROXAS AI"] * len(areas))


def _line(text: str, where: str) -> shapely.LineString:
    """Points are [row, column] of pixel centres."""
    try:
        points = np.asarray_chkfinite(json.loads(text), float)
        if points.shape[1:] == (2,) and len(points) > 1 and np.abs(points).max() < 1e9:
            return shapely.LineString(points[:, ::-1] + 0.5)
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise InputError(f"{where} is not a list of [row, column] points. Save the rings again in ROXAS AI.")


def _between(inner: shapely.LineString, outer: shapely.LineString, width: int) -> shapely.Polygon:
    sides = []
    for points in map(shapely.get_coordinates, (inner, outer)):
        points = points if points[0, 0] < points[-1, 0] else points[::-1]
        sides.append([(0, points[0, 1]), *points, (width, points[-1, 1])])
    return shapely.Polygon(sides[0] + sides[1][::-1])
