"""Training and fine-tuning on the user's labels."""

import glob
import logging
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas
import shapely

from xylem_core.errors import InputError
from xylem_core.evaluation.filaments import filament_scores
from xylem_core.evaluation.scoring import Predictor, score_vessels
from xylem_core.jobs.evaluate import Data
from xylem_core.learning.curves import write_curves
from xylem_core.learning.datasets import filament_example
from xylem_core.learning.labelled import Labelled, read_labelled
from xylem_core.learning.recipes import Recipe
from xylem_core.learning.splits import SPECIMEN, fold_numbers, hold_out
from xylem_core.progress import Progress, silent
from xylem_core.segmentation.model import load_model
from xylem_core.segmentation.runtimes import require_torch, torch_device

_log = logging.getLogger(__name__)


def train(
    data: Data,
    output: str | Path,
    *,
    preset: str = "slim",
    architecture: str | None = None,
    model: str | Path | None = None,
    filaments: bool = False,
    epochs: float | None = None,
    minutes: float | None = None,
    least_cover: float = 0.2,
    folds: int | None = None,
    specimen: str = SPECIMEN,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> pandas.DataFrame | None:
    """Train a model on all of `data` and save it. The options are those of `xylem train`.

    With `folds`, cross-validate first, and give the scores of each image from the fold that left it out.
    """
    recipe = Recipe(preset, architecture, model, filaments, epochs, minutes, least_cover, seed)
    with _Runs(recipe, Path(output), device, overwrite, progress or silent) as runs:
        labelled, scores = read_labelled(data), []
        numbers = np.empty(0) if folds is None else fold_numbers(labelled, folds, specimen, seed)
        for fold in range(folds or 0):
            learned, held = (
                [x for x, n in zip(labelled, numbers, strict=True) if (n == fold) == out] for out in (0, 1)
            )
            path = runs.output.with_stem(f"{runs.output.stem}_fold{fold + 1}")
            runs.fit(learned, path, f"fold {fold + 1}")
            scores.append(_scores(held, Predictor(load_model(path), device), filaments).assign(fold=fold + 1))
        table = pandas.concat(scores) if scores else None
        runs.fit(
            labelled,
            runs.output,
            "all data",
            None if table is None else table.drop(columns="fold").mean().to_dict(),
        )
    return table


def fine_tune(
    sections: Data,
    output: str | Path,
    minutes: float = 5,
    progress: Progress | None = None,
    *,
    model: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
) -> dict[str, dict[str, float]]:
    """Adapt a model to the reviewed areas of `sections`.

    Gives the scores "before" and "after" on a quarter of their vessels, which it does not learn from.
    """
    progress = progress or silent
    with _Runs(
        Recipe(model=model, minutes=minutes, seed=seed), Path(output), device, overwrite, progress
    ) as runs:
        learned, held = hold_out(read_labelled(sections))

        def scores(path: str | Path | None) -> dict[str, float]:
            return score_vessels(held, Predictor(load_model(path), device).vessels, progress=progress).pooled

        before = scores(model)
        runs.fit(learned, runs.output, "fine-tuning")
        after = scores(output)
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


class _Runs:
    """The training runs of one command. Their checkpoints stay until all are done, so that it can resume."""

    def __init__(
        self, recipe: Recipe, output: Path, device: str, overwrite: bool, progress: Progress
    ) -> None:
        require_torch("Training")
        if output.suffix.lower() != ".onnx":
            raise InputError(f"{output} cannot be a model file. Give a name that ends in .onnx.")
        if output.exists() and not overwrite:
            raise InputError(f"{output} exists. Choose another name, or use --overwrite.")
        self.recipe, self.output, self.device, self.progress = recipe, output, torch_device(device), progress
        self.losses: dict[str, list[float]] = {}

    def fit(
        self, data: list[Labelled], path: Path, title: str, scores: dict[str, float] | None = None
    ) -> None:
        from xylem_core.learning.loop import fit
        from xylem_core.segmentation.weights import load_network, new_network, save_model

        self.progress("Reading", 0)
        card, start, draw, schedule = self.recipe.plan(data, path.stem)
        network = load_network(start) if start else new_network(card, schedule.seed)
        _log.info("Training (%s) on %s.", title, self.device)
        self.losses[title] = fit(network, draw, schedule, self.device, self._checkpoint(data), self.progress)
        card.training |= {"images": [labelled.image.name for labelled in data], "preset": self.recipe.preset}
        card.training["schedule"] = asdict(schedule) | {"steps": len(self.losses[title])}
        card.scores = scores or {}
        save_model(network, card, path)
        write_curves(self.losses, self.output)

    def _checkpoint(self, data: list[Labelled]) -> Path:
        """Named after the settings and labels, so that a run with others starts afresh."""
        digest = sha256(repr(self.recipe).encode())
        for labelled in data:
            digest.update(f"{labelled.image}{labelled.mask and labelled.mask.stat().st_mtime_ns}".encode())
            digest.update(
                shapely.GeometryCollection([labelled.region, labelled.wood, *labelled.outlines]).wkb
            )
        return self.output.with_name(f"{self.output.name}.{digest.hexdigest()[:12]}.checkpoint")

    def __enter__(self) -> "_Runs":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            for checkpoint in self.output.parent.glob(f"{glob.escape(self.output.name)}.*.checkpoint"):
                checkpoint.unlink()
