"""Training examples: a picture with what the network should say of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from xylem_core.imaging.resampling import resize
from xylem_core.inference.card import CONTEXT_STRIDE, encode_cell_size
from xylem_core.inference.tones import stretched_tones
from xylem_core.simulation.camera import photograph
from xylem_core.simulation.rng import Rng

UNKNOWN = 255  # in the context planes, whose known values run from 0 to 254


@dataclass
class Example:
    """All arrays are uint8, channels last, and of one height and width."""

    picture: np.ndarray
    classes: np.ndarray  # each class's share of the pixel, summing to about 255
    weight: np.ndarray  # of the pixel in the loss; 0 ignores it
    context: np.ndarray
    cell_px: float = 0  # a simulated picture's fibre width, which limits the blur it is given
    negative: bool = False  # shown with its tones reversed

    def crop(self, top: int, left: int, size: int) -> "Example":
        """A square of `size` px."""
        window = np.s_[top : top + size, left : left + size]
        return Example(
            self.picture[window],
            self.classes[window],
            self.weight[window],
            self.context[window],
            self.cell_px,
            self.negative,
        )

    def random_crop(self, rng: Rng, size: int) -> "Example":
        """A square of `size` px, from anywhere."""
        top, left = (int(rng.integers(max(0, side - size) + 1)) for side in self.weight.shape)
        return self.crop(top, left, size)


def size_plane(wood: np.ndarray, cell_px: float | None) -> np.ndarray:
    """The "cell size" context, which is known only in wood."""
    return np.where(wood, round(254 * encode_cell_size(cell_px)) if cell_px else UNKNOWN, UNKNOWN).astype(
        np.uint8
    )


def vessel_context(wood: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The vessel network's context, given two of its planes. Lumina are known to be bright in the wood."""
    in_wood = (wood == 254) | (size != UNKNOWN)
    return np.dstack([wood, size, np.where(in_wood, np.uint8(0), np.uint8(UNKNOWN))])


def draw_batch(rng: Rng, examples: Sequence[Example], size: int, recolour: bool) -> list[np.ndarray]:
    """Augmented crops, stacked: pictures, classes, weights, and context with NaN where unknown."""
    crops = [_augment(rng, example, size, recolour) for example in examples]
    return [np.stack(arrays) for arrays in zip(*crops, strict=True)]


def _augment(rng: Rng, example: Example, size: int, recolour: bool) -> list[np.ndarray]:
    height, width = example.weight.shape
    crop = example.random_crop(rng, size)
    planes = [crop.picture, crop.classes, crop.weight[..., None], crop.context]
    if min(height, width) < size:
        lack = ((0, max(0, size - height)), (0, max(0, size - width)), (0, 0))
        planes = [np.pad(plane, lack, "symmetric") for plane in planes]
    turns, mirrored = int(rng.integers(4)), rng.bernoulli(0.5)
    picture, classes, weight, context = (
        np.ascontiguousarray(np.rot90(plane[::-1] if mirrored else plane, turns)) for plane in planes
    )
    if not example.cell_px and rng.bernoulli(0.5):  # simulated wood already lies at every angle
        turn = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, rng.uniform(-5, 5), 1)
        picture, classes, weight = (
            cv2.warpAffine(plane, turn, (size, size), borderMode=cv2.BORDER_REFLECT).reshape(plane.shape)
            for plane in (picture, classes, weight)
        )
        for index in range(context.shape[2]):
            context[..., index] = cv2.warpAffine(
                context[..., index],
                turn,
                (size, size),
                flags=cv2.INTER_NEAREST,
                borderMode=cv2.BORDER_REFLECT,
            )
    if recolour and 2 < example.cell_px < 5 and rng.bernoulli(0.15):  # too few pixels, enlarged again
        few = round(size * rng.uniform(0.9, 1.7) / example.cell_px)
        picture = resize(resize(picture, (few, few)), (size, size))
    if recolour and (example.cell_px or rng.bernoulli(0.7)):
        picture = photograph(rng, picture, example.cell_px, wild=True)
    if example.negative:
        picture = 255 - picture
    if recolour and rng.bernoulli(0.7 if example.negative else 0.15):  # as the search for dark lumina sees it
        picture = cv2.LUT(picture, stretched_tones(picture))
    coarse = context[CONTEXT_STRIDE // 2 :: CONTEXT_STRIDE, CONTEXT_STRIDE // 2 :: CONTEXT_STRIDE]
    return [picture, classes, weight, np.where(coarse == UNKNOWN, np.nan, coarse / 254).astype(np.float32)]
