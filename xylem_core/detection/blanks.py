"""Parts of an image that show nothing: margins, unscanned tiles, the box of a scale bar, and empty slide."""

import math

import cv2
import numpy as np
import shapely

from xylem_core.anatomy.polygons import parts, polygonal
from xylem_core.detection.regions import regions
from xylem_core.imaging.image import Image

MOST_PIXELS = 4_000_000  # a larger image is looked at reduced
FLAT = 6  # levels by which a blank area may vary within the window
WINDOW = np.ones((5, 5), np.uint8)
LEAST_AREA = 400  # px of the reduced image
BLACK = 24  # levels


def without_blanks(
    image: Image, wood: shapely.Geometry | None, vessels: np.ndarray
) -> shapely.Geometry | None:
    """Take what is blank or transparent out of the wood.

    Parameters
    ----------
    image
        The micrograph.
    wood
        In its pixels. None stands for all of it.
    vessels
        The (n, 4) bounds of the vessels in pixels, since a lumen is featureless too.

    Returns
    -------
    Geometry or None
        None if the whole image is wood.
    """
    step = max(1, math.sqrt(image.height * image.width / MOST_PIXELS))
    shape = (math.ceil(image.height / step), math.ceil(image.width / step))
    whole, scale = (0, 0, image.height, image.width), np.array([image.width, image.height]) / shape[::-1]
    blank = _blank(image.read(*whole, shape), vessels / np.tile(scale, 2))
    blank = regions(np.maximum(blank, ~image.read_opacity(*whole, shape)), 4, 4, 0.5)
    if not len(blank):
        return wood
    blank = shapely.transform(shapely.multipolygons(blank), lambda points: points * scale)
    pieces = parts((wood or shapely.box(0, 0, image.width, image.height)) - blank, 2)
    # What is left of a caption or of dust in the margin is small and has no vessel.
    x, y = ((vessels[:, :2] + vessels[:, 2:]) / 2).T
    kept = shapely.area(pieces) > 0.02 * shapely.area(pieces).max(initial=0)
    kept[~kept] = [shapely.contains_xy(piece, x, y).any() for piece in pieces[~kept]]
    return polygonal(pieces[kept]) or None


def _blank(rgb: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """255 in each featureless area that is no lumen and no tear within the wood."""
    smooth = cv2.blur(rgb, (3, 3))
    variation = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, WINDOW).max(axis=2)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        (variation <= FLAT).view(np.uint8), connectivity=4
    )
    blank, (height, width) = np.zeros(labels.shape, np.uint8), labels.shape

    def at(values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return values[y.astype(int).clip(0, height - 1), x.astype(int).clip(0, width - 1)]

    left, top, right, bottom = vessels.T
    large, middle = np.append(False, stats[1:, 4] >= LEAST_AREA), (top + bottom) / 2
    alike = np.unique(at(rgb, right + 2, middle), axis=0, return_counts=True)[1].max(initial=0)
    on_flat = large[at(labels, np.where(right + 6 < width, right + 5, left - 6), middle)].sum()
    if alike > max(len(vessels) / 2, 1) or on_flat > len(vessels) / 2 or labels.all():
        return blank  # the picture is itself a mask or a drawing, and shows no tissue anywhere
    lumen = np.bincount(at(labels, (left + right) / 2, middle), (right - left) * (bottom - top), count)
    tissue = np.median(smooth[labels == 0][::7].mean(axis=1))  # empty slide is paler, even in a vignette
    for label in np.flatnonzero(large):
        x, y, columns, rows, area = stats[label]
        window = np.s_[y : y + rows, x : x + columns]
        own = labels[window] == label
        tone, uniform = np.median(smooth[window][own], axis=0), np.median(variation[window][own]) <= 1
        at_edge = min(x, y, width - x - columns, height - y - rows) == 0
        if uniform and (box := _box(own)) and own[box].size < labels.size / 4:
            enclosed = (left > x) & (right < x + columns) & (top > y) & (bottom < y + rows)
            if enclosed.sum() < 10:  # a few letters may pass for vessels; a section on its slide has more
                blank[window][box] = 255
        if lumen[label] < area / 2 and (
            tone.max() < BLACK or (at_edge and (uniform or tone.mean() > tissue))
        ):
            blank[window][own] = 255
    return cv2.dilate(blank, np.ones((7, 7), np.uint8))  # what the blur and the window took


def _box(area: np.ndarray) -> tuple[slice, slice] | None:
    """The upright rectangle that an area is, but for text in it and for lumina that open into it."""
    rows, columns = (np.flatnonzero(full > 0.8 * full.max()) for full in (area.sum(axis=1), area.sum(axis=0)))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    inside = area[box]
    if min(inside.shape) < 2 * len(WINDOW) or inside.sum() < 0.85 * area.sum() or inside.mean() < 0.4:
        return None
    corners = inside[[1, 1, -2, -2], [1, -2, 1, -2]]  # those of a cell are rounded
    return (
        box
        if corners.all() and np.concatenate([inside[1], inside[-2], inside[:, 1], inside[:, -2]]).mean() > 0.9
        else None
    )
