"""Images with dark lumina (SEM, fluorescence, micro-CT), turned into the models' bright field."""

import cv2
import numpy as np

from xylem_core.detection.patches import patches_at, tissue_points
from xylem_core.inference.card import GRID
from xylem_core.inference.model import load_model
from xylem_core.inference.runtimes import OnnxRuntime
from xylem_core.inference.tones import stretched_tones
from xylem_core.inference.tta import vote
from xylem_core.inference.view import Pixels

PROBE = 3 * GRID  # px
REDUCTIONS = (1, 4)
LEAST_LEAD = 20  # of 255; in doubt, an image is taken as it is


class Negative:
    """An image read through a falling tone curve of 256 levels."""

    def __init__(self, image: Pixels, tones: np.ndarray) -> None:
        self._image, self._tones = image, tones
        self.height, self.width = image.height, image.width

    def read(
        self, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A window as uint8 (rows, columns, 3), resized to `shape` if given."""
        return cv2.LUT(self._image.read(top, left, height, width, shape), self._tones)


def bright_field(image: Pixels) -> Pixels:
    """The image itself if its lumina are bright, and otherwise its negative at full contrast.

    The default vessel model judges patches of the tissue and their negatives, so that what it would say
    of both alike cancels.
    """
    sides = [PROBE * r for r in REDUCTIONS if PROBE * r <= min(image.height, image.width)]
    if not sides:
        return image
    points = tissue_points(image)
    patches = np.concatenate([patches_at(image, points, side, PROBE) for side in sides])
    curves = [stretched_tones(patch) for patch in patches]
    stretched = np.stack([cv2.LUT(patch, curve) for patch, curve in zip(patches, curves, strict=True)])
    runtime = OnnxRuntime(load_model())
    as_given, negated = (
        vote(runtime, x, tta=False)["dark lumina"].mean() for x in (stretched, 255 - stretched)
    )
    if as_given <= negated + LEAST_LEAD:
        return image
    return Negative(image, ~np.median(curves[-len(points) :], axis=0).astype(np.uint8))
