"""What the ring network sees in a section, at a scale where fibres are barely resolved."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from xylem_core.detection.polarity import bright_field
from xylem_core.detection.scale import IDEAL, choose_scale, ring_scale
from xylem_core.imaging.image import open_section_image
from xylem_core.inference.card import CONTEXT_STRIDE
from xylem_core.inference.model import RING_MODEL, load_model
from xylem_core.inference.runtimes import open_runtime
from xylem_core.inference.tiling import Tiling, predict_strips, predict_whole
from xylem_core.inference.view import View
from xylem_core.progress import Progress, silent
from xylem_core.schema.options import Window
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.vocabulary import DAMAGE

MOST_PIXELS = 40_000_000  # a larger image is reduced further


@dataclass
class Evidence:
    """Probabilities in 0..255. Points on them are complex, column + i row, in the view's pixels."""

    view: View
    end: np.ndarray  # of lying just inside a boundary
    start: np.ndarray  # just outside one
    wood: np.ndarray  # this and `damage` are coarser by CONTEXT_STRIDE
    damage: np.ndarray  # one plane for each of DAMAGE

    @cached_property
    def ridge(self) -> np.ndarray:
        """Highest on the boundaries themselves."""
        return cv2.GaussianBlur(cv2.add(self.end, self.start), (0, 0), 2)

    @cached_property
    def any_damage(self) -> np.ndarray:
        """Of damage of any kind."""
        return self.damage.sum(axis=0).clip(0, 255).astype(np.uint8)

    def damaged(self, points: np.ndarray) -> np.ndarray:
        """The probability of damage at the points."""
        return sample(self.any_damage, points / CONTEXT_STRIDE)

    def in_wood(self, points: np.ndarray) -> np.ndarray:
        """The probability of wood at the points."""
        return sample(self.wood, points / CONTEXT_STRIDE)

    def outwardness(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """From 1, where `normals` surely point across a boundary towards the bark, to −1."""
        ahead, behind = (
            sample(self.start, p) - sample(self.end, p) for p in (points + 2 * normals, points - 2 * normals)
        )
        return (ahead - behind) / 2

    def shows(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in the picture."""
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


def ring_evidence(
    info: SectionInfo, window: Window | None = None, device: str = "auto", progress: Progress = silent
) -> Evidence:
    """Run the ring network on a section's image, or on a window of it in pixels."""
    with open_section_image(info) as opened:
        image, segmented = bright_field(opened), info.settings.segment
        fibre = segmented.fibre_px or choose_scale(load_model(), image, segmented.scale, info.pixel_size)[1]
        scale = ring_scale(fibre or IDEAL / (segmented.scale or 1))
        view = View(image, min(scale, math.sqrt(MOST_PIXELS / info.width / info.height)), window)
        runtime = open_runtime(load_model(RING_MODEL), device)
        outputs = predict_whole(runtime, view, Tiling(), True, lambda _, done: progress("Suggesting", done))
    damage = np.stack([outputs[kind] for kind in DAMAGE])
    return Evidence(view, outputs["ring end"], outputs["ring start"], outputs["wood"], damage)


def coarse_wood(fine: View, fibre_px: float, device: str, progress: Progress) -> np.ndarray:
    """The ring network's probability of wood, on the grid of the vessel network's."""
    view = View(fine.image, ring_scale(fibre_px), fine.window)
    runtime = open_runtime(load_model(RING_MODEL), device)
    strips = predict_strips(
        runtime, view, Tiling(), False, lambda _, done: progress("Finding the wood", done)
    )
    wood = np.concatenate([strip["wood"] for strip in strips])
    # Its last cells overhang the image, so it is not simply stretched to the other's shape.
    zoom = float(view.step / fine.step)
    rows, columns = (-(-side // CONTEXT_STRIDE) for side in (fine.height, fine.width))
    stretch = np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2]])
    return cv2.warpAffine(wood, stretch, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
