"""An image as the network sees it: at the working scale, and mirrored beyond its edges."""

import math
from fractions import Fraction
from typing import Protocol

import cv2
import numpy as np

from xylem_core.imaging.resampling import resize
from xylem_core.schema.options import Window


class Pixels(Protocol):
    """An image that is read by window."""

    height: int
    width: int

    def read(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window as uint8 RGB, resized to `shape` (rows, columns) if that is given."""


class ArrayPixels:
    """An RGB array as `Pixels`, where GDAL may be absent."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.rgb, (self.height, self.width) = rgb, rgb.shape[:2]

    def read(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window, resized to `shape` (rows, columns) if that is given."""
        return resize(self.rgb[top : top + height, left : left + width], shape or (height, width))


class View:
    """`scale` is rounded so that every fourth working pixel starts on a pixel of the image."""

    def __init__(self, image: Pixels, scale: float = 1, window: Window | None = None) -> None:
        self.image = image
        self.window = window or (0, 0, image.height, image.width)
        parts = 4 if scale > 0.5 else 2 if scale > 0.25 else 1
        self.step = Fraction(max(1, round(parts / scale)), parts)  # image pixels per working pixel
        if self.step.numerator > min(self.window[2:]):
            self.step = Fraction(1)
        self.height, self.width = (math.ceil(side / self.step) for side in self.window[2:])

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A window in working pixels, whose corners are multiples of eight and may lie outside."""
        starts, sizes, pads = [], [], []
        for start, size, side in zip((top, left), (height, width), self.window[2:], strict=True):
            whole = side // self.step.numerator * self.step.denominator
            first = min(max(start, 0), whole - self.step.denominator)
            last = max(min(start + size, whole), first + self.step.denominator)
            starts.append(first)
            sizes.append(last - first)
            pads += [max(0, first - start), max(0, start + size - last)]
        row, column, rows, columns = (int(value * self.step) for value in (*starts, *sizes))
        rgb = self.image.read(
            self.window[0] + row, self.window[1] + column, rows, columns, (sizes[0], sizes[1])
        )
        above, below, before, after = pads
        return cv2.copyMakeBorder(rgb, above, below, before, after, cv2.BORDER_REFLECT)[-height:, -width:]

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """(column, row) points from working pixels to the image's."""
        return points * float(self.step) + (self.window[1], self.window[0])
