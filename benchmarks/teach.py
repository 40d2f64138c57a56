"""What twenty answers do on the species that the model gets most wrong, and how long one answer takes.

python -m benchmarks.teach [MICROGRAPHS] [--held-out] [--model FILE]

The labels answer. Only candidates in the labelled field are asked about, and those are not scored.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import shapely

import labels
import xylem_core
from xylem_core.evaluation.labelled import Labelled
from xylem_core.evaluation.vessels import compare_vessels
from xylem_core.schema.coordinates import to_pixels, to_section
from xylem_core.schema.layers import typed_layer
from xylem_core.section.pupil import Pupil

LEAST_WIDTH, ANSWERS = 6, 20


def outlines(path: Path) -> np.ndarray:
    vessels = xylem_core.read_section(path).vessels
    return to_pixels(vessels.geometry[~vessels.excluded].to_numpy(), 1)


def errors(labelled: Labelled, path: Path, model: Path | None) -> tuple[float, float]:
    """Before and after, among the cells that were not asked about."""
    xylem_core.segment(labelled.image, 1, path, model=model)
    outside = to_section(shapely.box(0, 0, 1e5, 1e5) - labelled.region, 1)
    xylem_core.update_section(
        path, {"exclusions": typed_layer("exclusions", [{"geometry": p} for p in shapely.get_parts(outside)])}
    )
    before, asked = outlines(path), []

    def ask(outline: shapely.Polygon) -> bool:
        asked.append(to_pixels(outline, 1))
        return len(compare_vessels(labelled.vessels, np.array(asked[-1:])).true) > 0

    xylem_core.teach(path, ask=ask, questions=ANSWERS)
    rest = labelled.region - shapely.union_all(asked)
    first, last = (
        compare_vessels(labelled.vessels, found, rest, LEAST_WIDTH) for found in (before, outlines(path))
    )
    return first.scores()["errors"], last.scores()["errors"]


def seconds_for_an_answer(folder: Path, side: int = 224) -> list[float]:
    """With 50,176 candidates, of which three in four are false. The first figure is that of starting."""
    random, picture = np.random.default_rng(0), np.full((30 * side, 30 * side, 3), 170, np.uint8)
    for column, row in np.ndindex(side, side):
        centre, radius = (15 + 30 * column, 15 + 30 * row), int(random.integers(5, 11))
        cv2.circle(picture, centre, radius + 3, (200, 150, 190) if column % 4 else (70, 20, 110), -1)
        cv2.circle(picture, centre, radius, (245, 245, 245), -1)
    cv2.imwrite(str(folder / "many.jpg"), picture)
    xylem_core.segment(folder / "many.jpg", 2, folder / "many.gpkg", mask=picture[..., 1] == 245)
    pupil, times = Pupil(folder / "many.gpkg"), [time.perf_counter()]
    pupil.learn()
    for _ in range(ANSWERS + 1):
        outline = pupil.question()
        times.append(time.perf_counter())
        pupil.answer(outline, outline.centroid.x // 0.06 % 4 == 0)
    return np.diff(times).tolist()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("micrographs", type=Path, nargs="?", help="without it, answers are timed")
    parser.add_argument("--held-out", action="store_true", help="those species, not the tuning ones")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.micrographs:
            print("| Species | Errors before | After |\n|---|---|---|")
            for name, field in labels.species(
                given.micrographs, "held out" if given.held_out else "tuning"
            ).items():
                print(
                    "| {} | {} | {} |".format(
                        name, *errors(field, Path(folder, f"{name}.gpkg"), given.model)
                    ),
                    flush=True,
                )
        else:
            start, *answers = seconds_for_an_answer(Path(folder))
            print(
                f"Starting {start:.1f} s; an answer {np.median(answers):.2f} s, at most {max(answers):.2f} s"
            )
