"""The simulated examples that the two default models learn from."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from ..formats.atomic import atomic_path
from ..segmentation.card import encode_cell_size
from ..suggestions.classes import REASONS
from .examples import UNIT_WEIGHT, UNKNOWN, Example, vessel_classes
from .simulation import Scene, simulate_scene
from .simulation.camera import annotate
from .simulation.chance import Chance

SHAPE = (288, 288)
TEAR = REASONS.index("tear") + 1


def vessel_example(seed: int) -> Example:
    """Mostly wood at a workable scale; the rest only teaches the network to tell a wrong scale."""
    chance = Chance([1, seed])
    low, high = ((2.2, 8), (6, 13), (13, 64), (0.8, 2.2))[chance.choice(4, p=[0.7, 0.19, 0.06, 0.05])]
    cell_px = chance.spread(low, high)
    scene = simulate_scene(chance, SHAPE, cell_px, damages=int(chance.odds(0.2)), trimmed=chance.odds(0.1),
                           painted_cell_px=min(11, 4.5 * cell_px))  # fmt: skip
    classes, weight = vessel_classes(_visible_labels(scene), SHAPE)
    weight[(scene.damage > 0) & (scene.damage != TEAR)] //= 4
    if chance.odds(0.06):
        hidden = annotate(chance, scene.picture)
        classes[hidden] = (255, 0, 0)
    wood = scene.wood * np.uint8(254)
    size = np.where(scene.wood, round(254 * encode_cell_size(cell_px)), UNKNOWN).astype(np.uint8)
    if cell_px > 13:  # magnified fibres look like pith, and would blur that lesson
        wood[:], weight[:] = UNKNOWN, weight // 8
    elif cell_px < 1.5:
        weight //= 4
    return Example(scene.picture, classes, weight, np.dstack([wood, size]), cell_px)


def _visible_labels(scene: Scene) -> np.ndarray:
    """A vessel mostly torn away is gone; one that a tear only nicks stays whole."""
    labels = scene.labels[:: scene.oversampling, :: scene.oversampling].ravel()
    torn = np.bincount(labels, (scene.damage == TEAR).ravel(), scene.labels.max() + 1)
    gone = torn > 0.4 * np.bincount(labels, minlength=len(torn))
    return np.where(gone.take(scene.labels), 0, scene.labels)


def cached(make: Callable[[int], Example], seed: int, folder: Path) -> Example:
    """Simulating costs six times as much as learning from the result, so each example is made once."""
    path = folder / f"{seed}.npz"
    if path.exists():
        with np.load(path) as stored:
            return Example(**stored)
    example = make(seed)
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **asdict(example))
    return example
