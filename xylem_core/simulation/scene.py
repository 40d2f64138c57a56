"""One simulated micrograph with its truth."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from xylem_core.schema.vocabulary import DAMAGE
from xylem_core.simulation.cells import Cells
from xylem_core.simulation.damage import add_damage, trim
from xylem_core.simulation.ground_tissue import grow_wood
from xylem_core.simulation.painting import choose_stains, paint
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.specimen import Specimen
from xylem_core.simulation.stem import Stem
from xylem_core.simulation.surroundings import grow_bark, grow_pith


@dataclass
class Scene:
    """A painted section with its truth, in pixels."""

    picture: np.ndarray  # RGB, before any camera
    cell_px: float  # the width of a fibre
    labels: np.ndarray  # of the vessels' lumina, `oversampling` times as fine as the picture
    oversampling: int
    wood: np.ndarray  # bool
    swollen: np.ndarray  # bool; the lumina of wide, round cells that are no vessels
    damage: np.ndarray  # 0, or 1 + the index in DAMAGE
    boundaries: list[np.ndarray]  # (column, row) points from the pith outwards; not clipped to the picture
    cambium: np.ndarray  # likewise; empty if it is far from the picture
    pith: np.ndarray  # (column, row), often outside the picture


def simulate_scene(
    rng: Rng,
    shape: tuple[int, int],
    cell_px: float,
    specimen: Specimen,
    painted_cell_px: float = 11,
) -> Scene:
    """Wood of random anatomy and stain, painted at `painted_cell_px` or finer and then averaged down."""
    height, width = shape
    stem = Stem(rng, width / cell_px, height / cell_px, specimen)
    fibres, vessels = grow_wood(rng, stem)
    cells = Cells.concatenate([fibres, *grow_pith(rng, stem), *grow_bark(rng, stem)])

    factor = math.ceil(painted_cell_px / cell_px)
    fine_shape, fine_cell = (height * factor, width * factor), cell_px * factor
    stains = choose_stains(rng, specimen.stain)
    picture, labels, wood, swollen = paint(rng, cells, vessels, stains, fine_shape, fine_cell)
    damage = np.zeros(fine_shape, np.uint8)
    for reason in rng.choice(DAMAGE, specimen.damages):
        damage = np.maximum(damage, add_damage(rng, picture, stains, fine_cell, str(reason)))
    if specimen.trimmed:
        gone = trim(rng, fine_shape, stem.centre * fine_cell)
        picture[gone], labels[gone], wood[gone], damage[gone] = 255, 0, False, 0

    middle = np.s_[factor // 2 :: factor, factor // 2 :: factor]
    return Scene(
        picture=cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA),
        cell_px=cell_px,
        labels=labels,
        oversampling=factor,
        wood=wood[middle].copy(),
        swollen=swollen[middle].copy(),
        damage=damage[middle].copy(),
        boundaries=[stem.circle(r) * cell_px for r in stem.ring_edges[1:-1] if stem.inner < r < stem.outer],
        cambium=stem.circle(stem.cambium) * cell_px if stem.cambium < stem.outer else np.empty((0, 2)),
        pith=stem.centre * cell_px,
    )


TEAR = DAMAGE.index("tear") + 1


def visible_labels(scene: Scene) -> np.ndarray:
    """A vessel mostly torn away is gone; one that a tear only nicks stays whole."""
    labels = scene.labels[:: scene.oversampling, :: scene.oversampling].ravel()
    torn = np.bincount(labels, (scene.damage == TEAR).ravel(), scene.labels.max() + 1)
    gone = torn > 0.4 * np.bincount(labels, minlength=len(torn))
    return np.where(gone.take(scene.labels), 0, scene.labels)
