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
BLACK, WHITE = 24, 16  # levels from 0, and from the image's brightest tone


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

    def label_at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return labels[y.astype(int).clip(0, height - 1), x.astype(int).clip(0, width - 1)]

    left, top, right, bottom = vessels.T
    large = np.append(False, stats[1:, 4] >= LEAST_AREA)
    beside = label_at(np.where(right + 6 < width, right + 5, left - 6), (top + bottom) / 2)
    if large[beside].sum() > len(vessels) / 2 or np.count_nonzero(labels) == labels.size:
        return blank  # the picture is itself a mask or a drawing, and shows no tissue anywhere
    lumen = np.bincount(
        label_at((left + right) / 2, (top + bottom) / 2), (right - left) * (bottom - top), count
    )
    white = int(smooth.min(axis=2).max()) - WHITE
    for label in np.flatnonzero(large & (lumen < stats[:, 4] / 2)):
        x, y, columns, rows, _ = stats[label]
        window = np.s_[y : y + rows, x : x + columns]
        own = labels[window] == label
        tone = np.median(smooth[window][own], axis=0)
        at_edge = min(x, y, width - x - columns, height - y - rows) == 0
        uniform = np.median(variation[window][own]) <= 1
        frame = np.concatenate([own[1], own[-2], own[:, 1], own[:, -2]]) if min(rows, columns) > 3 else own
        if uniform and frame.mean() > 0.9 and own.mean() > 0.4:  # a box, with any text in it
            blank[window] = 255
        elif tone.max() < BLACK or (at_edge and (uniform or tone.min() > white)):
            blank[window][own] = 255
    return cv2.dilate(blank, np.ones((7, 7), np.uint8))  # what the blur and the window took
