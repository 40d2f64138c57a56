"""Labelled polygons as pixels, for scoring and for training."""

from collections.abc import Sequence

import numpy as np
import rasterio.features
import shapely

from xylem_core.inference.view import View
from xylem_core.schema.options import Window

SURROUND = 96  # working pixels round a labelled region, for the network to look at


BLOCK = 4096  # working pixels; larger regions are cut up


def rasterize_labels(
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
