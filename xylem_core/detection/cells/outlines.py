"""Sub-pixel outlines of labelled vessels, in (column, row) pixel-edge coordinates."""

from collections.abc import Iterable
from typing import NamedTuple

import contourpy
import cv2
import numpy as np
import shapely

from xylem_core.anatomy.polygons import largest_parts, repaired
from xylem_core.detection.cells.instances import Instances

MARGIN = 3


class Outlines(NamedTuple):
    """A chunk of cells, in the image's pixels."""

    polygons: np.ndarray
    confidence: np.ndarray  # the mean probability of lumen inside; NaN from a mask

    def only(self, chosen: np.ndarray) -> "Outlines":
        """The cells that a mask or indices choose."""
        return Outlines(self.polygons[chosen], self.confidence[chosen])

    @classmethod
    def joined(cls, chunks: Iterable["Outlines"]) -> "Outlines":
        """All chunks as one."""
        return cls(*map(np.concatenate, zip((np.empty(0, object), np.empty(0)), *chunks, strict=True)))


def trace(found: Instances, chosen: np.ndarray, top: int = 0, left: int = 0) -> np.ndarray:
    """One valid polygon without holes for each index in `chosen`; at the band's edge it overshoots.

    `top` and `left` say where the band lies in the image.

    Vessels of similar size are cut out, each without its neighbours, and stacked into one array that
    is contoured at once. So touching vessels keep their own outlines, and no step loops over vessels.
    """
    boxes = found.boxes[chosen]
    sides = np.ceil(2 ** (np.ceil(3 * np.log2((boxes[:, 2:] - boxes[:, :2]).max(axis=1) + 2 * MARGIN)) / 3))
    polygons = np.empty(len(chosen), object)
    for side in np.unique(sides).astype(int):
        members = np.flatnonzero(sides == side)
        polygons[members] = _trace_stack(found, chosen[members], side, np.array([left, top]))
    return polygons


def _trace_stack(found: Instances, chosen: np.ndarray, side: int, origin: np.ndarray) -> np.ndarray:
    corner = found.boxes[chosen, :2] - MARGIN
    rows, columns = (
        (corner[:, axis, None] + np.arange(side)).clip(0, found.labels.shape[axis] - 1) for axis in (0, 1)
    )
    pixels = rows[:, :, None] * found.labels.shape[1] + columns[:, None, :]
    labels = found.labels.take(pixels)
    own = labels == (chosen + 1)[:, None, None]
    own[:, [0, -1]] = own[:, :, [0, -1]] = False
    if found.lumen is None:  # pixel edges would make perimeters too long
        field = cv2.GaussianBlur(own.reshape(-1, side) * np.uint8(255), (0, 0), 1.0).reshape(own.shape)
    else:
        field = found.lumen.take(pixels) * (own | (labels == 0))
    field = np.where(own, np.maximum(field, 131), np.minimum(field, 124))

    generator = contourpy.contour_generator(z=field.reshape(-1, side), line_type="ChunkCombinedOffset")
    points, offsets = (np.asarray(chunks[0]) for chunks in generator.lines(127.5))
    starts, lengths = offsets[:-1].astype(int), np.diff(offsets)
    owner = (points[starts, 1] // side).astype(int)
    points += np.repeat(origin + corner[owner, ::-1] + 0.5 - np.outer(owner, (0, side)), lengths, axis=0)
    signed = _signed_areas(points, starts)

    by_size = np.lexsort((np.abs(signed), owner))
    outer = by_size[np.diff(owner[by_size], append=-1) != 0]
    areas = np.abs(signed[outer])
    if found.lumen is None:  # smoothing shrinks, and the mask's own count is the area to report
        areas = own.sum(axis=(1, 2)) + np.bincount(owner, np.abs(signed)) - areas
    rings = shapely.from_ragged_array(shapely.GeometryType.LINESTRING, points, (offsets.astype(np.int64),))
    return simplified_polygons(rings[outer], areas)


def simplified_polygons(rings: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Closed lines as valid polygons of few vertices, swollen back to `areas` after the thinning."""
    radii = np.sqrt(areas / np.pi)
    thinned = shapely.simplify(rings, np.minimum(0.02 * radii, 0.08 + 0.004 * radii), preserve_topology=False)
    polygons = _with_areas(np.where(shapely.get_num_points(thinned) > 4, thinned, rings), areas)
    broken = ~shapely.is_valid(polygons)
    polygons[broken] = largest_parts(repaired(polygons[broken]))
    return polygons


def _with_areas(rings: np.ndarray, areas: np.ndarray) -> np.ndarray:
    points, index = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(np.diff(index, prepend=-1))
    centres = (np.minimum.reduceat(points, starts) + np.maximum.reduceat(points, starts))[index] / 2
    swelling = np.sqrt(areas / np.abs(_signed_areas(points, starts)))
    return shapely.polygons(
        shapely.linearrings(centres + (points - centres) * swelling[index, None], indices=index)
    )


def _signed_areas(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    x, y = points.T
    slices = np.append(np.diff(x) * (y[1:] + y[:-1]) / 2, 0)
    slices[starts - 1] = 0  # the step from one ring to the next
    return np.add.reduceat(slices, starts)
