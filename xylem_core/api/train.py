"""Training and fine-tuning on the user's labels."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas

from xylem_core.api.evaluate import Data
from xylem_core.errors import InputError
from xylem_core.evaluation.filaments import filament_scores
from xylem_core.evaluation.labelled import Labelled, read_labelled
from xylem_core.evaluation.scoring import Predictor, score_vessels
from xylem_core.progress import Progress, silent
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import NetworkOptions, TrainOptions
from xylem_core.training.datasets import filament_example
from xylem_core.training.runs import TrainingRuns
from xylem_core.training.splits import fold_numbers, hold_out

_log = logging.getLogger(__name__)


@takes(options=TrainOptions)
def train(
    data: Data,
    output: str | Path,
    *,
    options: TrainOptions,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> pandas.DataFrame | None:
    """Train a model on labelled images and save it.

    Parameters
    ----------
    data
        Section files with reviewed areas, or folders of images with masks.
    output
        The model file (.onnx). After an interruption, the same call goes on from a checkpoint beside it.
    overwrite, progress
        As for `segment`.

    Returns
    -------
    DataFrame or None
        With `folds`, the scores of each image from the fold that left it out.
    """
    runs = TrainingRuns(options, Path(output), overwrite, progress or silent)
    labelled, scores, folds = read_labelled(data), [], options.folds
    numbers = np.empty(0) if folds is None else fold_numbers(labelled, folds, options.specimen, options.seed)
    for fold in range(folds or 0):
        learned, held = (
            [x for x, n in zip(labelled, numbers, strict=True) if (n == fold) == out] for out in (0, 1)
        )
        path = runs.output.with_stem(f"{runs.output.stem}_fold{fold + 1}")
        runs.fit(learned, path, f"fold {fold + 1}")
        predictor = Predictor(NetworkOptions(options.device, path))
        scores.append(_scores(held, predictor, options.filaments).assign(fold=fold + 1))
    table = pandas.concat(scores) if scores else None
    runs.fit(
        labelled,
        runs.output,
        "all data",
        {} if table is None else table.drop(columns="fold").mean().to_dict(),
    )
    runs.remove_checkpoints()
    return table


@takes(options=TrainOptions)
def fine_tune(
    sections: Data,
    output: str | Path,
    minutes: float | None = None,
    progress: Progress | None = None,
    *,
    options: TrainOptions,
    overwrite: bool = False,
) -> dict[str, dict[str, float]]:
    """Adapt a model to corrected wood.

    Parameters
    ----------
    sections
        Section files with reviewed areas.
    output
        The model file (.onnx).
    minutes
        How long to train: 5, unless this or `steps` is given.
    progress, overwrite
        As for `segment`.

    Returns
    -------
    dict
        The scores "before" and "after", on a quarter of the vessels, which it does not learn from.
    """
    if (
        options.preset != "slim"
        or options.architecture
        or options.filaments
        or options.epochs
        or options.folds
    ):
        raise InputError(
            "Fine-tuning takes no preset, architecture, filaments, epochs or folds. Leave them out."
        )
    minutes = 5 if minutes is None and not options.steps else minutes
    runs = TrainingRuns(replace(options, minutes=minutes), Path(output), overwrite, progress or silent)
    learned, held = hold_out(read_labelled(sections))

    def scores(model: str | Path | None) -> dict[str, float]:
        predictor = Predictor(NetworkOptions(options.device, model))
        return score_vessels(held, predictor.vessels, progress=runs.progress).pooled

    before = scores(options.model)
    runs.fit(learned, runs.output, "fine-tuning")
    after = scores(output)
    runs.remove_checkpoints()
    if after["errors"] > before["errors"]:
        _log.warning(
            "Fine-tuning made more errors. Keep the old model, or review a larger area and try again."
        )
    return {"before": before, "after": after}


def _scores(data: list[Labelled], predictor: Predictor, filaments: bool) -> pandas.DataFrame:
    if not filaments:
        return score_vessels(data, predictor.vessels).images
    rows = {
        x.image.name: filament_scores(filament_example(x).classes[..., 1], predictor.filaments(x.image))
        for x in data
    }
    return pandas.DataFrame(rows).T.rename_axis("image")
