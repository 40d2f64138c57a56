"""Pixels at another size."""

import cv2
import numpy as np


def resize(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize to `shape` (rows, columns): by averaging if that is smaller, and otherwise cubically."""
    if pixels.shape[:2] == tuple(shape[:2]):
        return pixels
    shrinks = shape[0] <= pixels.shape[0] and shape[1] <= pixels.shape[1]
    return cv2.resize(pixels, shape[1::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
