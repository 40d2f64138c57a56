"""What the values of a mask stand for, told from how they lie in it."""

from typing import NamedTuple

import cv2
import numpy as np

from xylem_core.errors import ImageError

WIDEST_OUTLINE = 12  # px
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class MaskCoding(NamedTuple):
    """How to turn a mask's values into labels."""

    threshold: float | None = None  # where to cut soft edges, which leaves 0 and 1
    background: float = 0
    outline: float | None = None  # the value of the lumen's rim, in a mask of three classes


def soft_threshold(values: np.ndarray, lossy: bool) -> float | None:
    """Halfway, for a binary mask whose edges were softened by resizing or compression. Otherwise None."""
    low, high = float(values.min()), float(values.max())
    between = (values > low + 0.1 * (high - low)) & (values < high - 0.1 * (high - low))
    fractional = values.dtype.kind == "f" and (values % 1).any()
    ramps = len(np.unique(values[between])) > 1 and _on_a_slope(values)[between].mean() > 0.5
    return (low + high) / 2 if (lossy and high - low > 32) or fractional or ramps else high if lossy else None


def find_coding(values: np.ndarray, threshold: float | None, name: str) -> MaskCoding:
    """The background is the commonest value that surrounds others. Failing one, it is 0."""
    values = values if threshold is None else values > threshold
    kinds, counts = np.unique(values[::2, ::2], return_counts=True)
    common = [kinds[i] for i in np.argsort(-counts)[:3] if counts[i] > 0.05 * counts.sum()]
    background = next(
        (kind for kind in common if _surrounds(values == kind)),
        0 if 0 in kinds or len(kinds) < 2 else common[0],
    )
    others = [kind for kind in kinds if kind != background]
    if len(others) == 2:
        for outline, core in (others, others[::-1]):
            if _lines(values == outline, values == core):
                return MaskCoding(None, background, outline)
    if len(others) > 2 and _on_a_slope(values)[values != background].mean() > 0.1:
        raise ImageError(
            f"{name} has blended values between its labels, so it is no mask or was resized smoothly. "
            "Resize a label image by nearest neighbour."
        )
    return MaskCoding(threshold, background)


def decode_mask(values: np.ndarray, coding: MaskCoding) -> np.ndarray:
    """Integer labels with 0 for the background. An outline goes to the cell that it lines."""
    values = values if coding.threshold is None else values > coding.threshold
    cells = values != coding.background
    if coding.outline is not None:
        from skimage.segmentation import expand_labels

        cores = cv2.connectedComponents((cells & (values != coding.outline)).view(np.uint8), connectivity=4)[
            1
        ]
        labels = (expand_labels(cores, WIDEST_OUTLINE) * cells).astype(np.float32)
        # These numbers hold only in this window, so touching cells are parted by a pixel instead.
        touching = (labels > 0) & (
            cv2.dilate(labels, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > labels
        )
        return (cells & ~touching).view(np.uint8)
    if values.dtype == bool:
        return cells.view(np.uint8)
    labels = values if values.dtype.kind in "iu" else values.astype(np.int64)
    return np.where(cells, labels.astype(np.int64) + 1, 0) if coding.background else labels


def _surrounds(area: np.ndarray) -> bool:
    """Whether it has as many holes as it has patches. One that fills the mask has none."""
    from skimage.measure import euler_number

    return bool(euler_number(area, connectivity=2) <= 0)


def _lines(outline: np.ndarray, core: np.ndarray) -> bool:
    """Whether one class runs round the other, thinly."""
    around = (
        cv2.dilate(core.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))).view(bool) & ~core
    )
    near = cv2.dilate(core.view(np.uint8), np.ones((2 * WIDEST_OUTLINE + 1,) * 2, np.uint8)).view(bool)
    return bool(outline[around].mean() > 0.8 and near[outline].mean() > 0.8)


def _on_a_slope(values: np.ndarray) -> np.ndarray:
    """Which pixels have both a lower and a higher neighbour."""
    values = values.astype(np.float64)
    return (cv2.erode(values, _NEIGHBOURS) < values) & (values < cv2.dilate(values, _NEIGHBOURS))
