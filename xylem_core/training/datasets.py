"""Training examples from labelled images."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from xylem_core.detection.cells.classes import UNIT_WEIGHT, vessel_classes
from xylem_core.detection.polarity import bright_field
from xylem_core.errors import InputError
from xylem_core.evaluation.labelled import Labelled
from xylem_core.evaluation.rasters import rasterize_labels, windows
from xylem_core.imaging.image import open_image
from xylem_core.imaging.mask import open_mask
from xylem_core.inference.view import View
from xylem_core.simulation.rng import Rng
from xylem_core.training.examples import UNKNOWN, Example, size_plane, vessel_context

PATCH, PATCH_STRIDE, LEAST_COVER = 224, 56, 0.2  # the paper's


def vessel_examples(labelled: Labelled, scale: float, cell_px: float | None = None) -> list[Example]:
    """At the working `scale`. `cell_px` is the width of a fibre in the image, if known."""
    examples = []
    with open_image(labelled.image) as opened:
        image = bright_field(opened)
        for window in windows(labelled.region, image.height, image.width, scale):
            view = View(image, scale, window)
            shape = (view.height, view.width)
            classes, weight = vessel_classes(
                rasterize_labels(labelled.vessels, view, 3 if math.prod(shape) < 3e6 else 1), shape
            )
            known = rasterize_labels([labelled.region], view) > 0
            wood = known if labelled.wood is None else rasterize_labels([labelled.wood], view) > 0
            # Without an outline, only the vessels and the tissue right beside them are known to be wood.
            if labelled.wood is None:
                wood = wood & (cv2.dilate(classes[..., 1], np.ones((25, 25))) > 0)
            told = known & (wood | (labelled.wood is not None))
            size = size_plane(wood & known, cell_px and cell_px / float(view.step))
            context = vessel_context(np.where(told, wood * np.uint8(254), np.uint8(UNKNOWN)), size)
            examples.append(Example(view.read(0, 0, *shape), classes, weight * known, context))
    return examples


def filament_example(labelled: Labelled) -> Example:
    """A whole image with its mask of filaments."""
    if labelled.mask is None:
        raise InputError(
            "Filaments are learned from images with masks, not from section files. Give such a folder."
        )
    with open_image(labelled.image) as image, open_mask(labelled.mask) as mask:
        whole = (0, 0, image.height, image.width)
        filament = mask.read_binary() * np.uint8(255)
        weight = np.full_like(filament, UNIT_WEIGHT)
        return Example(
            image.read(*whole), np.dstack([~filament, filament]), weight, np.dstack([~np.zeros_like(weight)])
        )


def paper_patches(examples: list[Example], least_cover: float) -> list[Example]:
    """Overlapping 224 px patches of which vessels cover at least `least_cover`."""
    patches = [
        example.crop(top, left, PATCH)
        for example in examples
        for top in range(0, max(1, example.weight.shape[0] - PATCH + 1), PATCH_STRIDE)
        for left in range(0, max(1, example.weight.shape[1] - PATCH + 1), PATCH_STRIDE)
    ]
    patches = [
        p
        for p in patches
        if p.weight.any() and ((p.classes[..., 0] < 128) & (p.weight > 0)).mean() >= least_cover
    ]
    if not patches:
        raise InputError(
            f"Vessels cover {least_cover:.0%} of no {PATCH} px patch, as the paper's recipe asks. "
            "Give a lower --least-cover, or leave out the preset."
        )
    return patches


def by_area(examples: list[Example]) -> Callable[[Rng], Example]:
    """Draws examples in proportion to their labelled area."""
    areas = np.array([np.count_nonzero(example.weight) for example in examples])
    if not areas.any():
        raise InputError("Nothing is left to learn from outside the exclusions. Review a larger area.")
    return lambda rng: examples[rng.choice(len(examples), p=areas / areas.sum())]
