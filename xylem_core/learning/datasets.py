"""Training examples from labelled images."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import rasterio.features
import shapely

from xylem_core.errors import InputError
from xylem_core.imaging.image import open_image
from xylem_core.imaging.mask import open_mask
from xylem_core.learning.examples import UNIT_WEIGHT, UNKNOWN, Example, size_plane, vessel_classes
from xylem_core.learning.labelled import Labelled
from xylem_core.learning.simulation.chance import Chance
from xylem_core.segmentation.view import View, Window

SURROUND = 96  # working pixels round a labelled region, for the network to look at
BLOCK = 4096  # working pixels; larger regions are cut up
PATCH, PATCH_STRIDE, LEAST_COVER = 224, 56, 0.2  # the paper's


def burn(
    geometries: Sequence[shapely.Geometry] | np.ndarray, view: View, oversampling: int = 1
) -> np.ndarray:
    """Labels 1, 2, ... for geometries in the image's pixels, on the grid of `view` or a finer one."""
    labels = np.zeros((view.height * oversampling, view.width * oversampling), np.int32)
    top, left, height, width = view.window
    shown = np.asarray(geometries, object)
    shown = shown[shapely.intersects(shown, shapely.box(left, top, left + width, top + height))]
    if len(shown):
        step = float(view.step) / oversampling
        grid = rasterio.Affine(step, 0, left, 0, step, top)
        rasterio.features.rasterize(
            zip(shown, range(1, len(shown) + 1), strict=True), out=labels, transform=grid
        )
    return labels


def windows(
    region: shapely.Geometry, height: int, width: int, scale: float, block: int = BLOCK
) -> list[Window]:
    """Windows of an image that cover `region` and its surroundings, each pixel once."""
    frame, side = shapely.box(0, 0, width, height), round(block / scale)
    boxes = shapely.envelope(shapely.buffer(shapely.envelope(shapely.get_parts(region)), SURROUND / scale))
    while len(merged := shapely.envelope(shapely.get_parts(shapely.union_all(boxes)))) < len(boxes):
        boxes = merged
    return [
        (row, column, min(side, bottom - row), min(side, right - column))
        for left, top, right, bottom in shapely.bounds(shapely.intersection(boxes, frame))
        .round()
        .astype(int)
        .tolist()
        for row in range(top, bottom, side)
        for column in range(left, right, side)
        if region.intersects(shapely.box(column, row, min(column + side, right), min(row + side, bottom)))
    ]


def vessel_examples(labelled: Labelled, scale: float, cell_px: float | None = None) -> list[Example]:
    """At the working `scale`. `cell_px` is the width of a fibre in the image, if known."""
    examples = []
    with open_image(labelled.image) as image:
        for window in windows(labelled.region, image.height, image.width, scale):
            view = View(image, scale, window)
            shape = (view.height, view.width)
            classes, weight = vessel_classes(
                burn(labelled.vessels, view, 3 if math.prod(shape) < 3e6 else 1), shape
            )
            known = burn([labelled.region], view) > 0
            wood = known if labelled.wood is None else burn([labelled.wood], view) > 0
            # Without an outline, only the vessels and the tissue right beside them are known to be wood.
            if labelled.wood is None:
                wood = wood & (cv2.dilate(classes[..., 1], np.ones((25, 25))) > 0)
            told = known & (wood | (labelled.wood is not None))
            size = size_plane(wood & known, cell_px and cell_px / float(view.step))
            context = np.dstack([np.where(told, wood * np.uint8(254), np.uint8(UNKNOWN)), size])
            examples.append(Example(view.read(0, 0, *shape), classes, weight * known, context))
    return examples


def filament_example(labelled: Labelled) -> Example:
    if labelled.mask is None:
        raise InputError(
            "Filaments are learned from images with masks, not from section files. Give such a folder."
        )
    with open_image(labelled.image) as image, open_mask(labelled.mask) as mask:
        whole = (0, 0, image.height, image.width)
        filament = (mask.read(*whole) > 0) * np.uint8(255)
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


def by_area(examples: list[Example]) -> Callable[[Chance], Example]:
    """Draws examples in proportion to their labelled area."""
    areas = np.array([np.count_nonzero(example.weight) for example in examples])
    if not areas.any():
        raise InputError("Nothing is left to learn from outside the exclusions. Review a larger area.")
    return lambda chance: examples[chance.choice(len(examples), p=areas / areas.sum())]
