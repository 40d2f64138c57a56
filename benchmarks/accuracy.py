"""Vessel scores of the default model, a tuned threshold, and any other models, on the same check sets.

    python -m benchmarks.accuracy MICROGRAPHS [MODEL ...]

MICROGRAPHS holds the public images named in labels/README.md. No model here was trained on these specimens,
nor on these simulated sections.
"""

import argparse
import itertools
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import shapely

import labels
import xylem_core
from xylem_core.anatomy.area import is_excluded
from xylem_core.detection.cells.detector import label_outlines
from xylem_core.evaluation.labelled import Labelled, read_labelled
from xylem_core.evaluation.scoring import Predictor, score_vessels
from xylem_core.evaluation.vessels import compare_vessels
from xylem_core.schema.options import NetworkOptions
from xylem_core.simulation.specimen import POROSITIES

LEAST_WIDTH, WIDE = 6, 20  # px


def simulated(folder: Path, count: int = 24) -> list[Labelled]:
    for seed in range(count):
        options = {"porosity": POROSITIES[seed % 6], "view": ("wood", "wood", "bark", "pith")[seed // 6 % 4]}
        size = (4.2, 3, 2, 1.1, 3.5)[seed % 5]
        xylem_core.simulate(
            folder / f"{seed}.png", seed=1000 + seed, width=560, height=420, pixel_size=size, **options
        )
    return read_labelled(folder)


def thresholded(labelled: Labelled, level: float, least_area: float) -> np.ndarray:
    """Patches brighter than `level` of the way from Otsu's threshold to white."""
    left, top, right, bottom = np.maximum(labelled.region.buffer(30).bounds, 0).astype(int)
    grey = cv2.GaussianBlur(cv2.imread(str(labelled.image), cv2.IMREAD_GRAYSCALE), (0, 0), 0.5)[
        top:bottom, left:right
    ]
    otsu, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    bright = np.pad(grey > otsu + level * (np.percentile(grey, 99) - otsu), 1)
    _, patches, sizes, _ = cv2.connectedComponentsWithStats(bright.view(np.uint8), connectivity=4)
    polygons = label_outlines(bright & (sizes[:, 4] >= least_area)[patches])
    polygons = polygons[shapely.area(polygons) > 0.8 * shapely.area(shapely.convex_hull(polygons))]
    return shapely.transform(polygons, lambda points: np.add(points, (left - 1, top - 1)))


def tuned_threshold(data: list[Labelled]):
    """The setting with the fewest errors on the very set that it is scored on, which flatters it."""

    def errors(level: float, area: float) -> float:
        found = (compare_vessels(x.vessels, thresholded(x, level, area), x.region, LEAST_WIDTH) for x in data)
        return sum(comparison.scores()["errors"] for comparison in found)

    level, area = min(itertools.product((0, 0.3, 0.6), (25, 60, 150)), key=lambda setting: errors(*setting))
    return partial(thresholded, level=level, least_area=area)


def default_model_details(micrographs: Path, specimen: str) -> str:
    """On whole images: detections outside the wood, and the effect of enlarging."""
    outside, total = np.zeros(2, int), 0
    changes = []
    for image in labels.labelled_images(micrographs, specimen):
        picture, wood = cv2.imread(str(image))[..., ::-1], labels.labelled(image).wood
        vessels = xylem_core.segment(picture, 1)
        if wood is not None:
            astray = is_excluded(1000 * vessels.x_mm, -1000 * vessels.y_mm, wood.buffer(3))
            outside += (astray.sum(), (astray & ~vessels.excluded).sum())
            total += len(vessels)
        for factor in (2, 4):
            larger = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
            again = xylem_core.segment(larger, 1 / factor)
            count, area = len(again) / len(vessels) - 1, again.area.sum() / vessels.area.sum() - 1
            changes.append(f"  {image.stem} ×{factor}: count {count:+.1%}, area {area:+.1%}")
    title = f"{specimen}: {outside[0]} of {total} detections outside the wood, {outside[1]} not excluded"
    return "\n".join([title, *changes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("micrographs", type=Path)
    parser.add_argument("models", type=Path, nargs="*")
    given = parser.parse_args()
    models = {"Default": None, **{path.stem: path for path in given.models}}

    print(
        "| Set | Method | Vessels | F1 | Precision | Recall | Area | Area, wide vessels |\n"
        + "|---" * 8
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        sets = {"simulated": simulated(Path(folder))}
        sets |= {specimen: labels.reviewed(given.micrographs, specimen) for specimen in labels.CHECKS}
        for name, data in sets.items():
            methods = {
                key: Predictor(NetworkOptions(model=model, tta=key == "Default")).vessels
                for key, model in models.items()
            }
            methods |= {"Default, no TTA": Predictor(NetworkOptions(tta=False)).vessels}
            for method, predict in (methods | {"Tuned threshold": tuned_threshold(data)}).items():
                found = {labelled.image: predict(labelled) for labelled in data}
                s, wide = (
                    score_vessels(data, lambda x, found=found: found[x.image], w).pooled
                    for w in (LEAST_WIDTH, WIDE)
                )
                print(
                    f"| {name} | {method} | {s['vessels']} | {s['f1']:.3f} | {s['precision']:.3f} "
                    f"| {s['recall']:.3f} | {s['area_bias']:+.1%} "
                    f"| {wide['area_bias']:+.1%} of {wide['vessels']} |",
                    flush=True,
                )
    for specimen in labels.CHECKS:
        print(default_model_details(given.micrographs, specimen), flush=True)


if __name__ == "__main__":
    main()
