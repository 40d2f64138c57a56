"""A model, or any other source of vessels, scored on labelled images."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import pandas
import shapely

from xylem_core.anatomy.area import centred_in
from xylem_core.detection.cells.classes import vessel_classes
from xylem_core.detection.cells.detector import Detection, all_outlines
from xylem_core.detection.polarity import bright_field
from xylem_core.detection.scale import choose_scale
from xylem_core.evaluation.error_map import write_error_map
from xylem_core.evaluation.labelled import Labelled
from xylem_core.evaluation.pixels import confusion_matrix, normalised, pixel_scores
from xylem_core.evaluation.rasters import rasterize_labels, windows
from xylem_core.evaluation.vessels import compare_vessels
from xylem_core.imaging.image import open_image
from xylem_core.inference.card import FILAMENT_CLASSES, VESSEL_CLASSES
from xylem_core.inference.model import load_model
from xylem_core.inference.runtimes import open_runtime
from xylem_core.inference.tiling import Tiling, predict_whole
from xylem_core.inference.view import View
from xylem_core.progress import Progress, silent
from xylem_core.schema.options import NetworkOptions


@dataclass
class Evaluation:
    """The scores of a model on labelled images."""

    images: pandas.DataFrame  # the scores of each image
    pooled: dict[str, float] = field(default_factory=dict)  # of all vessels together
    confusion: pandas.DataFrame | None = None  # each row is a true class and sums to 1

    @property
    def summary(self) -> pandas.DataFrame:
        """Each score's mean and standard deviation over the images, and its pooled value."""
        summary = self.images.agg(["mean", "std"]).T.rename(columns={"std": "sd"})
        return summary.assign(pooled=pandas.Series(self.pooled)) if self.pooled else summary


class Predictor:
    """A model, ready to run on labelled images."""

    def __init__(self, options: NetworkOptions) -> None:
        self.options, self.model = options, load_model(options.model)
        self._runtime = open_runtime(self.model, options.device)

    def vessels(self, labelled: Labelled) -> np.ndarray:
        """Those in and round the labelled region that would enter statistics."""
        self.model.require(VESSEL_CLASSES)
        found = [np.empty(0, object)]
        with open_image(labelled.image) as opened:
            image = bright_field(opened)
            scale, fibre_px = choose_scale(self.model, image, self.options.scale or labelled.scale)
            for window in windows(labelled.region, image.height, image.width, scale, block=2**30):
                detection = Detection(self._runtime, View(image, scale, window), self.options, fibre_px)
                found.append(centred_in(all_outlines(detection), detection.wood()))
        return np.concatenate(found)

    def filaments(self, path: Path) -> np.ndarray:
        """The mask of the filaments in an image."""
        self.model.require(FILAMENT_CLASSES)
        with open_image(path) as image:
            outputs = predict_whole(self._runtime, View(image), Tiling.of(self.options), self.options.tta)
        return outputs["filament"] > 127


def score_vessels(
    data: list[Labelled],
    predict: Callable[[Labelled], np.ndarray],
    least_width: float = 0,
    error_maps: Path | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score what `predict` gives for each image. `least_width` is in pixels."""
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
                vessel_classes(rasterize_labels(polygons, view), window[2:])[0].argmax(axis=2)
                for polygons in (labelled.vessels, shapely.get_parts(predicted))
            )
            confusion += confusion_matrix(true, given, 3, rasterize_labels([labelled.region], view) > 0)
    return confusion
