"""Vessel scores of the default model, a tuned threshold, and any other models, on the same check sets.

    python -m benchmarks.accuracy MICROGRAPHS [MODEL ...] [--held-out] [--species-only]

MICROGRAPHS holds the public images named in labels/README.md. No model here was trained on these specimens,
nor on these simulated sections. Ask for the held-out species only when a model is finished.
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
from xylem_core.anatomy.area import centred_in, is_excluded
from xylem_core.detection.cells.detector import label_outlines
from xylem_core.evaluation.labelled import Labelled, read_labelled
from xylem_core.evaluation.scoring import Predictor, score_vessels
from xylem_core.evaluation.vessels import compare_vessels
from xylem_core.schema.options import NetworkOptions
from xylem_core.simulation.specimen import POROSITIES

LEAST_WIDTH, WIDE = 6, 20  # px
WIDEST, WHOLE_IOU = 50, 0.7  # px; vessels this wide should be found whole, tyloses and all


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


def found_whole(labelled: Labelled, found: np.ndarray) -> np.ndarray:
    """For each of the field's widest vessels, whether one outline matches it closely."""
    true = centred_in(labelled.vessels, labelled.region)
    true = true[shapely.area(true) >= np.pi * (WIDEST / 2) ** 2, None]
    overlap = shapely.area(shapely.intersection(true, found)) / shapely.area(shapely.union(true, found))
    return (overlap > WHOLE_IOU).any(axis=1)


def species_table(micrographs: Path, use: str, model: Path | None) -> str:
    """The scores of each species' whole field, with default settings, then their mean and the worst."""
    predictor, rows = Predictor(NetworkOptions(model=model)), {}
    for name, labelled in labels.species(micrographs, use).items():
        found = predictor.vessels(labelled)
        comparison = compare_vessels(labelled.vessels, found, labelled.region, LEAST_WIDTH)
        whole, scores = found_whole(labelled, found), comparison.scores()
        counts = (
            scores["vessels"],
            len(comparison.missed),
            len(comparison.invented),
            whole.sum(),
            len(whole),
        )
        rows[name] = (scores["f1"], *counts)
    f1, *counts = np.array(list(rows.values())).T
    worst = list(rows)[f1.argmin()]
    rows[f"**All {use}: mean F1**"] = (f1.mean(), *np.sum(counts, axis=1))
    lines = [
        "| {} | {:.3f} | {:.0f} | {:.0f} | {:.0f} | {:.0f} of {:.0f} |".format(k, *v) for k, v in rows.items()
    ]
    heading = "| Species | F1 | Vessels | Missed | Invented | Widest found whole |\n" + "|---" * 6 + "|"
    summary = f"Worst: {worst}, {f1.min():.3f}. F1 is at least 0.85 in {(f1 >= 0.85).sum()} of {len(f1)}."
    return "\n".join([heading, *lines, "", summary, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("micrographs", type=Path)
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--held-out", action="store_true", help="also score the species kept out of tuning")
    parser.add_argument("--species-only", action="store_true", help="skip the clean and simulated sets")
    given = parser.parse_args()
    models = {"Default": None, **{path.stem: path for path in given.models}}
    for (name, model), use in itertools.product(models.items(), ["tuning", "held out"][: 1 + given.held_out]):
        print(f"{name}\n\n{species_table(given.micrographs, use, model)}", flush=True)
    if given.species_only:
        return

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
