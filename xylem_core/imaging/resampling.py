"""Reading a window at another size."""

from collections.abc import Callable

import cv2
import numpy as np

WHOLE_PIXELS = 32 * 10**6  # larger windows are shrunk strip by strip

Reader = Callable[[int, int, int, int], np.ndarray]


def read_resized(
    read: Reader, top: int, left: int, height: int, width: int, shape: tuple[int, int] | None
) -> np.ndarray:
    """An 8-bit window as `shape` (rows, columns): area-averaged if that is smaller, and otherwise cubic."""
    rows, columns = shape or (height, width)
    if (rows, columns) == (height, width):
        return read(top, left, height, width)
    shrinks = rows <= height and columns <= width
    if height * width <= WHOLE_PIXELS or not shrinks:
        method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        return cv2.resize(read(top, left, height, width), (columns, rows), interpolation=method)

    # Averaging is separable: narrow each strip, then add its rows to the output rows that they cover.
    edges = np.linspace(0, height, rows + 1)
    step = int(np.clip(WHOLE_PIXELS // 4 // width, 1, 128))
    finished, carried = [], np.float32(0)
    for start in range(0, height, step):
        stop = min(start + step, height)
        strip = read(top + start, left, stop - start, width)
        strip = cv2.resize(strip, (columns, stop - start), interpolation=cv2.INTER_AREA)
        spans = edges[np.searchsorted(edges, start, "right") - 1 : np.searchsorted(edges, stop) + 1]
        weights = np.diff(np.clip(spans[:, None] - np.arange(start, stop), 0, 1), axis=0) * rows / height
        sums = np.tensordot(weights.astype(np.float32), strip.astype(np.float32), 1)
        sums[0] += carried
        sums, carried = (sums[:-1], sums[-1]) if spans[-1] > stop else (sums, np.float32(0))
        finished.append(np.rint(sums).astype(np.uint8))
    return np.concatenate(finished)
