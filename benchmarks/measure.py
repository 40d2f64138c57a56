"""Time and memory of measuring and exporting, and how they grow with ten times the vessels.

python benchmarks/measure.py [--vessels 100000] [--factor 10] [--disc] [--files]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import shapely

import xylem_core
from xylem_core.imaging.coordinates import SLIDE_CRS
from xylem_core.section import Section, SectionInfo, write_section

RINGS, VERTICES, PITCH = 100, 24, 0.063  # the pitch in mm gives 250 vessels per mm²
PIXEL_SIZE = 2.0  # µm, so a million vessels take a gigapixel


def synthetic(count: int, disc: bool) -> Section:
    """Elliptical vessels on a shaken grid, wavy boundaries, and a crack."""
    random, columns = np.random.default_rng(0), int(np.ceil(np.sqrt(count)))
    side, turn = columns * PITCH, np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)
    outlines = []
    for index in np.array_split(np.arange(count)[:, None], count // 20_000 + 1):
        shake = random.uniform(0.3, 0.7, (2, *index.shape))
        centres = PITCH * (index % columns + shake[0] - 1j * (index // columns + shake[1]))
        a, b = random.uniform(0.008, 0.026, (2, *index.shape))
        points = centres + a * np.cos(turn) + 1j * b * np.sin(turn)
        outlines.append(shapely.polygons(np.stack([points.real, points.imag], axis=-1)))
    share, steps = np.linspace(0, 1, 400), (np.arange(RINGS + 1)[:, None] + 1) / (RINGS + 2)
    wave = np.sin(10 * np.pi * share)
    if disc:
        lines = side / 2 * (1 - 1j + steps * (1 + 0.01 * wave) * np.exp(2j * np.pi * (share % 1)))
    else:
        lines = side * (share - 1j * (steps + 0.005 * wave))
    layers = {
        "vessels": np.concatenate(outlines),
        "boundaries": shapely.linestrings(np.stack([lines.real, lines.imag], axis=-1)),
        "exclusions": [shapely.LineString([(0.2 * side, 0), (0.3 * side, -side)]).buffer(0.05)],
    }
    pixels = round(side * 1000 / PIXEL_SIZE)
    frames = {name: geopandas.GeoDataFrame(geometry=shapes, crs=SLIDE_CRS) for name, shapes in layers.items()}
    return Section(SectionInfo(None, "", pixels, pixels, PIXEL_SIZE), **frames)


def timed(name: str, job: Callable[[], Any]) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"  {name:<28}{wall:8.2f} s {cpu:8.2f} s CPU   peak so far {peak:.2f} GB", flush=True)
    return wall


def run(count: int, disc: bool, files: bool) -> float:
    print(f"{count:,} vessels in {RINGS} rings")
    section = synthetic(count, disc)
    measure = partial(xylem_core.measure, pith=None if disc else "top", last_year=2020)
    seconds = timed("measure, with profiles", lambda: measure(section).profiles)
    inventory = measure(section).inventory
    timed(
        "again after a boundary edit",
        partial(xylem_core.measure, measure(section, inventory=inventory), inventory=inventory),
    )
    if files:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "section.gpkg")
            write_section(path, section)
            section = inventory = None
            timed("measure a file", partial(measure, path))
            for kind in ("csv", "roxas", "rwl", "mask", "xlsx"):
                timed(f"export {kind}", partial(xylem_core.export, path, kind, Path(folder, kind)))
            timed("report", partial(xylem_core.report, path, Path(folder, "report.html")))
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vessels", type=int, default=100_000)
    parser.add_argument("--factor", type=int, default=10, help="of the second run; 1 for none")
    parser.add_argument("--disc", action="store_true", help="closed rings, not a strip")
    parser.add_argument(
        "--files", action="store_true", help="also a section file, each export and the report"
    )
    arguments = parser.parse_args()
    xylem_core.measure(
        synthetic(100, disc=False).vessels.pipe(lambda v: Section(SectionInfo(None, "", 9, 9, 99), v))
    )
    small = run(arguments.vessels, arguments.disc, arguments.files)
    if arguments.factor > 1:
        large = run(arguments.vessels * arguments.factor, arguments.disc, arguments.files)
        print(f"{arguments.factor} times the vessels take {large / small:.1f} times as long")
