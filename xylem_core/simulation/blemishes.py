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
    for draw, probability in (
        (_crescent, 0.3), (_tyloses, 0.35), (_shreds, 0.35), (_gum, 0.15), (_deposits, 0.35), (_plate, 0.2),
    ):  # fmt: skip
        density = mix(rng.dirichlet([2, 1, 0.5]), BROWN, 0.1) @ stains * rng.log_uniform(0.6, 2.2)
        marks = np.zeros(labels.shape, np.uint8)
        for index, centre, size in _some(rng, vessels, cell_px, probability):
            # Each is drawn on a patch of its own, so that it stays out of the neighbours.
            top, left = (max(0, int(middle - 1.6 * size)) for middle in (centre.imag, centre.real))
            window = np.s_[top : top + int(3.2 * size), left : left + int(3.2 * size)]
            if (own := labels[window] == index + 1).any():
                patch = np.zeros(own.shape, np.uint8)
                draw(rng, patch, centre - complex(left, top), size, cell_px)
                marks[window][own] = patch[own]
        if marks.any():
            light = (255 * np.exp(-np.outer(np.arange(256) / 255, density))).astype(np.uint8)
            picture[:] = cv2.multiply(picture, light.take(marks, axis=0), scale=1 / 255)

    gaps = np.zeros(labels.shape, np.uint8)
    for _, centre, size in _some(rng, vessels, cell_px, 0.14):
        _tear(rng, gaps, centre, size)
    where = gaps > 0
    picture[where] += ((255 - picture[where]) * (gaps[where, None] / 255)).astype(np.uint8)

    for _ in range(int(rng.log_uniform(2, 150)) * rng.bernoulli(0.2)):  # crystals and dust
        spot = _pixel(complex(*rng.random(2) * labels.shape[::-1]))
        axes = (cell_px * rng.lognormal(-1, 0.5, 2)).astype(int).tolist()
        cv2.ellipse(picture, spot, axes, rng.uniform(0, 180), 0, 360, (int(rng.uniform(0, 110)),) * 3, -1)


def _some(rng: Rng, vessels: Vessels, cell_px: float, probability: float) -> list[tuple[int, complex, float]]:
    """With this probability, the indices, centres and radii of a share of the vessels; otherwise none."""
    share = rng.uniform(0.05, 0.9) * rng.bernoulli(probability) * np.minimum(1, vessels.size / 6) ** 1.5
    centres = vessels.points @ (cell_px, 1j * cell_px)
    chosen = np.flatnonzero(rng.random(len(share)) < share).tolist()
    return [(index, centres[index], vessels.size[index] * cell_px) for index in chosen]


def _pixel(point: complex) -> tuple[int, int]:
    return int(point.real), int(point.imag)


def _deposits(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    for _ in range(rng.integers(1, 5)):
        spot = _pixel(centre + complex(*rng.normal(0, 0.55 * size, 2)))
        axes = (size * rng.uniform(0.02, 0.18, 2)).astype(int).tolist()
        cv2.ellipse(marks, spot, axes, rng.uniform(0, 180), 0, 360, int(rng.uniform(70, 255)), -1)


def _shreds(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """What is left of thin membranes, flat or folded, in wide vessels."""
    for _ in range(rng.integers(1, 6) * (size > 4.5 * cell_px)):
        spot = _pixel(centre + complex(*rng.normal(0, 0.55 * size, 2)))
        axes = (size * rng.uniform(0.25, 0.8, 2)).astype(int).tolist()
        thickness = max(1, int(rng.log_uniform(0.08, 0.7) * cell_px))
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
    marks[:] = rng.log_uniform(25, 190)
    opening = centre + size * rng.uniform(0.15, 0.9) * np.exp(2j * np.pi * rng.random())
    cv2.circle(marks, _pixel(opening), int(size * rng.uniform(0.7, 1.1)), 0, -1)
    marks[:] = cv2.blur(marks, (1 + int(size * rng.log_uniform(0.03, 0.7)),) * 2)


def _tyloses(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """Bladders that press on each other and fill a wide vessel."""
    if size < 3 * cell_px:
        return
    count, shade = int(rng.log_uniform(3, 6 + 2 * size / cell_px)), rng.choice([0, 70, 200])
    tone, thickness = int(rng.uniform(80, 255)), max(1, int(rng.log_uniform(0.1, 0.5) * cell_px))
    turn = np.linspace(0, 2 * np.pi, 14)[1:]
    for _ in range(count):
        reach = size * rng.uniform(0.8, 1.6) / count**0.5 * rng.lognormal(0, 0.13, len(turn))
        outline = centre + size * rng.random() ** 0.5 * np.exp(2j * np.pi * rng.random())
        outline = outline + reach * np.exp(1j * turn)
        ring = np.column_stack([outline.real, outline.imag]).astype(np.int32)
        cv2.fillPoly(marks, [ring], int(shade * rng.random()))
        cv2.polylines(marks, [ring], True, int(tone * rng.uniform(0.6, 1)), thickness)


def _gum(rng: Rng, marks: np.ndarray, centre: complex, size: float, cell_px: float) -> None:
    """A plug that fills the lumen, or clings to one side of it."""
    spot = centre + size * rng.uniform(0, 1.1) * np.exp(2j * np.pi * rng.random())
    axes = (size * rng.uniform(0.6, 1.3, 2)).astype(int).tolist()
    cv2.ellipse(marks, _pixel(spot), axes, rng.uniform(0, 180), 0, 360, int(rng.uniform(50, 255)), -1)


def _tear(rng: Rng, gaps: np.ndarray, centre: complex, size: float) -> None:
    """A break in the wall, which may run on into the tissue."""
    heading, tone = 2 * np.pi * rng.random(), int(rng.uniform(170, 255))
    spot = centre + size * np.exp(1j * heading)
    for _ in range(rng.choice([1, 1, 4, 9])):
        cv2.circle(gaps, _pixel(spot), int(size * rng.uniform(0.08, 0.3)), tone, -1)
        spot += 0.2 * size * np.exp(1j * (heading + rng.normal(0, 0.7)))
