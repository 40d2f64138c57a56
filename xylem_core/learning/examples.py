"""Training examples: a picture with what the network should say of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from xylem_core.learning.simulation.camera import photograph
from xylem_core.learning.simulation.chance import Chance
from xylem_core.segmentation.card import CONTEXT_STRIDE, encode_cell_size
from xylem_core.segmentation.view import resize

UNKNOWN = 255  # in the context planes, whose known values run from 0 to 254
UNIT_WEIGHT = 32


@dataclass
class Example:
    """All arrays are uint8, channels last, and of one height and width."""

    picture: np.ndarray
    classes: np.ndarray  # each class's share of the pixel, summing to about 255
    weight: np.ndarray  # of the pixel in the loss; 0 ignores it
    context: np.ndarray
    cell_px: float = 0  # a simulated picture's fibre width, which limits the blur it is given

    def crop(self, top: int, left: int, size: int) -> "Example":
        window = np.s_[top : top + size, left : left + size]
        return Example(
            self.picture[window],
            self.classes[window],
            self.weight[window],
            self.context[window],
            self.cell_px,
        )

    def random_crop(self, chance: Chance, size: int) -> "Example":
        top, left = (int(chance.integers(max(0, side - size) + 1)) for side in self.weight.shape)
        return self.crop(top, left, size)


def size_plane(wood: np.ndarray, cell_px: float | None) -> np.ndarray:
    """The "cell size" context, which is known only in wood."""
    return np.where(wood, round(254 * encode_cell_size(cell_px)) if cell_px else UNKNOWN, UNKNOWN).astype(
        np.uint8
    )


def vessel_classes(labels: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Shares of background, vessel and outline, and loss weights, from labels of any resolution.

    The outline is the lumen's inner rim: one pixel wide, and up to two in wide vessels.
    """
    factor = labels.shape[0] / shape[0]
    rim = np.zeros(labels.shape, bool)
    for later, earlier in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        differs = labels[later] != labels[earlier]
        rim[later] |= differs
        rim[earlier] |= differs
    lumen = labels > 0
    depth = cv2.distanceTransform((lumen & ~rim).view(np.uint8), cv2.DIST_L2, 5) + 0.5
    diameter = 2 * np.sqrt(np.bincount(labels.ravel()) / np.pi) / factor
    core = lumen & (depth > (factor * np.clip(diameter / 14, 0.9, 2)).astype(np.float32).take(labels))

    def shrink(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, shape[1::-1], interpolation=cv2.INTER_AREA)

    inside, vessel = (shrink(mask * np.uint8(255)) for mask in (lumen, core))
    classes = np.dstack([255 - inside, vessel, inside - vessel])

    # Every vessel counts as one however small, and one missed wall merges two: weigh both up.
    emphasis = np.clip(12 / diameter.clip(1), 1, 2)
    emphasis[0] = 1
    weight = cv2.dilate(shrink((UNIT_WEIGHT * emphasis).astype(np.uint8).take(labels)), np.ones((3, 3)))
    coarse = cv2.resize(labels.astype(np.float32), shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    near = np.ones((5, 5))
    between = cv2.dilate(coarse, near) > cv2.erode(np.where(coarse > 0, coarse, np.float32(np.inf)), near)
    weight[between] = 3 * UNIT_WEIGHT
    return classes, weight


def draw_batch(chance: Chance, examples: Sequence[Example], size: int, recolour: bool) -> list[np.ndarray]:
    """Augmented crops, stacked: pictures, classes, weights, and context with NaN where unknown."""
    crops = [_augment(chance, example, size, recolour) for example in examples]
    return [np.stack(arrays) for arrays in zip(*crops, strict=True)]


def _augment(chance: Chance, example: Example, size: int, recolour: bool) -> list[np.ndarray]:
    height, width = example.weight.shape
    crop = example.random_crop(chance, size)
    planes = [crop.picture, crop.classes, crop.weight[..., None], crop.context]
    if min(height, width) < size:
        lack = ((0, max(0, size - height)), (0, max(0, size - width)), (0, 0))
        planes = [np.pad(plane, lack, "symmetric") for plane in planes]
    turns, mirrored = int(chance.integers(4)), chance.odds(0.5)
    picture, classes, weight, context = (
        np.ascontiguousarray(np.rot90(plane[::-1] if mirrored else plane, turns)) for plane in planes
    )
    if not example.cell_px and chance.odds(0.5):  # simulated wood already lies at every angle
        turn = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, chance.uniform(-5, 5), 1)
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
    if recolour and 2 < example.cell_px < 5 and chance.odds(0.15):  # too few pixels, enlarged again
        few = round(size * chance.uniform(0.9, 1.7) / example.cell_px)
        picture = resize(resize(picture, (few, few)), (size, size))
    if recolour and (example.cell_px or chance.odds(0.7)):
        picture = photograph(chance, picture, example.cell_px, wild=True)
    coarse = context[CONTEXT_STRIDE // 2 :: CONTEXT_STRIDE, CONTEXT_STRIDE // 2 :: CONTEXT_STRIDE]
    return [picture, classes, weight, np.where(coarse == UNKNOWN, np.nan, coarse / 254).astype(np.float32)]
