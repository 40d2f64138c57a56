"""Which pixels belong to which vessel, found strip by strip without cutting any vessel."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from xylem_core.errors import InputError

RIM = 4  # how far a vessel grows back into its outline, in pixels
GUARD = 2 * RIM + 8  # rows beyond a vessel that can still change it
LARGEST = 8192  # px; no vessel is this long
CHUNK_PIXELS = 4_000_000


@dataclass
class Instances:
    """The cells of a band of pixels, each with its own label."""

    labels: np.ndarray  # 0 is background; rows of `boxes` are labels 1, 2, ...
    boxes: np.ndarray  # (n, 4): top, left, bottom, right; the last two exclusive
    confidence: np.ndarray
    lumen: np.ndarray | None = None  # probability in 0..255, where a network gave one


def separate(probabilities: np.ndarray) -> Instances:
    """Vessels from uint8 (vessel, outline) planes. The outline parts neighbours and is then given back."""
    vessel, lumen = probabilities[0], reduce(cv2.add, probabilities)
    seeds = vessel > 127
    count, labels, stats, _ = cv2.connectedComponentsWithStats(seeds.view(np.uint8), connectivity=4)
    inside = np.flatnonzero(seeds)
    confidence = np.bincount(labels.take(inside), lumen.take(inside), count)[1:] / stats[1:, 4] / 255
    _grow(labels, np.flatnonzero((lumen > 127) & ~seeds), vessel)
    corner = stats[1:, 1::-1]
    boxes = np.hstack([corner - RIM, corner + stats[1:, 3:1:-1] + RIM]).clip(0, labels.shape * 2)
    return Instances(labels, boxes, confidence, lumen)


def _grow(labels: np.ndarray, rim: np.ndarray, vessel: np.ndarray) -> None:
    """Ring by ring, each rim pixel joins the neighbour that is most surely inside a vessel."""
    width, flat, probability = labels.shape[1], labels.ravel(), vessel.ravel()
    for _ in range(RIM):
        column = rim % width
        best, chosen = np.full(len(rim), -1, np.int16), np.zeros(len(rim), labels.dtype)
        for neighbour in (rim - (column > 0), rim + (column < width - 1), rim - width * (rim >= width),
                          rim + width * (rim < len(flat) - width)):  # fmt: skip
            label, likelihood = flat[neighbour], probability[neighbour]
            better = (label > 0) & (likelihood > best)
            best, chosen = np.where(better, likelihood, best), np.where(better, label, chosen)
        flat[rim] = chosen
        rim = rim[chosen == 0]


def components(mask: np.ndarray) -> Instances:
    """Vessels from one plane of a binary or label image: each 4-connected patch of one value."""
    from scipy.ndimage import find_objects
    from skimage.measure import label

    labels = label(mask[0], connectivity=1).astype(np.int32)
    boxes = np.array([(r.start, c.start, r.stop, c.stop) for r, c in find_objects(labels)], int).reshape(
        -1, 4
    )
    extents = boxes[:, 2:] - boxes[:, :2]
    if (extents > LARGEST).any() or (extents[:, 1] == labels.shape[1]).any():
        raise InputError(
            "A patch of the mask spans the image, so it is no vessel. "
            "Give all that is no vessel, the empty slide too, one value."
        )
    return Instances(labels, boxes, np.full(len(boxes), np.nan))


def whole_instances(
    strips: Iterable[np.ndarray], find: Callable[[np.ndarray], Instances]
) -> Iterator[tuple[int, Instances, np.ndarray]]:
    """The top row of a band, its instances, and the indices of those that are whole and new in it.

    A vessel that reaches the bottom of a band is carried over, with all its rows, into the next.
    """
    band, top, done_until = None, 0, 0
    for chunk, last in _chunks(strips):
        band = chunk if band is None else np.concatenate([band, chunk], axis=1)
        found = find(np.ascontiguousarray(band))
        first_row, _, last_row, _ = found.boxes.T
        limit = band.shape[1] + 1 if last else band.shape[1] - GUARD
        plausible = ((found.boxes[:, 2:] - found.boxes[:, :2]) <= LARGEST).all(axis=1) & (
            (first_row > 0) | (top == 0)
        )
        yield top, found, np.flatnonzero(plausible & (last_row + top >= done_until) & (last_row < limit))
        keep = max(0, first_row[plausible & (last_row >= limit)].min(initial=limit) - GUARD)
        band, top, done_until = band[:, keep:], top + keep, top + limit


def _chunks(strips: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, bool]]:
    """Strips cut to a bounded size, then an empty last one."""
    strip = None
    for strip in strips:
        rows = max(256, CHUNK_PIXELS // strip.shape[2])
        for chunk in np.array_split(strip, max(1, round(strip.shape[1] / rows)), axis=1):
            yield chunk, False
    if strip is not None:
        yield strip[:, :0], True
