"""Times the dock and the Processing algorithms in the real QGIS desktop, on a mosaic of the simulated sample.

xvfb-run python scripts/in_qgis.py python benchmarks/dock.py --vessels 50000
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLE, PIXEL_SIZE = ROOT / "data_samples/diffuse_porous.jpg", 2.5
RINGS = 50


def make_section(folder, count):
    """Runs in the engine's Python."""
    import cv2
    import geopandas
    import numpy as np
    import pandas
    import shapely

    import xylem_core
    from xylem_core.imaging.image import open_image
    from xylem_core.section import Section, write_section

    tile, pixels = xylem_core.segment(SAMPLE, PIXEL_SIZE, tta=False), cv2.imread(str(SAMPLE))
    across = math.ceil((count / len(tile)) ** 0.5)
    down = math.ceil(count / len(tile) / across)
    cv2.imwrite(f"{folder}/mosaic.jpg", np.tile(pixels, (down, across, 1)))
    with open_image(f"{folder}/mosaic.jpg") as image:
        info = image.section_info(PIXEL_SIZE, "mosaic")
    _, bottom, right, _ = info.frame.bounds
    shifts = [(right * i / across, bottom * j / down) for j in range(down) for i in range(across)]
    tile = tile[["origin", "confidence", "on_edge", "geometry"]].assign(on_edge=False)
    vessels = pandas.concat(
        [tile.set_geometry(tile.translate(*shift)) for shift in shifts], ignore_index=True
    )
    y = np.linspace(0, bottom, 100)
    lines = [shapely.linestrings(right * (k + 0.5 + np.sin(y) / 10) / RINGS, y) for k in range(RINGS)]
    section = Section(info, vessels[:count], geopandas.GeoDataFrame(geometry=lines, crs=vessels.crs))
    write_section(f"{folder}/mosaic.gpkg", section)
    xylem_core.measure(f"{folder}/mosaic.gpkg", pith="left", last_year=2020)


def engine(*arguments):
    from xylem_qgis.engine.interpreter import child_environment

    variables = dict(pair.split("=", 1) for pair in child_environment().toStringList())
    subprocess.run(
        [os.environ["XYLEM_PYTHON"], *map(str, arguments)], env=variables, check=True, capture_output=True
    )


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def redraw_seconds(canvas, layer):
    """The median over views of 1,200 pixels along the diagonal, and the whole image."""
    from qgis.core import QgsMapRendererSequentialJob, QgsRectangle

    box, times = layer.extent(), []
    side = 1200 * box.width() / layer.width()
    corners = [
        (box.xMinimum() + f * box.width(), box.yMinimum() + f * box.height()) for f in (0.1, 0.7, 0.3, 0.5)
    ]
    for view in [box, *(QgsRectangle(x, y, x + side, y + side) for x, y in corners)]:
        settings = canvas.mapSettings()
        settings.setLayers([layer])
        settings.setDestinationCrs(layer.crs())
        settings.setExtent(view)
        job = QgsMapRendererSequentialJob(settings)
        times.append(seconds(lambda job=job: (job.start(), job.waitForFinished())))
    return statistics.median(times)


def play(iface, user, folder, count):
    time_dock(iface, user, folder, int(count))
    iface.newProject(False)
    time_processing(folder)


def time_dock(iface, user, folder, count):
    from qgis.core import QgsProject, QgsRasterLayer
    from qgis.PyQt.QtCore import QTimer
    from user import wait_until

    engine(__file__, "--make", folder, "--vessels", count)
    iface.mainWindow().resize(1400, 900)
    canvas, ticks = iface.mapCanvas(), []
    heartbeat = QTimer(interval=10)
    heartbeat.timeout.connect(lambda: ticks.append(time.perf_counter()))
    heartbeat.start()

    def report(title, *actions):
        times, stall = [], 0
        for action in actions:
            wait_until(lambda: not canvas.isDrawing())
            ticks[:] = [time.perf_counter()]
            times.append(seconds(action))
            ticks.append(time.perf_counter())
            stall = max(stall, *(b - a for a, b in pairwise(ticks)))
        print(f"{title:34} {statistics.median(times):5.2f} s, worst {max(times):5.2f} s, stall {stall:.2f} s")

    report("Open, to a filled table", lambda: user.open(folder / "mosaic.gpkg"))
    frame, rings = user.bench.frame.boundingBox(), len(user.rings)
    size = user.bench.image["width"] * user.bench.image["height"] / 1e6
    print(f"{user.bench.section.layers['vessels'].featureCount():,} vessels, {rings} rings, {size:.0f} MP")
    user.press("Rings", "Clear", "Draw")
    places = [frame.width() * k / RINGS for k in range(10, 35, 5)]
    report(
        "Boundary drawn, to a new table",
        *[lambda x=x: user.drag((x, 0), (x, frame.yMinimum())) for x in places],
    )
    assert len(user.rings) == rings + len(places)
    report("Undo, to a new table", *[lambda: user.press("Undo")] * len(places))
    assert len(user.rings) == rings
    user.press("Correct", "Next")
    report("Vessel deleted, to a new table", *[lambda: user.press("Remove")] * 5)
    report("Save, with all vessel attributes", lambda: user.press("Save"))

    (shown,) = QgsProject.instance().mapLayersByName("Image")
    ours, plain = (
        redraw_seconds(canvas, layer) for layer in (shown, QgsRasterLayer(str(folder / "mosaic.jpg")))
    )
    print(f"Image redraw {ours:.3f} s; the JPEG in plain QGIS {plain:.3f} s ({plain / ours:.0f}x)")


def time_processing(folder):
    import processing

    section = folder / "mosaic.gpkg"
    runs = {
        "segment": (
            {"INPUT": SAMPLE, "PIXEL_SIZE": PIXEL_SIZE, "OUTPUT": folder / "a.gpkg"},
            ["segment", SAMPLE, "--pixel-size", PIXEL_SIZE, "-o", folder / "b.gpkg"],
        ),
        "ringstatistics": ({"INPUT": section}, ["measure", section]),
        "export": (
            {"INPUT": section, "FORMAT": "csv", "OUTPUT": folder / "a.csv"},
            ["export", section, "--format", "csv", "-o", folder / "b.csv"],
        ),
        "report": (
            {"INPUT": section, "OUTPUT": folder / "a.html"},
            ["report", section, "-o", folder / "b.html"],
        ),
    }
    for name, (inputs, command) in runs.items():
        given = {key: str(value) for key, value in inputs.items()}
        ours = seconds(lambda name=name, given=given: processing.run(f"xylem:{name}", given))
        plain = seconds(lambda command=command: engine("-m", "xylem_core", *command))
        print(f"xylem:{name:15} {ours:5.2f} s, {ours / plain:.2f} times the command line")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vessels", type=int, default=50_000)
    parser.add_argument("--make", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.make:
        make_section(given.make, given.vessels)
    else:
        sys.path.append(str(ROOT / "tests/plugin"))
        import desktop

        sys.exit(desktop.launch(__file__, given.vessels))
