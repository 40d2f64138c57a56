"""Does a huge image cost as much per megapixel as a small one, and in how much memory?

    python benchmarks/gigapixel.py [MEGAPIXELS] [--format striped|tiled|jpeg] [--folder FOLDER]

Simulated diffuse-porous wood with over 1,000 vessels per megapixel is mirrored up to size, and segmented at
full resolution with --no-tta. Times run from process start to finished file. The default of 1,000 megapixels
needs 8 GB of disk. Linux and macOS only.
"""

import argparse
import sqlite3
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from commands import XYLEM, timed

import xylem_core

PIXEL_SIZE = 4
SMALL = 16


def write_image(path: Path, wood: np.ndarray, megapixels: float, layout: str) -> Path:
    """Four times as long as wide, like a scanned core, and written strip by strip."""
    height = round(500 * megapixels**0.5)
    width = 4 * height
    band = np.pad(wood, ((0, len(wood)), (0, max(0, width - wood.shape[1])), (0, 0)), "symmetric")[:, :width]
    with rasterio.open(path, "w", "GTiff", width, height, 3, dtype="uint8", tiled=layout == "tiled") as tiff:
        for top in range(0, height, len(band)):
            strip = band[: height - top].transpose(2, 0, 1)
            tiff.write(strip, window=((top, top + strip.shape[1]), (0, width)))
    if layout != "jpeg":
        return path
    rasterio.shutil.copy(path, path.with_suffix(".jpg"), driver="JPEG", quality=90)
    path.unlink()
    return path.with_suffix(".jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("megapixels", type=float, nargs="?", default=1000)
    parser.add_argument("--format", choices=["striped", "tiled", "jpeg"], default="striped")
    parser.add_argument("--folder", help="for the image and the section; not a disk in memory")
    parser.add_argument("--all", action="store_true", help="also time the overlay, measuring and the report")
    given = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    wood, _ = xylem_core.simulate(seed=0, width=384, height=384, pixel_size=PIXEL_SIZE, porosity="diffuse")

    print(
        "| Job | Megapixels | Vessels | Seconds | CPU seconds | s/MP | Peak memory (MB) |\n"
        + "|---" * 7
        + "|"
    )
    rates = []
    for megapixels in (SMALL, given.megapixels):
        with tempfile.TemporaryDirectory(dir=given.folder) as name:
            folder = Path(name)
            image, section = (
                write_image(folder / "wood.tif", wood, megapixels, given.format),
                folder / "wood.gpkg",
            )
            options = ["--pixel-size", PIXEL_SIZE, "--scale", 1, "--no-tta"]
            costs = {"segment": timed(*XYLEM, "segment", image, "-o", section, *options)}
            if given.all:
                draw = "import sys, xylem_core; xylem_core.write_overlay(*sys.argv[1:])"
                costs["overlay"] = timed(XYLEM[0], "-c", draw, section, folder / "overlay.jpg")
                costs["measure"] = timed(*XYLEM, "measure", section)
                costs["report"] = timed(*XYLEM, "report", section, "-o", folder / "report.html")
            with closing(sqlite3.connect(section)) as db:
                (vessels,) = db.execute("SELECT count(*) FROM vessels").fetchone()
        for job, cost in costs.items():
            print(
                f"| {job} | {megapixels:g} | {vessels:,} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} "
                f"| {cost.seconds / megapixels:.3f} | {cost.megabytes:.0f} |"
            )
        rates.append(costs["segment"].seconds / megapixels)
    print(
        f"\nTime per megapixel against that at {SMALL} MP: {rates[1] / rates[0]:.2f} (target: at most 1.2)."
    )


if __name__ == "__main__":
    main()
