"""What lies in a vessel or breaks its wall, and yet leaves it one vessel."""

import cv2
import numpy as np

from xylem_core.learning.simulation.cells import BROWN, mix
from xylem_core.learning.simulation.chance import Chance
from xylem_core.learning.simulation.pores import Pores


def blemish(
    chance: Chance, picture: np.ndarray, labels: np.ndarray, pores: Pores, stains: np.ndarray, cell_px: float
) -> None:
    """Change `picture` in place."""
    marks = np.zeros(labels.shape, np.uint8)
    for draw, odds in ((_deposits, 0.35), (_tyloses, 0.45), (_plate, 0.25), (_crescent, 0.25)):
        for centre, size in _some(chance, pores, cell_px, odds):
            draw(chance, marks, centre, size, cell_px)
    where = (marks > 0) & (labels > 0)
    density = mix(chance.dirichlet([2, 1, 0.5]), BROWN, 0.1) @ stains
    picture[where] = picture[where] * np.exp(-np.outer(marks[where] / 255, density))

    gaps = np.zeros(labels.shape, np.uint8)
    for centre, size in _some(chance, pores, cell_px, 0.25):
        spot = centre + size * np.exp(2j * np.pi * chance.random())
        cv2.circle(
            gaps, _pixel(spot), int(size * chance.uniform(0.1, 0.35)), int(chance.uniform(130, 255)), -1
        )
    where = gaps > 0
    picture[where] += ((255 - picture[where]) * (gaps[where, None] / 255)).astype(np.uint8)


def _some(chance: Chance, pores: Pores, cell_px: float, odds: float) -> list[tuple[complex, float]]:
    """With these odds, the centres and radii of a share of the vessels; otherwise none."""
    chosen = chance.random(len(pores.size)) < (chance.uniform(0.03, 0.4) if chance.odds(odds) else 0)
    return list(
        zip(pores.points[chosen] @ (cell_px, 1j * cell_px), pores.size[chosen] * cell_px, strict=True)
    )


def _pixel(point: complex) -> tuple[int, int]:
    return int(point.real), int(point.imag)


def _deposits(chance: Chance, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    for _ in range(chance.integers(1, 5)):
        spot = _pixel(centre + complex(*chance.normal(0, 0.55 * size, 2)))
        axes = (size * chance.uniform(0.02, 0.18, 2)).astype(int).tolist()
        cv2.ellipse(marks, spot, axes, chance.uniform(0, 180), 0, 360, int(chance.uniform(70, 255)), -1)


def _tyloses(chance: Chance, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """Thin membranes, whole or in shreds, in wide vessels."""
    for _ in range(chance.integers(1, 6) * (size > 4.5 * cell_px)):
        spot = _pixel(centre + complex(*chance.normal(0, 0.55 * size, 2)))
        axes = (size * chance.uniform(0.25, 0.8, 2)).astype(int).tolist()
        thickness = max(1, int(chance.uniform(0.06, 0.2) * cell_px))
        tone, sweep = int(chance.uniform(70, 255)), chance.uniform(80, 500)
        cv2.ellipse(marks, spot, axes, chance.uniform(0, 360), 0, sweep, tone, thickness)


def _plate(chance: Chance, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """The faint bars of a perforation plate."""
    across, tone = size * np.exp(2j * np.pi * chance.random()), int(chance.uniform(25, 90))
    for step in chance.uniform(-0.5, 0.2) + chance.uniform(0.1, 0.25) * np.arange(
        chance.choice([1, 1, 3, 6])
    ):
        start, end = [_pixel(centre + across * (1j * step + side)) for side in (-1, chance.uniform(0.2, 1.2))]
        cv2.line(marks, start, end, tone, max(1, int(0.1 * cell_px)))


def _crescent(chance: Chance, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """The wall seen from inside, where the section is thick or the vessel leans."""
    tone, thickness = int(chance.uniform(20, 80)), max(1, int(size * chance.uniform(0.2, 0.6)))
    cv2.ellipse(
        marks, _pixel(centre), (int(0.85 * size),) * 2, chance.uniform(0, 360), 0, 150, tone, thickness
    )
