"""What tells a vessel from a cell that looks like one: its size, its shape, and the tones across its wall."""

import math

import cv2
import numpy as np
import shapely

from xylem_core.anatomy.shape import shape_columns
from xylem_core.inference.view import View

RAYS = 16
OFFSETS = np.array([-1.5, 1, 3, 6])  # working px outside the outline: the lumen's rim, the wall, and beyond
BLOCK = 1024  # working px
COUNT = 20  # of traits
SIZE_STEP = 0.5  # of the log of the area, which is the first trait


def traits(polygons: np.ndarray, view: View) -> np.ndarray:
    """Describe cells.

    Parameters
    ----------
    polygons
        Their outlines in the image's pixels.
    view
        The whole image at the working scale.

    Returns
    -------
    ndarray
        A row for each cell, in units in which 1 is a difference that an eye would notice.
    """
    shape = shape_columns(polygons)
    centres = (shape["x_mm"] + 1j * shape["y_mm"])[:, None] / float(view.step)
    rays = _rim_points(polygons) / float(view.step) - centres
    radius = np.abs(rays).clip(1e-6)
    reach = np.stack([radius / 2, *((radius + offset).clip(0) for offset in OFFSETS)], axis=1)
    tones = _tones(view, centres[:, None] + (rays / radius)[:, None] * reach)
    grey, colour = tones.mean(axis=3), tones.mean(axis=2)
    return np.column_stack(
        [
            np.log(shapely.area(polygons)) / SIZE_STEP,
            np.log(shape["aspect"]) / 0.5,
            shape["circularity"] / 0.15,
            shape["solidity"] / 0.1,
            grey.mean(axis=2) / 40,
            grey.std(axis=2) / 25,
            np.diff(colour[:, [0, 2, 3]], axis=2).reshape(-1, 6) / 25,
        ]
    )


def enlarged(described: np.ndarray, factor: float) -> np.ndarray:
    """The traits of the same cells in an image that shows them `factor` times as wide."""
    return described + 2 * math.log(factor) / SIZE_STEP * np.eye(COUNT)[0]


def _rim_points(polygons: np.ndarray) -> np.ndarray:
    """Complex points that are spread along each outline."""
    points = shapely.get_coordinates(polygons) @ (1, 1j)
    counts = shapely.get_num_coordinates(polygons)
    travelled, ends = np.append(0, np.cumsum(np.abs(np.diff(points)))), np.cumsum(counts)
    places = np.linspace(travelled[ends - counts], travelled[ends - 1], RAYS, endpoint=False, axis=1)
    return np.interp(places, travelled, points) if len(polygons) else places


def _tones(view: View, points: np.ndarray) -> np.ndarray:
    """RGB at complex points of (cells, rings, rays), read block by block."""
    tones, blocks = np.empty((*points.shape, 3), np.float32), np.floor(points[:, 0, 0].real / BLOCK)
    blocks = blocks + 1j * np.floor(points[:, 0, 0].imag / BLOCK)
    for block in np.unique(blocks):
        members = np.flatnonzero(blocks == block)
        for some in np.array_split(members, len(members) // 30_000 + 1):  # the most rows that remap takes
            own = points[some].reshape(len(some), -1)
            top, left, bottom, right = (
                8 * math.floor(edge / 8)
                for edge in (own.imag.min() - 1, own.real.min() - 1, own.imag.max() + 9, own.real.max() + 9)
            )
            rgb = view.read(top, left, bottom - top, right - left)
            x, y = (own.real - left - 0.5).astype(np.float32), (own.imag - top - 0.5).astype(np.float32)
            tones[some] = cv2.remap(rgb, x, y, cv2.INTER_LINEAR).reshape(tones[some].shape)
    return tones
