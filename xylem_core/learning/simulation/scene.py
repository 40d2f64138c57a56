"""One simulated micrograph with its truth."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from xylem_core.learning.simulation.cells import Cells
from xylem_core.learning.simulation.chance import Chance
from xylem_core.learning.simulation.damage import harm, trim
from xylem_core.learning.simulation.painting import choose_stains, paint
from xylem_core.learning.simulation.specimen import Specimen
from xylem_core.learning.simulation.stem import Stem
from xylem_core.learning.simulation.surroundings import grow_bark, grow_pith
from xylem_core.learning.simulation.xylem import grow_xylem
from xylem_core.suggestions.classes import REASONS


@dataclass
class Scene:
    picture: np.ndarray  # RGB, before any camera
    cell_px: float  # the width of a fibre
    labels: np.ndarray  # of the vessels' lumina, `oversampling` times as fine as the picture
    oversampling: int
    wood: np.ndarray  # bool
    damage: np.ndarray  # 0, or 1 + the index in REASONS
    boundaries: list[np.ndarray]  # (column, row) points from the pith outwards; not clipped to the picture
    cambium: np.ndarray  # likewise; empty if it is far from the picture
    pith: np.ndarray  # (column, row), often outside the picture


def simulate_scene(
    chance: Chance,
    shape: tuple[int, int],
    cell_px: float,
    specimen: Specimen,
    painted_cell_px: float = 11,
) -> Scene:
    """Wood of random anatomy and stain, painted at `painted_cell_px` or finer and then averaged down."""
    height, width = shape
    stem = Stem(chance, width / cell_px, height / cell_px, specimen)
    fibres, pores = grow_xylem(chance, stem)
    cells = Cells.concatenate([fibres, *grow_pith(chance, stem), *grow_bark(chance, stem)])

    factor = math.ceil(painted_cell_px / cell_px)
    fine_shape, fine_cell = (height * factor, width * factor), cell_px * factor
    stains = choose_stains(chance, specimen.stain)
    picture, labels, wood = paint(chance, cells, pores, stains, fine_shape, fine_cell)
    damage = np.zeros(fine_shape, np.uint8)
    for reason in chance.choice(REASONS, specimen.damages):
        damage = np.maximum(damage, harm(chance, picture, stains, fine_cell, str(reason)))
    if specimen.trimmed:
        gone = trim(chance, fine_shape, stem.centre * fine_cell)
        picture[gone], labels[gone], wood[gone], damage[gone] = 255, 0, False, 0

    middle = np.s_[factor // 2 :: factor, factor // 2 :: factor]
    return Scene(
        picture=cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA),
        cell_px=cell_px,
        labels=labels,
        oversampling=factor,
        wood=wood[middle].copy(),
        damage=damage[middle].copy(),
        boundaries=[stem.circle(r) * cell_px for r in stem.ring_edges[1:-1] if stem.inner < r < stem.outer],
        cambium=stem.circle(stem.cambium) * cell_px if stem.cambium < stem.outer else np.empty((0, 2)),
        pith=stem.centre * cell_px,
    )
