"""What preparing a slide does to a section."""

import cv2
import numpy as np

from xylem_core.schema.vocabulary import DAMAGE
from xylem_core.simulation.rng import Rng


def add_damage(rng: Rng, picture: np.ndarray, stains: np.ndarray, cell_px: float, reason: str) -> np.ndarray:
    """Damage `picture` in place and give the mask of the damaged area."""
    height, width = picture.shape[:2]
    centre = rng.uniform(0.1, 0.9, 2) * (width, height)
    size = min(rng.log_uniform(8, 32) * cell_px, 0.22 * min(height, width))
    mask = np.zeros((height, width), np.uint8)
    if reason in ("tear", "fold"):
        along = np.linspace(-1, 1, 120)
        half = size * rng.uniform(0.08, 0.4) * (1 - along**2) ** 0.6
        rough = 0.25 if reason == "tear" else 0.03
        spine = size * (rng.uniform(1.5, 4) * along + 0.7j * rough * rng.smooth_field(along, 0, 0.6))
        sides = [
            spine + sign * 1j * half * np.exp(rough * rng.smooth_field(along, 0, 0.06)) for sign in (1, -1)
        ]
        outline = np.append(sides[0], sides[1][::-1])
    else:
        turn = np.linspace(0, 2 * np.pi, 120)
        rough = 0.02 if reason == "bubble" else 0.2
        outline = size * np.exp(1j * turn + rough * rng.smooth_field(np.cos(turn), np.sin(turn), 1.2))
    outline = outline * np.exp(1j * rng.uniform(0, np.pi))
    ring = (np.column_stack([outline.real, outline.imag]) + centre).astype(np.int32)
    cv2.fillPoly(mask, [ring], 1)

    softness = {"blot": rng.uniform(0.2, 1.5), "out of focus": 2}.get(reason, 0.1) * cell_px
    weight = cv2.blur(mask.astype(np.float32), (2 * int(softness) + 1,) * 2)
    picture[:] = cv2.blendLinear(
        _damaged(rng, picture, stains, cell_px, reason, ring), picture, weight, 1 - weight
    )
    return mask * np.uint8(DAMAGE.index(reason) + 1)


def _damaged(
    rng: Rng, picture: np.ndarray, stains: np.ndarray, cell_px: float, reason: str, ring: np.ndarray
) -> np.ndarray:
    if reason == "tear":
        return np.full_like(picture, 255)
    if reason == "fold":
        doubled = cv2.multiply(picture, np.roll(picture, rng.integers(20, 90, 2), (0, 1)), scale=1 / 255)
        return _tint(doubled, stains[0] * rng.uniform(0.2, 1))
    if reason == "blot":
        return _tint(picture, rng.dirichlet([0.4] * 3) @ stains * rng.uniform(0.8, 3) + 0.15)
    blur = 2 * int(cell_px * (rng.uniform(0.8, 2) if reason == "out of focus" else 0.2)) + 1
    blurred = cv2.blur(cv2.blur(picture, (blur, blur)), (blur, blur))
    if reason == "bubble":
        blurred = _tint(blurred, np.full(3, rng.uniform(0, 0.6)))
        cv2.polylines(
            blurred, [ring], True, (int(rng.uniform(10, 90)),) * 3, int(cell_px * rng.uniform(1.5, 6))
        )
    return blurred


def _tint(picture: np.ndarray, density: np.ndarray) -> np.ndarray:
    return cv2.transform(picture, np.diag(np.exp(-density)))


def trim(rng: Rng, shape: tuple[int, int], pith: np.ndarray) -> np.ndarray:
    """The mask of what a knife, or an image editor, took away along one or two straight lines."""
    height, width = shape
    mask = np.zeros(shape, np.uint8)
    middle = complex(width, height) / 2
    radial = np.angle(middle - complex(*pith))
    for side in (1, -1)[: rng.integers(1, 3)]:
        out = np.exp(1j * (radial + side * np.pi / 2 + rng.normal(0, 0.4)))
        corners = middle + out * (
            rng.uniform(0.15, 0.45) * min(shape) + (height + width) * np.array([1j, -1j, 1 - 1j, 1 + 1j])
        )
        cv2.fillPoly(mask, [np.column_stack([corners.real, corners.imag]).astype(np.int32)], 1)
    return mask.view(bool)
