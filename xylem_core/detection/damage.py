"""Damaged areas from the evidence."""

from typing import NamedTuple

import cv2
import numpy as np
import shapely
import shapely.affinity

from xylem_core.detection.evidence import Evidence
from xylem_core.detection.regions import regions
from xylem_core.inference.card import CONTEXT_STRIDE
from xylem_core.schema.vocabulary import DAMAGE

LEAST_PEAK, EDGE = 0.75, 0.25  # an area is sure somewhere, and reaches out to where it is doubtful
LEAST_CELLS = 4
LEAST_WOOD = 0.7  # dark bark and the rim of the pith look like folds


class Damage(NamedTuple):
    """A suggested exclusion."""

    area: shapely.Polygon  # in the view's pixels
    reason: str
    confidence: float


def outline_damage(evidence: Evidence) -> list[Damage]:
    """The damaged areas of wood, each with its likeliest kind."""
    damage = evidence.any_damage
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((damage > 255 * EDGE).view(np.uint8))
    found = []
    for label in range(1, count):
        left, top, width, height, cells = boxes[label]
        top, left = max(0, top - 2), max(0, left - 2)
        window = np.s_[top : top + height + 4, left : left + width + 4]
        own = labels[window] == label
        if cells < LEAST_CELLS or damage[window][own].max() < 255 * LEAST_PEAK:
            continue
        if evidence.wood[window][own].mean() < 255 * LEAST_WOOD:
            continue
        reason = DAMAGE[int(np.argmax([plane[window][own].sum() for plane in evidence.damage]))]
        field = cv2.convertScaleAbs(damage[window] * (own | (labels[window] == 0)), alpha=0.5 / EDGE)
        for area in regions(field, LEAST_CELLS / 2, np.inf, blur=0.4):
            area = shapely.affinity.translate(area, left, top)
            confidence = float(np.quantile(damage[window][own], 0.75)) / 255
            found.append(
                Damage(shapely.transform(area, lambda points: points * CONTEXT_STRIDE), reason, confidence)
            )
    return found
