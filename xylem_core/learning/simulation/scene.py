"""One simulated micrograph with its truth."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...suggestions.classes import REASONS
from .cells import Cells
from .chance import Chance
from .damage import harm, trim
from .painting import choose_stains, paint
from .stem import POROSITIES, VIEWS, Stem
from .surroundings import grow_bark, grow_pith
from .xylem import grow_xylem


@dataclass
class Scene:
    picture: np.ndarray  # RGB, before any camera
    cell_px: float  # the width of a fibre
    labels: np.ndarray  # of the vessels' lumina, `oversampling` times as fine as the picture
    oversampling: int
    wood: np.ndarray  # bool
    damage: np.ndarray  # 0, or 1 + the index in REASONS
    boundaries: list[np.ndarray]  # (column, row) points from the pith outwards; not clipped to the picture
    pith: np.ndarray  # (column, row), often outside the picture


def simulate_scene(
    chance: Chance,
    shape: tuple[int, int],
    cell_px: float,
    porosity: str | None = None,
    view: str | None = None,
    damages: int = 0,
    trimmed: bool = False,
    painted_cell_px: float = 11,
) -> Scene:
    """Wood of random anatomy and stain, painted at `painted_cell_px` or finer and then averaged down."""
    porosity = porosity or str(chance.choice(POROSITIES, p=[0.27, 0.25, 0.13, 0.14, 0.1, 0.11]))
    view = view or str(chance.choice(VIEWS[:3], p=[0.55, 0.27, 0.18]))
    height, width = shape
    stem = Stem(chance, width / cell_px, height / cell_px, porosity, view)
    fibres, pores = grow_xylem(chance, stem)
    cells = Cells.concatenate([fibres, *grow_pith(chance, stem), *grow_bark(chance, stem)])

    factor = math.ceil(painted_cell_px / cell_px)
    fine_shape, fine_cell = (height * factor, width * factor), cell_px * factor
    stains = choose_stains(chance)
    picture, labels, wood = paint(chance, cells, pores, stains, fine_shape, fine_cell)
    damage = np.zeros(fine_shape, np.uint8)
    for reason in chance.choice(REASONS, damages):
        damage = np.maximum(damage, harm(chance, picture, stains, fine_cell, str(reason)))
    if trimmed:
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
        pith=stem.centre * cell_px,
    )
