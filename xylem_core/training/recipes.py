"""The ways to train a model on labelled images."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from xylem_core.detection.polarity import bright_field
from xylem_core.detection.scale import choose_scale
from xylem_core.errors import InputError
from xylem_core.evaluation.labelled import Labelled
from xylem_core.imaging.image import open_image
from xylem_core.inference.card import FILAMENT_CLASSES, PUBLISHED, VESSEL_CLASSES, Card
from xylem_core.inference.model import Model, load_model
from xylem_core.schema.options import TrainOptions
from xylem_core.simulation.rng import Rng
from xylem_core.training.curriculum import at_wrong_scale, vessel_example
from xylem_core.training.datasets import PATCH, by_area, filament_example, paper_patches, vessel_examples
from xylem_core.training.examples import Example
from xylem_core.training.schedule import Schedule

ZOOMS = (1, 0.8, 1.3)
REHEARSED_SCENES, REHEARSED_SHARE = 100, 0.25
Draw = Callable[[Rng], Example]


class TrainingPlan(NamedTuple):
    """All that a training run needs."""

    card: Card
    start: Model | None
    draw: Draw
    schedule: Schedule


def plan_training(options: TrainOptions, data: list[Labelled], name: str) -> TrainingPlan:
    """The run that the options ask for, which makes a model of this name."""
    paper = options.preset == "paper"
    if options.architecture is not None and (options.architecture not in PUBLISHED or not paper):
        raise InputError(f"The architectures are {', '.join(PUBLISHED)}, and need --preset paper.")
    classes = FILAMENT_CLASSES if options.filaments else VESSEL_CLASSES
    start = load_model(options.model) if options.model or not (paper or options.filaments) else None
    if start:
        start.require(classes)
        card = replace(start.card, name=name, training={"from": start.identity}, scores={})
    elif paper:
        card = Card(name, options.architecture or "unet", "tu-resnet34", classes=classes)
    else:
        card = Card(name, classes=classes)
    if options.filaments:
        examples = [filament_example(labelled) for labelled in data]
    else:
        examples = [example for labelled in data for example in _scaled_examples(labelled, start)]
    draw, schedule = _paper(options, examples) if paper else _slim(options, examples, card, bool(start))
    steps = options.steps or schedule.steps
    return TrainingPlan(
        card, start, draw, replace(schedule, steps=steps, seed=options.seed, minutes=options.minutes)
    )


def _paper(options: TrainOptions, examples: list[Example]) -> tuple[Draw, Schedule]:
    patches = paper_patches(examples, 0 if options.filaments else options.least_cover)
    steps = math.ceil((options.epochs or 20) * len(patches) / 32)
    schedule = Schedule(steps, 32, PATCH, 1e-3, plain_adam=True, recolour=False)
    return lambda rng: patches[rng.integers(len(patches))], schedule


def _slim(options: TrainOptions, examples: list[Example], card: Card, trained: bool) -> tuple[Draw, Schedule]:
    own, rehearsed = by_area(examples), cache(vessel_example)

    def draw(rng: Rng) -> Example:
        # Simulated scenes keep it from forgetting pith, bark and the search for the scale.
        if not (card.context and rng.bernoulli(REHEARSED_SHARE)):
            return own(rng)
        example = rehearsed(int(rng.integers(REHEARSED_SCENES)))
        return at_wrong_scale(rng, example) if rng.bernoulli(0.15) else example

    schedule = Schedule(3000, 6, 160, 1.5e-3 if trained else 5e-3)
    epoch = sum(int((example.weight > 0).sum()) for example in examples) / (schedule.batch * schedule.crop**2)
    steps = options.epochs * epoch if options.epochs else max(schedule.steps, 20 * epoch)
    return draw, replace(schedule, steps=math.ceil(steps))


def _scaled_examples(labelled: Labelled, start: Model | None) -> list[Example]:
    """Round the scale at which the model will meet the image."""
    if start is None or start.card.cell_px is None:
        return vessel_examples(labelled, 1)
    with open_image(labelled.image) as image:
        scale, fibre = choose_scale(start, bright_field(image), labelled.scale)
    return [example for zoom in ZOOMS for example in vessel_examples(labelled, scale * zoom, fibre)]
