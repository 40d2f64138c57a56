"""Tiled inference, streamed as strips from top to bottom."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from xylem_core.inference.card import CONTEXT_STRIDE, GRID
from xylem_core.inference.runtimes import Runtime
from xylem_core.inference.threads import PARALLEL_PASSES, map_ahead
from xylem_core.inference.tta import vote
from xylem_core.inference.view import View
from xylem_core.progress import Progress, silent
from xylem_core.schema.options import DEFAULT_TILE, NetworkOptions

HALO, VESSEL_HALO = 48, 80  # px; the vessel network judges a narrow cell by the vessels round it
STRIP_PIXELS = 32_000_000  # wide images get lower tiles, which bounds the memory of a strip


@dataclass(frozen=True)
class Tiling:
    """Without `overlap`, tiles abut and each sees a halo round it. With it, whole tiles vote."""

    size: int = DEFAULT_TILE
    overlap: float | None = None
    halo: int = HALO

    @classmethod
    def of(cls, options: NetworkOptions) -> "Tiling":
        """The tiling that the options ask for."""
        return cls(options.tile_size or DEFAULT_TILE, options.overlap, VESSEL_HALO)

    def along(self, length: int, longest: int) -> "_Axis":
        """The tiles along a side of `length` px. If they abut, none is longer than `longest` px."""
        size = self.size // GRID * GRID
        if self.overlap is not None:
            stride = max(1, round(size * (1 - self.overlap) / CONTEXT_STRIDE)) * CONTEXT_STRIDE
            return _Axis(length, range(stride - size, length, stride), size, 0)
        halo = min(self.halo, size // 4 // 16 * 16)
        count = math.ceil(length / min(size - 2 * halo, max(longest, 4 * halo)))
        core = math.ceil(length / count / GRID) * GRID  # equal tiles waste least
        return _Axis(length, range(0, length, core), core, halo)


@dataclass
class _Axis:
    length: int
    starts: range  # of the part of each tile that votes
    core: int
    halo: int

    def votes(self, stride: int) -> np.ndarray:
        """How many tiles cover each pixel of an output with this stride."""
        pixels = np.arange(0, self.length, stride)
        return np.searchsorted(self.starts, pixels, "right") - np.searchsorted(
            self.starts, pixels - self.core, "right"
        )


def predict_strips(
    runtime: Runtime, view: View, tiling: Tiling, tta: bool, progress: Progress = silent
) -> Iterator[dict[str, np.ndarray]]:
    """Strips of the view's full width, as uint8 (rows, columns) for each of the model's outputs."""
    rows, columns = (
        tiling.along(view.height, STRIP_PIXELS // view.width),
        tiling.along(view.width, tiling.size),
    )
    height, width = rows.core + 2 * rows.halo, columns.core + 2 * columns.halo
    per_batch = max(1, runtime.batch_pixels // (height * width))
    batches = [(top, columns.starts[i : i + per_batch]) for top in rows.starts
               for i in range(0, len(columns.starts), per_batch)]  # fmt: skip

    def predict(batch: tuple[int, range]) -> tuple[list[int], dict[str, np.ndarray]]:
        top, lefts = batch
        tiles = {left: view.read(top - rows.halo, left - columns.halo, height, width) for left in lefts}
        tiles = {left: tile for left, tile in tiles.items() if not _is_empty_slide(tile)}
        return list(tiles), vote(runtime, np.stack(list(tiles.values())), tta) if tiles else {}

    sums = {name: _VoteSum(stride, rows, columns) for name, stride in runtime.card.outputs.items()}
    # The next row of tiles is computed while the caller works on this one. On a CPU, TTA keeps all
    # cores busy with one batch. Otherwise two run at once, so that one reads while the other computes.
    passes = 1 if tta and runtime.device.endswith("cpu") else PARALLEL_PASSES
    ahead = min(8, math.ceil(len(columns.starts) / per_batch) + 1)
    for done, ((top, lefts), (predicted, outputs)) in enumerate(
        zip(batches, map_ahead(predict, batches, passes, ahead), strict=True)
    ):
        for name, tiles in outputs.items():
            for left, tile in zip(predicted, tiles, strict=True):
                sums[name].add(left, tile)
        progress("Segmenting", (done + 1) / len(batches))
        if lefts[-1] == columns.starts[-1]:
            strips = {name: votes.finish_row(top) for name, votes in sums.items()}
            if any(strip.size for strip in strips.values()):
                yield strips


def predict_whole(
    runtime: Runtime, view: View, tiling: Tiling, tta: bool, progress: Progress = silent
) -> dict[str, np.ndarray]:
    """The model's outputs for a whole view that is small enough to hold."""
    strips = list(predict_strips(runtime, view, tiling, tta, progress))
    return {name: np.concatenate([strip[name] for strip in strips]) for name in runtime.card.outputs}


class _VoteSum:
    """The votes for the rows under the current row of tiles."""

    def __init__(self, stride: int, rows: _Axis, columns: _Axis) -> None:
        self.stride, self.rows, self.columns = stride, rows, columns
        self.overlapping = rows.starts.step < rows.core
        shape = rows.core // stride, (columns.starts[-1] - columns.starts[0] + columns.core) // stride
        self.sums = np.zeros(shape, np.uint16 if self.overlapping else np.uint8)

    def add(self, left: int, output: np.ndarray) -> None:
        halo, start = self.rows.halo // self.stride, (left - self.columns.starts[0]) // self.stride
        core = output[halo : len(output) - halo, halo : output.shape[1] - halo]
        self.sums[:, start : start + core.shape[1]] += core

    def finish_row(self, top: int) -> np.ndarray:
        """The mean vote of the image's rows that no later tile covers."""
        step = self.rows.starts.step
        first, last, left, width, start, shift = (
            math.ceil(value / self.stride)
            for value in (max(top, 0), min(max(top + step, 0), self.rows.length), -self.columns.starts[0],
                          self.columns.length, top, step)
        )  # fmt: skip
        strip = self.sums[first - start : last - start, left : left + width]
        following = np.zeros(self.sums.shape, self.sums.dtype)
        following[: len(following) - shift] = self.sums[shift:]
        self.sums = following
        if self.overlapping:
            votes = np.outer(self.rows.votes(self.stride)[first:last], self.columns.votes(self.stride))
            return ((strip + votes // 2) // votes).astype(np.uint8)
        return strip


def _is_empty_slide(tile: np.ndarray) -> bool:
    """Featureless, and too large to be the inside of a vessel."""
    if min(tile.shape[:2]) < 512:
        return False
    small = cv2.resize(tile, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return int(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3))).max()) < 12
