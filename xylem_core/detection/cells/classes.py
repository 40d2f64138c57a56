"""The three classes that the vessel network is taught, from the labels of lumina."""

import cv2
import numpy as np

UNIT_WEIGHT = 32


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
    emphasis = np.clip(20 / diameter.clip(1), 1, 3)
    emphasis[0] = 1
    weight = cv2.dilate(shrink((UNIT_WEIGHT * emphasis).astype(np.uint8).take(labels)), np.ones((3, 3)))
    coarse = cv2.resize(labels.astype(np.float32), shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    near = np.ones((5, 5))
    between = cv2.dilate(coarse, near) > cv2.erode(np.where(coarse > 0, coarse, np.float32(np.inf)), near)
    weight[between] = 3 * UNIT_WEIGHT
    return classes, weight
