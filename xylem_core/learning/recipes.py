"""The ways to train a model on labelled images."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from xylem_core.errors import InputError
from xylem_core.imaging.image import open_image
from xylem_core.learning.curriculum import misscaled, vessel_example
from xylem_core.learning.datasets import PATCH, by_area, filament_example, paper_patches, vessel_examples
from xylem_core.learning.examples import Example
from xylem_core.learning.labelled import Labelled
from xylem_core.learning.schedule import Schedule
from xylem_core.learning.simulation.chance import Chance
from xylem_core.segmentation.card import FILAMENT_CLASSES, PUBLISHED, VESSEL_CLASSES, Card
from xylem_core.segmentation.model import Model, load_model
from xylem_core.segmentation.scale import choose_scale

PRESETS = ("slim", "paper")
ZOOMS = (1, 0.8, 1.3)
REHEARSED_SCENES, REHEARSED_SHARE = 100, 0.25


class Plan(NamedTuple):
    card: Card
    start: Model | None
    draw: Callable[[Chance], Example]
    schedule: Schedule


@dataclass(frozen=True)
class Recipe:
    """The options of `xylem train`."""

    preset: str = "slim"
    architecture: str | None = None
    model: str | Path | None = None
    filaments: bool = False
    epochs: float | None = None
    minutes: float | None = None
    least_cover: float = 0.2
    seed: int = 0

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(f"There is no preset '{self.preset}'. Choose {' or '.join(PRESETS)}.")
        if self.architecture is not None and (self.architecture not in PUBLISHED or self.preset != "paper"):
            raise InputError(f"The architectures are {', '.join(PUBLISHED)}, and need --preset paper.")
        if self.seed < 0 or any(
            amount is not None and not amount > 0 for amount in (self.epochs, self.minutes)
        ):
            raise InputError("Give epochs and minutes above 0, and a seed of 0 or more.")

    def plan(self, data: list[Labelled], name: str) -> Plan:
        paper = self.preset == "paper"
        classes = FILAMENT_CLASSES if self.filaments else VESSEL_CLASSES
        start = load_model(self.model) if self.model or not (paper or self.filaments) else None
        if start:
            start.require(classes)
            card = replace(start.card, name=name, training={"from": start.identity}, scores={})
        elif paper:
            card = Card(name, self.architecture or "unet", "tu-resnet34", classes=classes)
        else:
            card = Card(name, classes=classes)
        if self.filaments:
            examples = [filament_example(labelled) for labelled in data]
        else:
            examples = [example for labelled in data for example in _scaled_examples(labelled, start)]
        draw, schedule = self._paper(examples) if paper else self._slim(examples, card, bool(start))
        return Plan(card, start, draw, replace(schedule, seed=self.seed, minutes=self.minutes))

    def _paper(self, examples: list[Example]) -> tuple[Callable[[Chance], Example], Schedule]:
        patches = paper_patches(examples, 0 if self.filaments else self.least_cover)
        steps = math.ceil((self.epochs or 20) * len(patches) / 32)
        schedule = Schedule(steps, 32, PATCH, 1e-3, plain_adam=True, recolour=False)
        return lambda chance: patches[chance.integers(len(patches))], schedule

    def _slim(
        self, examples: list[Example], card: Card, trained: bool
    ) -> tuple[Callable[[Chance], Example], Schedule]:
        own, rehearsed = by_area(examples), cache(vessel_example)

        def draw(chance: Chance) -> Example:
            # Simulated scenes keep it from forgetting pith, bark and the search for the scale.
            if not (card.context and chance.odds(REHEARSED_SHARE)):
                return own(chance)
            example = rehearsed(int(chance.integers(REHEARSED_SCENES)))
            return misscaled(chance, example) if chance.odds(0.15) else example

        schedule = Schedule(3000, 6, 160, 1.5e-3 if trained else 5e-3)
        epoch = sum(int((example.weight > 0).sum()) for example in examples) / (
            schedule.batch * schedule.crop**2
        )
        steps = self.epochs * epoch if self.epochs else max(schedule.steps, 20 * epoch)
        return draw, replace(schedule, steps=math.ceil(steps))


def _scaled_examples(labelled: Labelled, start: Model | None) -> list[Example]:
    """Round the scale at which the model will meet the image."""
    if start is None or start.card.cell_px is None:
        return vessel_examples(labelled, 1)
    with open_image(labelled.image) as image:
        scale, fibre = choose_scale(start, image, labelled.scale)
    return [example for zoom in ZOOMS for example in vessel_examples(labelled, scale * zoom, fibre)]
