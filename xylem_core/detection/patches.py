"""Patches of tissue that stand for an image which may be too large to read."""

import cv2
import numpy as np

from xylem_core.inference.view import Pixels

PATCHES, SCAN = 10, 9


def tissue_points(image: Pixels) -> np.ndarray:
    """Up to PATCHES (row, column) points, spread over those parts of the image that are not empty slide."""
    side = min(48, image.height, image.width)
    shares = (np.arange(SCAN) + 0.5) / SCAN
    corners = [
        (int(y * (image.height - side)), int(x * (image.width - side))) for y in shares for x in shares
    ]
    texture = np.array([_texture(image.read(*corner, side, side)) for corner in corners])
    textured = np.array(corners)[texture >= texture.max() / 4] + side // 2
    return textured[np.linspace(0, len(textured) - 1, PATCHES + 2)[1:-1].round().astype(int)]


def patches_at(image: Pixels, points: np.ndarray, side: int, size: int | None = None) -> np.ndarray:
    """Squares of `side` px round (row, column) points, moved into the image and resized to `size` px."""
    corners = (points - side // 2).clip(0, (image.height - side, image.width - side))
    shape = (size or side, size or side)
    return np.stack([image.read(top, left, side, side, shape) for top, left in corners.tolist()])


def _texture(patch: np.ndarray) -> float:
    """The median local contrast, which the few sharp edges of a caption or a margin do not raise."""
    return float(np.median(cv2.morphologyEx(patch, cv2.MORPH_GRADIENT, np.ones((7, 7))).max(axis=2)))
