"""Time and memory of measuring and exporting, and how they grow with ten times the vessels.

python benchmarks/measure.py [--vessels 100000] [--factor 10] [--disc] [--files csv rwl report ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import shapely

import xylem_core
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.section import Section, SectionInfo, write_section

RINGS, VERTICES, PITCH = 100, 32, 0.063  # the pitch in mm gives 250 vessels per mm²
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
    frames["vessels"]["origin"] = "model"
    return Section(SectionInfo(None, "", pixels, pixels, PIXEL_SIZE), **frames)


def timed(name: str, job: Callable[[], Any]) -> tuple[float, Any]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = job()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"  {name:<28}{wall:8.2f} s {cpu:8.2f} s CPU", flush=True)
    return wall, result


def in_memory(count: int, disc: bool) -> float:
    section, measure = synthetic(count, disc), xylem_core.measure
    seconds, found = timed("measure", lambda: measure(section, pith=None if disc else "top", last_year=2020))
    seconds += timed("profiles", lambda: found.profiles)[0]
    timed("again after a boundary edit", lambda: measure(found, cells=found.cells))
    return seconds


def save(count: int, disc: bool, path: Path) -> None:
    write_section(path, synthetic(count, disc))


def command(name: str, *arguments: object) -> float:
    """From process start, with the peak memory of that process."""
    start = time.perf_counter()
    words = [sys.executable, "-m", "xylem_core", "--quiet", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if status:
        sys.exit(f"{name} failed")
    print(f"  {name:<28}{wall:8.2f} s {cpu:8.2f} s CPU {usage.ru_maxrss / 1e6:6.2f} GB", flush=True)
    return wall


def on_file(count: int, disc: bool, outputs: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "section.gpkg")
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
            pool.submit(save, count, disc, path).result()
        seconds = command("measure", "measure", path, "--last-year", 2020, "--pith", "top")
        for kind in outputs:
            words = ["report"] if kind == "report" else ["export", "--format", kind]
            command(kind, *words, path, "-o", Path(folder, kind))
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vessels", type=int, default=100_000)
    parser.add_argument("--factor", type=int, default=10, help="of the second run; 1 for none")
    parser.add_argument("--disc", action="store_true", help="closed rings, not a strip")
    parser.add_argument("--files", nargs="*", metavar="OUTPUT", help="time the commands: report, or a format")
    given, times = parser.parse_args(), []
    for count in dict.fromkeys([given.vessels, given.vessels * given.factor]):
        print(f"{count:,} vessels in {RINGS} rings")
        times.append(
            in_memory(count, given.disc) if given.files is None else on_file(count, given.disc, given.files)
        )
    if len(times) > 1:
        print(f"{given.factor} times the vessels take {times[1] / times[0]:.1f} times as long to measure")
