"""Test-time augmentation: a soft vote over the eight symmetries of the square."""

from functools import partial
from typing import Any

import numpy as np

from xylem_core.segmentation.runtimes import Runtime
from xylem_core.segmentation.threads import LANES, map_ahead

FLIPS = ((), (2,), (3,), (2, 3))


def vote(runtime: Runtime, tiles: np.ndarray, tta: bool) -> list[np.ndarray]:
    """The model's outputs for RGB `tiles` (batch, H, W, 3), as uint8 (batch, planes, h, w).

    The background's probability is left out, since it is what the other classes leave.
    """
    upright = runtime.put(np.ascontiguousarray(tiles.transpose(0, 3, 1, 2)))
    if tta:
        halves = (upright, upright.swapaxes(2, 3))
        totals, others = map_ahead(partial(_sum_over_flips, runtime, FLIPS), halves, LANES, LANES)
        for total, turned in zip(totals, others, strict=True):
            total += turned.swapaxes(2, 3)
    else:
        totals = _sum_over_flips(runtime, FLIPS[:1], upright)
    for total in totals:
        total *= 255 / (8 if tta else 1)
        total += 0.5
    return [runtime.fetch(total) for total in totals]


def _sum_over_flips(runtime: Runtime, flips: tuple[tuple[int, ...], ...], tiles: Any) -> list[Any]:
    def outputs(axes: tuple[int, ...]) -> list[Any]:
        classes, *context = runtime.run(runtime.flip(tiles, axes))
        return [runtime.flip(output, axes) for output in (classes[:, 1:], *context)]

    totals = outputs(flips[0])
    for axes in flips[1:]:
        for total, output in zip(totals, outputs(axes), strict=True):
            total += output
    return totals
