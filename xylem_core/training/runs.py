"""Training from labelled images to a model file."""

import glob
import logging
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path

import shapely

from xylem_core.errors import InputError
from xylem_core.evaluation.labelled import Labelled
from xylem_core.inference.runtimes import require_torch, torch_device
from xylem_core.progress import Progress
from xylem_core.schema.options import TrainOptions
from xylem_core.training.curves import write_curves
from xylem_core.training.recipes import plan_training

_log = logging.getLogger(__name__)


class TrainingRuns:
    """The training runs of one command. Their checkpoints stay until all are done, so that it can resume."""

    def __init__(self, options: TrainOptions, output: Path, overwrite: bool, progress: Progress) -> None:
        require_torch("Training")
        if output.suffix.lower() != ".onnx":
            raise InputError(f"{output} cannot be a model file. Give a name that ends in .onnx.")
        if output.exists() and not overwrite:
            raise InputError(f"{output} exists. Choose another name, or use --overwrite.")
        self.options, self.output, self.progress = options, output, progress
        self.device = torch_device(options.device)
        self.losses: dict[str, list[float]] = {}

    def fit(
        self, data: list[Labelled], path: Path, title: str, scores: dict[str, float] | None = None
    ) -> None:
        """Train one model and save it at `path`. `title` names its curve of losses."""
        from xylem_core.inference.weights import load_network, new_network, save_model
        from xylem_core.training.loop import fit

        self.progress("Reading", 0)
        card, start, draw, schedule = plan_training(self.options, data, path.stem)
        network = load_network(start) if start else new_network(card, schedule.seed)
        _log.info("Training (%s) on %s.", title, self.device)
        self.losses[title] = fit(network, draw, schedule, self.device, self._checkpoint(data), self.progress)
        card.training |= {"images": [labelled.image.name for labelled in data], "preset": self.options.preset}
        card.training["schedule"] = asdict(schedule) | {"steps": len(self.losses[title])}
        card.scores = scores or {}
        save_model(network, card, path)
        write_curves(self.losses, self.output)

    def _checkpoint(self, data: list[Labelled]) -> Path:
        """Named after the settings and labels, so that a run with others starts afresh."""
        digest = sha256(repr(replace(self.options, device="")).encode())
        for labelled in data:
            digest.update(f"{labelled.image}{labelled.mask and labelled.mask.stat().st_mtime_ns}".encode())
            digest.update(
                shapely.GeometryCollection([labelled.region, labelled.wood, *labelled.outlines]).wkb
            )
        return self.output.with_name(f"{self.output.name}.{digest.hexdigest()[:12]}.checkpoint")

    def remove_checkpoints(self) -> None:
        """Call this when all runs are done."""
        for checkpoint in self.output.parent.glob(f"{glob.escape(self.output.name)}.*.checkpoint"):
            checkpoint.unlink()
