"""Test-time augmentation: a soft vote over the eight symmetries of the square."""

from functools import partial
from typing import Any

import numpy as np

from xylem_core.inference.runtimes import Runtime
from xylem_core.inference.threads import PARALLEL_PASSES, map_ahead

FLIPS = ((), (2,), (3,), (2, 3))


def vote(runtime: Runtime, tiles: np.ndarray, tta: bool) -> dict[str, np.ndarray]:
    """The model's outputs by name, as uint8 (batch, h, w), for RGB `tiles` of (batch, H, W, 3)."""
    upright = runtime.put(np.ascontiguousarray(tiles.transpose(0, 3, 1, 2)))
    if tta:
        halves = (upright, upright.swapaxes(2, 3))
        totals, others = map_ahead(
            partial(_sum_over_flips, runtime, FLIPS), halves, PARALLEL_PASSES, PARALLEL_PASSES
        )
        for total, turned in zip(totals, others, strict=True):
            total += turned.swapaxes(2, 3)
    else:
        totals = _sum_over_flips(runtime, FLIPS[:1], upright)
    for total in totals:
        total *= 255 / (8 if tta else 1)
        total += 0.5
    planes = (plane for total in totals for plane in runtime.fetch(total).swapaxes(0, 1))
    return dict(zip(runtime.card.outputs, planes, strict=True))


def _sum_over_flips(runtime: Runtime, flips: tuple[tuple[int, ...], ...], tiles: Any) -> list[Any]:
    def outputs(axes: tuple[int, ...]) -> list[Any]:
        classes, *context = runtime.run(runtime.flip(tiles, axes))
        return [runtime.flip(output, axes) for output in (classes[:, 1:], *context)]

    totals = outputs(flips[0])
    for axes in flips[1:]:
        for total, output in zip(totals, outputs(axes), strict=True):
            total += output
    return totals
