"""What lies in a vessel or breaks its wall, and yet leaves it one vessel."""

import cv2
import numpy as np

from xylem_core.simulation.cells import BROWN, mix
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.vessels import Vessels


def add_blemishes(
    rng: Rng, picture: np.ndarray, labels: np.ndarray, vessels: Vessels, stains: np.ndarray, cell_px: float
) -> None:
    """Change `picture` in place."""
    marks = np.zeros(labels.shape, np.uint8)
    for draw, probability in ((_deposits, 0.35), (_tyloses, 0.45), (_plate, 0.25), (_crescent, 0.25)):
        for centre, size in _some(rng, vessels, cell_px, probability):
            draw(rng, marks, centre, size, cell_px)
    where = (marks > 0) & (labels > 0)
    density = mix(rng.dirichlet([2, 1, 0.5]), BROWN, 0.1) @ stains
    picture[where] = picture[where] * np.exp(-np.outer(marks[where] / 255, density))

    gaps = np.zeros(labels.shape, np.uint8)
    for centre, size in _some(rng, vessels, cell_px, 0.25):
        spot = centre + size * np.exp(2j * np.pi * rng.random())
        cv2.circle(gaps, _pixel(spot), int(size * rng.uniform(0.1, 0.35)), int(rng.uniform(130, 255)), -1)
    where = gaps > 0
    picture[where] += ((255 - picture[where]) * (gaps[where, None] / 255)).astype(np.uint8)


def _some(rng: Rng, vessels: Vessels, cell_px: float, probability: float) -> list[tuple[complex, float]]:
    """With this probability, the centres and radii of a share of the vessels; otherwise none."""
    chosen = rng.random(len(vessels.size)) < (rng.uniform(0.03, 0.4) if rng.bernoulli(probability) else 0)
    return list(
        zip(vessels.points[chosen] @ (cell_px, 1j * cell_px), vessels.size[chosen] * cell_px, strict=True)
    )


def _pixel(point: complex) -> tuple[int, int]:
    return int(point.real), int(point.imag)


def _deposits(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    for _ in range(rng.integers(1, 5)):
        spot = _pixel(centre + complex(*rng.normal(0, 0.55 * size, 2)))
        axes = (size * rng.uniform(0.02, 0.18, 2)).astype(int).tolist()
        cv2.ellipse(marks, spot, axes, rng.uniform(0, 180), 0, 360, int(rng.uniform(70, 255)), -1)


def _tyloses(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """Thin membranes, whole or in shreds, in wide vessels."""
    for _ in range(rng.integers(1, 6) * (size > 4.5 * cell_px)):
        spot = _pixel(centre + complex(*rng.normal(0, 0.55 * size, 2)))
        axes = (size * rng.uniform(0.25, 0.8, 2)).astype(int).tolist()
        thickness = max(1, int(rng.uniform(0.06, 0.2) * cell_px))
        tone, sweep = int(rng.uniform(70, 255)), rng.uniform(80, 500)
        cv2.ellipse(marks, spot, axes, rng.uniform(0, 360), 0, sweep, tone, thickness)


def _plate(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """The faint bars of a perforation plate."""
    across, tone = size * np.exp(2j * np.pi * rng.random()), int(rng.uniform(25, 90))
    for step in rng.uniform(-0.5, 0.2) + rng.uniform(0.1, 0.25) * np.arange(rng.choice([1, 1, 3, 6])):
        start, end = [_pixel(centre + across * (1j * step + side)) for side in (-1, rng.uniform(0.2, 1.2))]
        cv2.line(marks, start, end, tone, max(1, int(0.1 * cell_px)))


def _crescent(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """The wall seen from inside, where the section is thick or the vessel leans."""
    tone, thickness = int(rng.uniform(20, 80)), max(1, int(size * rng.uniform(0.2, 0.6)))
    cv2.ellipse(marks, _pixel(centre), (int(0.85 * size),) * 2, rng.uniform(0, 360), 0, 150, tone, thickness)
