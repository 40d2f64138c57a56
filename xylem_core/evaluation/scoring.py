"""A model, or any other source of vessels, scored on labelled images."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import pandas
import shapely

from xylem_core.evaluation.error_map import write_error_map
from xylem_core.evaluation.pixels import confusion_matrix, normalised, pixel_scores
from xylem_core.evaluation.vessels import compare_vessels
from xylem_core.imaging.image import open_image
from xylem_core.learning.datasets import burn, windows
from xylem_core.learning.examples import vessel_classes
from xylem_core.learning.labelled import Labelled
from xylem_core.progress import Progress, silent
from xylem_core.segmentation.card import VESSEL_CLASSES
from xylem_core.segmentation.model import Model
from xylem_core.segmentation.runtimes import open_runtime
from xylem_core.segmentation.scale import choose_scale
from xylem_core.segmentation.tiling import Tiling, predict_whole
from xylem_core.segmentation.view import View
from xylem_core.vessels.detection import Detection
from xylem_core.vessels.regions import centred_in


@dataclass
class Evaluation:
    images: pandas.DataFrame  # the scores of each image
    pooled: dict[str, float] = field(default_factory=dict)  # of all vessels together
    confusion: pandas.DataFrame | None = None  # each row is a true class and sums to 1

    @property
    def summary(self) -> pandas.DataFrame:
        """Each score's mean and standard deviation over the images, and its pooled value."""
        summary = self.images.agg(["mean", "std"]).T.rename(columns={"std": "sd"})
        return summary.assign(pooled=pandas.Series(self.pooled)) if self.pooled else summary


@dataclass
class Predictor:
    model: Model
    device: str = "auto"
    tiling: Tiling = field(default_factory=Tiling)
    tta: bool = True
    scale: float | None = None

    def __post_init__(self) -> None:
        self._runtime = open_runtime(self.model, self.device)

    def vessels(self, labelled: Labelled) -> np.ndarray:
        """Those in and round the labelled region that would enter statistics."""
        self.model.require(VESSEL_CLASSES)
        found = [np.empty(0, object)]
        with open_image(labelled.image) as image:
            scale, fibre_px = choose_scale(self.model, image, self.scale or labelled.scale)
            for window in windows(labelled.region, image.height, image.width, scale, block=2**30):
                detection = Detection(
                    self._runtime, View(image, scale, window), self.tiling, self.tta, fibre_px
                )
                polygons = np.concatenate([found[0], *(chunk.polygons for chunk in detection)])
                found.append(polygons[centred_in(polygons, detection.wood())])
        return np.concatenate(found)

    def filaments(self, path: Path) -> np.ndarray:
        with open_image(path) as image:
            return predict_whole(self._runtime, View(image), self.tiling, self.tta)[0][0] > 127


def score_vessels(
    data: list[Labelled],
    predict: Callable[[Labelled], np.ndarray],
    least_width: float = 0,
    error_maps: Path | None = None,
    progress: Progress = silent,
) -> Evaluation:
    rows, comparisons, confusions = [], [], []
    for done, labelled in enumerate(data):
        progress("Scoring", done / len(data))
        predicted = predict(labelled)
        comparisons.append(compare_vessels(labelled.vessels, predicted, labelled.region, least_width))
        confusions.append(_confusion(labelled, predicted))
        rows.append(comparisons[-1].scores() | pixel_scores(confusions[-1]))
        if error_maps:
            write_error_map(labelled, comparisons[-1], error_maps / f"{labelled.image.stem}_errors.png")
    confusion = np.sum(confusions, axis=0)
    return Evaluation(
        pandas.DataFrame(rows, pandas.Index([labelled.image.name for labelled in data], name="image")),
        reduce(add, comparisons).scores() | pixel_scores(confusion),
        pandas.DataFrame(normalised(confusion), VESSEL_CLASSES, VESSEL_CLASSES),
    )


def _confusion(labelled: Labelled, predicted: np.ndarray) -> np.ndarray:
    """Both sets of polygons are turned into the three classes in the same way."""
    confusion = np.zeros((3, 3))
    with open_image(labelled.image) as image:
        for window in windows(labelled.region, image.height, image.width, 1):
            view = View(image, 1, window)
            true, given = (
                vessel_classes(burn(polygons, view), window[2:])[0].argmax(axis=2)
                for polygons in (labelled.vessels, shapely.get_parts(predicted))
            )
            confusion += confusion_matrix(true, given, 3, burn([labelled.region], view) > 0)
    return confusion
