"""The cell, ring and settings tables of classic ROXAS."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from xylem_core import __version__
from xylem_core.anatomy.statistics import summarise
from xylem_core.atomic import atomic_path
from xylem_core.errors import InputError
from xylem_core.rings.measurement import Measurement
from xylem_core.rings.polylines import samples, unit
from xylem_core.schema.columns import Columns
from xylem_core.schema.tables import RING_COLUMNS, VESSEL_COLUMNS
from xylem_core.schema.vessels import VESSEL

_log = logging.getLogger(__name__)

CELLS, RINGS, SETTINGS = "_Output_Cells.txt", "_Output_Rings.txt", "_ROXAS_Settings.txt"
UNDATED = 9999  # as in ROXAS AI
FAR_ORIGIN = 150_000  # px; ROXAS treats a strip as a thin sector
_CHUNK = 20_000
_WALLS = "CWTPI CWTBA CWTLE CWTRI CWTTAN CWTRAD CWTALL RTSR CTSR"
# Each column with the format that ROXAS prints it in.
_CELL_LAYOUT = (
    "ID:s CID:.0f YEAR:.0f LA:.2f RADDIST:.1f ANGLE:.3f XCAL:.2f YCAL:.2f XPIX:.0f YPIX:.0f RADDISTR:.0f "
    "RRADDISTR:.2f NBRNO:.0f NBRID:.0f NBRDST:.2f ASP:.2f MAJAX:.2f KH:.5E AOI "
    f"{_WALLS} DH:.2f DRAD:.2f DTAN:.2f TB2 CWA RWD"
)
_RING_LAYOUT = (
    "ID:s YEAR:.0f RA:.3f MRW:.0f MINRW:.0f MAXRW:.0f MRADDIST:.0f CNO:.0f CD:.2f CTA:.3f RCTA:.2f MLA:.0f "
    "MINLA:.0f MAXLA:.0f KH:.5E KS:.6f RVGI:.2f RVSF:.2f RGSGV:.2f AOIAR RAOIAR "
    f"{_WALLS} DH:.2f DH2:.2f DRAD:.2f DTAN:.2f TB2 CWA RWD"
)
_PERCENT = ("RRADDISTR", "RCTA", "RVSF")


def write_roxas(measurement: Measurement, name: str, folder: Path) -> list[Path]:
    """The three tables, from the vessels that are neither cut nor excluded, with no correction."""
    paths = [folder / f"{name}{suffix}" for suffix in (SETTINGS, CELLS, RINGS)]
    if any(path.exists() for path in paths) and not (paths[0].exists() and b"Xylem" in paths[0].read_bytes()):
        raise InputError(
            f"{folder} holds tables of {name} that Xylem did not write. Export to another folder."
        )
    layout, label = measurement.layout, re.sub(r'[\t\r\n"]|^\s*[=+\-@]+', "_", name)
    last_year = UNDATED if layout.last_year is None and layout.rings else layout.last_year
    if last_year != layout.last_year:
        _log.warning("%s is undated, so its last boundary is given the year %d.", name, UNDATED)
    years = np.array([ring.offset for ring in layout.rings]) + (last_year or 0)
    origin = _origin(measurement)
    _write(paths[0], ["RNUM", "SETTING", "DESCRIPTION"], _settings(measurement, origin, last_year))
    _write_table(paths[1], _CELL_LAYOUT, _cells(measurement, label, years, origin))
    _write_table(paths[2], _RING_LAYOUT, [_rings(measurement, years).assign(ID=label)])
    return paths


def plain_ring(cells: Mapping[str, np.ndarray], area_mm2: float) -> dict[str, float]:
    """ROXAS's ring columns from the cells' columns, with no weights."""
    sizes, no = cells["area_um2"], np.zeros(len(cells["area_um2"]), bool)
    plain = {"weight": 1.0 - no, "cut": no, "excluded": no, "completed_area_um2": sizes, "lumen_um2": sizes}
    found = summarise(VESSEL.statistics, {**cells, **plain}, area_mm2)
    chords = {"DRAD": "radial_diameter_um", "DTAN": "tangential_diameter_um"}
    means = {key: pd.Series(cells[name]).mean() for key, name in chords.items()}
    return (
        _renamed(found | {"area_mm2": area_mm2}, RING_COLUMNS)
        | means
        | {"CTA": cells["area_um2"].sum() / 1e6}
    )


def _whole(measurement: Measurement) -> np.ndarray:
    return ~measurement.vessel_table[["cut", "excluded"]].to_numpy(bool).any(axis=1)


def _renamed(values: Any, columns: Columns) -> dict[str, Any]:
    pairs = (
        (column.roxas, values[name]) for name, column in columns.items() if column.roxas and name in values
    )
    return {name: 100 * value if name in _PERCENT else value for name, value in pairs}


def _rings(measurement: Measurement, years: np.ndarray) -> pd.DataFrame:
    names = [
        "area_um2",
        "dh_um",
        "kh",
        "kh_roxas",
        "group",
        "radial_diameter_um",
        "tangential_diameter_um",
        "ring",
    ]
    cells = measurement.vessel_table.loc[_whole(measurement), names].astype(float)
    members = dict(iter(cells.groupby("ring")))
    rows = []
    for ring in measurement.rings.itertuples():
        own = members.get(ring.ring, cells[:0])
        widths = {"MRW": ring.width_um, "MINRW": ring.min_width_um, "MAXRW": ring.max_width_um}
        rows.append(widths | plain_ring({name: own[name].to_numpy() for name in names}, ring.area_mm2))
    return pd.DataFrame(rows).assign(YEAR=years, MRADDIST=measurement.rings["width_um"].cumsum())


def _cells(
    measurement: Measurement, label: str, years: np.ndarray, origin: np.ndarray
) -> Iterator[pd.DataFrame]:
    vessels, size = measurement.vessel_table, measurement.drawn.info.pixel_size
    rings = vessels["ring"].to_numpy(int, na_value=0)
    order = np.argsort(rings, kind="stable")
    order = order[_whole(measurement)[order]]
    for start in range(0, len(order), _CHUNK):
        chosen = order[start : start + _CHUNK]
        cells = vessels.iloc[chosen]
        pixels = cells[["x_mm", "y_mm"]].to_numpy() * (1000 / size, -1000 / size) - 0.5
        x, y = ((pixels - origin) * size).T
        yield pd.DataFrame(_renamed(cells, VESSEL_COLUMNS)).assign(
            ID=label,
            YEAR=np.append(np.nan, years)[rings[chosen]],
            RADDIST=np.hypot(x, y),
            ANGLE=180 - np.degrees(np.arctan2(x, y)),
            XCAL=x,
            YCAL=y,
            XPIX=pixels[:, 0],
            YPIX=pixels[:, 1],
            NBRNO=cells["group_size"] - 1,
        )


def _origin(measurement: Measurement) -> np.ndarray:
    """In whole pixels: the pith, or for a strip a distant point on its side."""
    pith, info = measurement.layout.pith, measurement.drawn.info
    centre = np.array([info.width, info.height]) / 2
    pixel = centre - (0, 1) if pith is None else pith.point * (1000, -1000) / info.pixel_size
    return (centre + FAR_ORIGIN * unit(pixel - centre) if pith is None or pith.far else pixel).round()


def _settings(measurement: Measurement, origin: np.ndarray, last_year: int | None) -> Iterator[list[str]]:
    """Rows are found by number, and rxs2tria wants each of these to be there."""
    info, layout = measurement.drawn.info, measurement.layout
    segmenting = info.settings.segment
    outline = shapely.get_coordinates(samples(layout.wood_area.gross.boundary, 720))
    angles = 180 - np.degrees(np.arctan2(*(outline * (1000, -1000) / info.pixel_size - origin).T))
    areas = measurement.summary[["min_area_um2", "max_area_um2"]].astype(float)
    known = {
        8: ("NA", "Configuration file"),
        9: (datetime.now().strftime("%Y-%m-%d %H:%M:%S"), "Date of the analysis"),
        10: (f"Xylem {__version__}", "Software version"),
        12: (f"{1 / info.pixel_size:.9g}", "Pixels per micrometre"),
        13: ("{:.0f} / {:.0f}".format(*origin), "Origin in pixels"),
        17: (1 if layout.pith is None or layout.pith.far else 0, "Geometry; 1 is linear"),
        18: (int(np.floor(angles.min())), "Lower sector limit"),
        19: (int(np.ceil(angles.max())), "Upper sector limit"),
        20: ("NA" if last_year is None else last_year, "Year of the outermost boundary"),
        31: (f"{np.floor(segmenting.min_area or areas.iloc[0]):.0f}", "Least cell area"),
        33: (f"{np.ceil(segmenting.max_area or areas.iloc[1]):.0f}", "Greatest cell area"),
        166: (f"{measurement.options.group_distance:g}", "Grouping threshold, lumen to lumen"),
    }
    for number in range(1, 248):
        yield [str(cell).replace("nan", "NA") for cell in (number, *known.get(number, ("NA", "Not used")))]


def _write_table(path: Path, layout: str, chunks: Iterable[pd.DataFrame]) -> None:
    formats = dict(column.partition(":")[::2] for column in layout.split())

    def printed(chunk: pd.DataFrame, name: str) -> list[str]:
        if name not in chunk or name == "ID":
            return chunk["ID"].tolist() if name == "ID" else ["NA"] * len(chunk)
        form, values = f"%{formats[name]}", chunk[name].to_numpy(float, na_value=np.nan).tolist()
        return [form % value if value == value else "NA" for value in values]

    rows = (row for chunk in chunks for row in zip(*(printed(chunk, name) for name in formats), strict=True))
    _write(path, formats, rows)


def _write(path: Path, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="\r\n") as file:
        file.write("\t".join(header) + "\n")
        file.writelines("\t".join(row) + "\n" for row in rows)
