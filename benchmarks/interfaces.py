"""How long each command keeps its user waiting, from process start, on a small and a large image.

    python benchmarks/interfaces.py [MEGAPIXELS]

The small image is 2210 × 1248 px; the large one has 64 megapixels by default. Linux and macOS only.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import geopandas
import numpy as np
import shapely
from commands import XYLEM, Cost, timed

import xylem_core

PIXEL_SIZE = 3
RING_PX = 300


def costs(wood: np.ndarray, width: int, height: int, folder: Path) -> Iterator[tuple[str, Cost]]:
    image, section, lines = folder / "images/wood.jpg", folder / "wood.gpkg", folder / "lines.gpkg"
    image.parent.mkdir()
    padding = ((0, max(0, height - wood.shape[0])), (0, max(0, width - wood.shape[1])), (0, 0))
    cv2.imwrite(str(image), np.pad(wood, padding, "symmetric")[:height, :width, ::-1])
    segment = *XYLEM, "segment", image, "--pixel-size", PIXEL_SIZE, "-o"
    yield "segment", timed(*segment, section)
    yield "segment --no-tta", timed(*segment, folder / "fast.gpkg", "--no-tta")
    yield "the same with --overwrite", timed(*segment, folder / "fast.gpkg", "--no-tta", "--overwrite")
    yield (
        "the same with --overlay",
        timed(*segment, folder / "b.gpkg", "--no-tta", "--overlay", folder / "b.jpg"),
    )
    yield "suggest", timed(*XYLEM, "suggest", section)

    mm = np.array([[(x, 0), (x, -height)] for x in range(RING_PX, width, RING_PX)]) * PIXEL_SIZE / 1000
    crs = xylem_core.read_section(section, vessels=False).boundaries.crs
    geopandas.GeoDataFrame(geometry=shapely.linestrings(mm), crs=crs).to_file(lines)
    yield (
        "measure",
        timed(*XYLEM, "measure", section, "--boundaries", lines, "--pith", "left", "--last-year", 2020),
    )
    for kind, name in {
        "csv": "csv",
        "xlsx": "a.xlsx",
        "roxas": "roxas",
        "rwl": "a.rwl",
        "mask": "a.tif",
    }.items():
        yield f"export {kind}", timed(*XYLEM, "export", section, "--format", kind, "-o", folder / name)
    yield "report", timed(*XYLEM, "report", section, "-o", folder / "report.html")
    yield "recalibrate", timed(*XYLEM, "recalibrate", section, "--pixel-size", 2)
    batch = *XYLEM, "batch", image.parent, "--pixel-size", PIXEL_SIZE, "--no-tta", "-o", folder / "study"
    yield "batch --no-tta", timed(*batch)
    yield "batch, nothing stale", timed(*batch)


def show(name: str, *costs: Cost) -> None:
    cells = (f"{cost.seconds:.2f} s ({cost.cpu_seconds:.2f} CPU), {cost.megabytes:.0f} MB" for cost in costs)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("megapixels", type=float, nargs="?", default=64, help="0 for the small image only")
    megapixels = parser.parse_args().megapixels
    print("| Start-up | Best of five |\n|---|---|")
    for name, arguments in {
        "python": ["-c", "pass"],
        "import xylem_core": ["-c", "import xylem_core"],
        "xylem --help": ["-m", "xylem_core", "--help"],
    }.items():
        show(name, min(timed(sys.executable, *arguments) for _ in range(5)))

    wood, _ = xylem_core.simulate(seed=11, width=900, height=900, pixel_size=PIXEL_SIZE, porosity="diffuse")
    side = round(500 * megapixels**0.5)
    sizes = [(2210, 1248), *([(4 * side, side)] if side else [])]
    print(f"\n| Command | {' | '.join(f'{w} × {h} px' for w, h in sizes)} |\n|---{'|---' * len(sizes)}|")
    with tempfile.TemporaryDirectory() as folder:
        runs = [costs(wood, *size, Path(tempfile.mkdtemp(dir=folder))) for size in sizes]
        for row in zip(*runs, strict=True):
            show(row[0][0], *(cost for _, cost in row))


if __name__ == "__main__":
    main()
