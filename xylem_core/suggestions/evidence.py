"""What the ring network sees in a section, at a scale where fibres are barely resolved."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from xylem_core.progress import Progress, silent
from xylem_core.section import SectionInfo, open_section_image
from xylem_core.segmentation.card import CONTEXT_STRIDE
from xylem_core.segmentation.model import RING_MODEL, load_model
from xylem_core.segmentation.runtimes import open_runtime
from xylem_core.segmentation.scale import IDEAL, choose_scale, ring_scale
from xylem_core.segmentation.tiling import Tiling, predict_whole
from xylem_core.segmentation.view import View, Window

MOST_PIXELS = 40_000_000  # a larger image is reduced further


@dataclass
class Evidence:
    """Probabilities in 0..255. Points on them are complex, column + i row, in the view's pixels."""

    view: View
    end: np.ndarray  # of lying just inside a boundary
    start: np.ndarray  # just outside one
    wood: np.ndarray  # this and `damage` are coarser by CONTEXT_STRIDE
    damage: np.ndarray  # one plane for each of REASONS

    @cached_property
    def ridge(self) -> np.ndarray:
        """Highest on the boundaries themselves."""
        return cv2.GaussianBlur(cv2.add(self.end, self.start), (0, 0), 2)

    @cached_property
    def harm(self) -> np.ndarray:
        """Of damage of any kind."""
        return self.damage.sum(axis=0).clip(0, 255).astype(np.uint8)

    def damaged(self, points: np.ndarray) -> np.ndarray:
        return sample(self.harm, points / CONTEXT_STRIDE)

    def in_wood(self, points: np.ndarray) -> np.ndarray:
        return sample(self.wood, points / CONTEXT_STRIDE)

    def outwardness(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """From 1, where `normals` surely point across a boundary towards the bark, to −1."""
        ahead, behind = (
            sample(self.start, p) - sample(self.end, p) for p in (points + 2 * normals, points - 2 * normals)
        )
        return (ahead - behind) / 2

    def shows(self, points: np.ndarray) -> np.ndarray:
        return (
            (points.real >= 0)
            & (points.imag >= 0)
            & (points.real <= self.view.width)
            & (points.imag <= self.view.height)
        )


def sample(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A uint8 plane at complex points, as 0..1."""
    return (
        map_coordinates(plane, [points.imag - 0.5, points.real - 0.5], np.float32, order=1, mode="nearest")
        / 255
    )


def gather(
    info: SectionInfo, window: Window | None = None, device: str = "auto", progress: Progress = silent
) -> Evidence:
    with open_section_image(info) as image:
        segmented = info.settings.get("segment", {})
        fibre = (
            segmented.get("fibre_px")
            or choose_scale(load_model(), image, segmented.get("scale"), info.pixel_size)[1]
        )
        scale = ring_scale(fibre or IDEAL / segmented.get("scale", 1))
        view = View(image, min(scale, math.sqrt(MOST_PIXELS / info.width / info.height)), window)
        runtime = open_runtime(load_model(RING_MODEL), device)
        sides, context = predict_whole(
            runtime, view, Tiling(), True, lambda _, done: progress("Suggesting", done)
        )
    return Evidence(view, sides[0], sides[1], context[0], context[1:])
