"""Reading a classic ROXAS project.

Its binary layouts are known only at second hand, so all that is read must agree with the image and with
the tables that ROXAS wrote from it.
"""

import struct
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
import shapely

from xylem_core.anatomy.area import on_edge
from xylem_core.errors import InputError, RingError
from xylem_core.formats.roxas.output import CELLS, RINGS, SETTINGS
from xylem_core.formats.roxas.project import beside, image_beside, read_table, traced
from xylem_core.imaging.image import open_image
from xylem_core.progress import Progress
from xylem_core.rings.direction import pith_layer
from xylem_core.rings.layout import lay_out
from xylem_core.rings.widths import zone_width
from xylem_core.schema.coordinates import to_section
from xylem_core.schema.layers import layer_from_pixels
from xylem_core.schema.settings import Settings
from xylem_core.section import Section

MARKER, TRACES = "_Vessels.scl", "_RingTraces.txt"
_SCANLIST_HEADER = struct.Struct("<14s5H4x")
_TRACES_HEADER = struct.Struct("<2x4i")
_ANGLE_STEP_ROW = 117
AGREEING, TOLERANCE = 0.95, 0.1  # so many of the cells must agree so closely


def read_project(stem: Path, pixel_size: float | None, progress: Progress) -> Section:
    """`stem` is the image's path without its suffix."""
    scale, origin, step, linear = _settings(_needed(stem, SETTINGS))
    if pixel_size is not None and not abs(pixel_size * scale - 1) < 0.01:
        raise InputError(
            f"The project was measured at {1 / scale:.4g} µm per pixel, not {pixel_size}. Import it as it "
            "is, then use `xylem recalibrate`."
        )
    with open_image(image_beside(stem)) as image:
        info = image.section_info(1 / scale, "ROXAS", Settings(roxas={"project": stem.name}))
    path = _needed(stem, MARKER)
    runs = Scanlist(path)
    if (runs.width, runs.height) != (info.width, info.height):
        _refuse(path, f"it is {runs.width} × {runs.height} px and the image {info.width} × {info.height}")
    section = Section(info, traced(runs.read, info, progress))
    _check_cells(section, path, _numbers(_needed(stem, CELLS), ["XPIX", "YPIX", "LA"]))
    section.pith = pith_layer("top" if linear and origin[1] < 0 else tuple(origin + 0.5), info)

    if traces := beside(stem, [TRACES]):
        rings = _numbers(_needed(stem, RINGS), ["YEAR", "MRW"]).dropna(subset="YEAR")
        lines = read_traces(traces, origin, scale, step)
        lines = [line for line in lines if to_section(line, info.pixel_size).intersects(info.frame)]
        # The table may end with the partial ring outside the last boundary, which has no width.
        last = rings["YEAR"][rings["MRW"].notna()].max()
        years = pd.array(last - np.arange(len(lines))[::-1], "Float64").round().astype("Int64")
        _add_boundaries(section, lines, years)
        _check_widths(section, traces, rings.drop_duplicates("YEAR").set_index("YEAR")["MRW"])
    return section


class Scanlist:
    """An Image-Pro mask: runs of pixels, row by row."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        if len(data) < _SCANLIST_HEADER.size or len(data) % 2:
            _refuse(path, "it is cut short")
        *start, right, bottom = _SCANLIST_HEADER.unpack_from(data)
        if start != [b"IpWin Scanlist", 2, 0, 0]:
            _refuse(path, "it is not an Image-Pro scan list")
        self.width, self.height = right + 1, bottom + 1
        words = np.frombuffer(data, "<u2", offset=_SCANLIST_HEADER.size).astype(np.int32)
        counts, runs = words[: self.height], words[self.height :]
        if len(counts) != self.height or len(runs) != 2 * counts.sum():
            _refuse(path, "its length does not match its count of runs")
        self._rows, self._starts, self._stops = (
            np.repeat(np.arange(self.height), counts),
            runs[::2],
            runs[1::2] + 1,
        )
        if ((self._starts >= self._stops) | (self._stops > self.width)).any():
            _refuse(path, "it has runs that leave the image")

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A window as 0 and 1."""
        chosen = slice(*np.searchsorted(self._rows, [top, top + height]))
        steps = np.zeros((height, self.width + 1), np.int16)
        np.add.at(steps, (self._rows[chosen] - top, self._starts[chosen]), 1)
        np.add.at(steps, (self._rows[chosen] - top, self._stops[chosen]), -1)
        return (steps.cumsum(axis=1, dtype=np.int16)[:, left : left + width] > 0).astype(np.uint8)


def read_traces(path: Path, origin: np.ndarray, scale: float, step: float) -> list[shapely.LineString]:
    """Boundaries in pixels, from radii in µm at every `step` degrees round the origin."""
    data = path.read_bytes()
    if len(data) < _TRACES_HEADER.size:
        _refuse(path, "it is cut short")
    first_ring, first_angle, last_ring, last_angle = _TRACES_HEADER.unpack_from(data)
    shape = (last_angle - first_angle + 1, last_ring - first_ring + 1)
    if min(shape) < 1 or len(data) != _TRACES_HEADER.size + 4 * shape[0] * shape[1]:
        _refuse(path, "its length does not match its header")
    if not 0 < step * (shape[0] - 1) <= 361:
        _refuse(path, f"the settings give {step} as its angle step")
    radii = np.frombuffer(data, "<f4", offset=_TRACES_HEADER.size).reshape(shape).T
    if not ((radii >= 0) & (radii < 1e8)).all():
        _refuse(path, "it holds radii that are negative or not numbers")
    angles = np.radians((first_angle + np.arange(shape[0])) * step - 180)
    rays = np.column_stack([-np.sin(angles), np.cos(angles)]) * scale
    return [shapely.LineString((origin + 0.5 + r[:, None] * rays)[r > 0]) for r in radii if (r > 0).sum() > 1]


def _add_boundaries(section: Section, lines: list[shapely.LineString], years: pd.arrays.IntegerArray) -> None:
    """A trace that repeats the one before it closes a missing ring."""
    kept = [i for i in range(len(lines)) if not i or not lines[i].equals_exact(lines[i - 1], 1)]
    missing = np.diff([*kept, len(lines)]) - 1
    section.boundaries = layer_from_pixels(
        [lines[i] for i in kept], section.info.pixel_size, year=years[kept], missing=missing
    )


def _refuse(path: Path, cause: str) -> NoReturn:
    raise InputError(
        f"{path} is not imported: {cause}. Let ROXAS save the project and its output again, or export the "
        "vessels as an image and use `xylem segment --mask`."
    )


def _needed(stem: Path, ending: str) -> Path:
    path = beside(stem, [ending])
    if path is None:
        raise InputError(f"{stem}{ending} is not there. It is needed to read and check the project.")
    return path


def _numbers(path: Path, names: list[str]) -> pd.DataFrame:
    table = read_table(path, "\t", names, {"CA": "LA", "VA": "LA"})[names]
    return table.apply(lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce")).astype(
        float
    )


def _settings(path: Path) -> tuple[float, np.ndarray, float, bool]:
    """Pixels per µm, the origin in pixels, the angle step, and whether the sample is linear."""
    table = read_table(path, "\t", ["RNUM", "SETTING"], {})
    texts = table["SETTING"].fillna("").str.replace(",", ".")
    settings = dict(zip(pd.to_numeric(table["RNUM"], errors="coerce"), texts, strict=True))
    try:
        scale, x, y = np.asarray_chkfinite([settings[12], *settings[13].split("/")], float)
    except (KeyError, ValueError):
        _refuse(path, "rows 12 and 13 do not give a scale and an origin")
    if not 1e-4 < scale < 1e4:
        _refuse(path, f"it gives {scale} pixels per µm")
    step = float(pd.to_numeric(texts.get(_ANGLE_STEP_ROW, ""), errors="coerce"))
    return float(scale), np.array([x, y]), step, settings.get(17, "").strip() == "1"


def _check_cells(section: Section, path: Path, cells: pd.DataFrame) -> None:
    cells, size, outlines = cells.dropna(), section.info.pixel_size, section.vessels.geometry.to_numpy()
    centres = to_section(shapely.points(cells[["XPIX", "YPIX"]].to_numpy() + 0.5), size)
    cell, vessel = shapely.STRtree(outlines).query_nearest(centres, 2e-3 * size, all_matches=False)
    stated, found = cells["LA"].to_numpy()[cell], shapely.area(outlines[vessel]) * 1e6
    rim = shapely.length(outlines[vessel]) * 1e3 * size / 2  # programs differ on the outermost pixels
    agreeing = np.count_nonzero(np.abs(found - stated) <= TOLERANCE * stated + rim)
    inner = int(np.count_nonzero(~on_edge(shapely.bounds(outlines), section.info.frame, size / 1000)))
    if agreeing < AGREEING * max(len(cells), inner, 1):
        _refuse(path, f"of its {len(outlines)} vessels, {agreeing} match the {len(cells)} in the cell table")


def _check_widths(section: Section, path: Path, stated: pd.Series) -> None:
    try:
        layout = lay_out(section)
    except RingError as error:
        _refuse(path, f"its boundaries make no series of rings ({str(error).split('. ')[0]})")
    if not layout.rings or not 0 <= stated.notna().sum() - sum(ring.complete for ring in layout.rings) <= 1:
        _refuse(
            path,
            f"{len(section.boundaries)} boundaries do not fit the {stated.notna().sum()} rings in the table",
        )
    for ring in layout.rings:
        for zone in (zone for zone in ring.zones if zone.complete):
            width = 1e3 * zone_width(zone, layout.wood_area.tolerance).mean
            expected = stated.get(layout.year(ring), np.nan)
            if not abs(width - expected) <= TOLERANCE * expected + 2 * section.info.pixel_size:
                _refuse(
                    path,
                    f"ring {layout.year(ring)} is {width:.0f} µm wide, and {expected:.0f} in the table",
                )
