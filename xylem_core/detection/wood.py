"""Where the wood is: the vessel network sees its cells, and the ring network its layout."""

import cv2
import numpy as np
import shapely

from xylem_core.detection.regions import regions
from xylem_core.inference.card import CONTEXT_STRIDE
from xylem_core.inference.view import View

LEAST_WOOD, LEAST_HOLE = 100, 150  # in context cells; a smaller hole is a tear or a vessel, not a pith
LEAST_SHARE = 0.02  # of the largest piece; a smaller one is a patch of pith or bark
BLANK = 16  # empty slide is within this many levels of the brightest tone
FINE_SHARE = 0.28  # the vessel network often takes phloem for wood
NEAR_VESSELS = 60  # of 255, towards wood


class WoodMap:
    """Add the vessel network's strips from top to bottom, then ask for the outline."""

    def __init__(self, view: View, coarse: np.ndarray) -> None:
        """`coarse` is the ring network's probability of wood, on the grid of the vessel network's."""
        self._view, self._coarse = view, coarse
        self._strips: list[np.ndarray] = []

    def add(self, vessel: np.ndarray, wood: np.ndarray) -> None:
        """Take the next strip's probabilities of vessel and of wood, in 0..255."""
        sure = cv2.resize(
            (vessel[::2, ::2] > 230) * np.uint8(255), wood.shape[::-1], interpolation=cv2.INTER_AREA
        )
        self._strips.append(np.stack([wood, sure]))

    def outline(self) -> shapely.Geometry | None:
        """In the image's pixels, overshooting its edges. None if there is no wood."""
        fine, vessel = np.concatenate(self._strips, axis=1)
        wood = cv2.addWeighted(fine, FINE_SHARE, self._coarse, 1 - FINE_SHARE, 0)
        wood = cv2.add(wood, cv2.dilate((vessel > 0) * np.uint8(NEAR_VESSELS), np.ones((5, 5))))
        # The middle of a very wide vessel looks like empty slide.
        wood = np.maximum(wood, cv2.dilate(cv2.erode(vessel, np.ones((5, 5))), np.ones((7, 7))))
        if vessel.any():  # a patch apart that has none is cork or debris
            count, patches = cv2.connectedComponents((wood > 127).view(np.uint8))
            barren = np.bincount(patches[vessel > 0], minlength=count) == 0
            wood[barren[patches] & (patches > 0)] = 0
        parts = regions(self._without_margins(wood, vessel), LEAST_WOOD, LEAST_HOLE)
        if not len(parts):
            return None
        parts = parts[shapely.area(parts) >= LEAST_SHARE * shapely.area(parts).max()]
        return shapely.transform(
            shapely.multipolygons(parts), lambda p: self._view.to_image(p * CONTEXT_STRIDE)
        )

    def _without_margins(self, wood: np.ndarray, vessel: np.ndarray) -> np.ndarray:
        """Mirrored at the image's edge, a narrow margin of empty slide looks like a tear in the wood."""
        inside = wood > 127
        if not inside.any():
            return wood
        tone = self._view.image.read(*self._view.window, (len(wood), wood.shape[1])).min(axis=2)
        blank = tone.max() - min(BLANK, (tone.max() - np.median(tone[inside])) / 4)
        tissue = inside & ((tone <= blank) | (vessel > 0))
        edges, _ = cv2.findContours(tissue.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return wood * cv2.fillConvexPoly(np.zeros_like(wood), cv2.convexHull(np.concatenate(edges)), 1)
