"""Outlines found on a reduced image, moved onto the lumen's edge in the full-resolution one."""

import cv2
import numpy as np
import shapely

from xylem_core.detection.cells.outlines import simplified_polygons
from xylem_core.inference.view import Pixels

BLOCK = 2048
PROBE = np.linspace(-1.5, 1.5, 13)  # along the outward normal, in working pixels
LEAST_CONTRAST = 20
SHARP = 0.8  # working pixels; an edge this narrow is trusted fully


def refine(polygons: np.ndarray, image: Pixels, step: float) -> np.ndarray:
    """`polygons` are in the image's pixels, of which `step` made one working pixel."""
    blocks = shapely.bounds(polygons)[:, :2] // BLOCK
    refined = polygons.copy()
    for block in np.unique(blocks, axis=0):
        members = (blocks == block).all(axis=1)
        refined[members] = _refine_block(polygons[members], image, step)
    return refined


def _refine_block(polygons: np.ndarray, image: Pixels, step: float) -> np.ndarray:
    rings = shapely.segmentize(shapely.get_exterior_ring(polygons), 0.7 * step)
    points, index = shapely.get_coordinates(rings, return_index=True)
    unclosed = np.diff(index, append=-1) == 0
    points, index = points[unclosed], index[unclosed]
    counts = np.bincount(index)
    starts = (np.cumsum(counts) - counts)[index]
    around = starts + (np.arange(len(index)) - starts + np.arange(-2, 3)[:, None]) % counts[index]
    tangent = points[around[3]] - points[around[1]]
    normal = tangent[:, ::-1] * (1, -1) * np.where(shapely.is_ccw(rings), 1, -1)[index, None]
    normal *= step / np.hypot(*normal.T).clip(1e-9)[:, None]

    shift = _edge_offsets(_profiles(image, points[:, None] + normal[:, None] * PROBE[:, None]))
    shift = np.median(shift[around], axis=0)[around[1:4]].mean(axis=0)
    moved = shapely.linearrings(points + normal * shift[:, None], indices=index)
    return simplified_polygons(moved, shapely.area(shapely.polygons(moved)))


def _profiles(image: Pixels, points: np.ndarray) -> np.ndarray:
    """Brightness at (n, samples, 2) points."""
    size = (image.width, image.height)
    left, top = np.clip(points.min(axis=(0, 1)) - 1, 0, np.subtract(size, 1)).astype(int).tolist()
    right, bottom = np.clip(points.max(axis=(0, 1)) + 2, 1, size).astype(int).tolist()
    grey = cv2.cvtColor(image.read(top, left, bottom - top, right - left), cv2.COLOR_RGB2GRAY)
    local = (points - (left + 0.5, top + 0.5)).astype(np.float32)
    parts = np.split(local, range(32000, len(local), 32000))  # the most rows that remap takes
    samples = [
        cv2.remap(grey, part, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for part in parts
    ]  # type: ignore[call-overload]
    return np.concatenate(samples).astype(np.float32)


def _edge_offsets(profiles: np.ndarray) -> np.ndarray:
    """Where each profile first falls halfway from the lumen to the wall; 0 where there is no clear edge."""
    lumen, wall = profiles[:, :2].mean(axis=1), profiles.min(axis=1)
    excess = profiles - ((lumen + wall) / 2)[:, None]
    after = np.maximum(1, np.argmax(excess < 0, axis=1))
    above, below = (np.take_along_axis(excess, (after + side)[:, None], 1)[:, 0] for side in (-1, 0))
    slope = (above - below).clip(1e-3) / (PROBE[1] - PROBE[0])
    offsets = PROBE[after - 1] + above / slope
    # Blur pulls the halfway point of a thin wall inwards, and a soft edge shows no more than the network saw.
    trust = np.minimum(1, SHARP * slope / (lumen - wall).clip(1)) ** 2
    return np.where((lumen - wall > LEAST_CONTRAST) & (np.abs(offsets) < 0.75), trust * offsets, 0)
