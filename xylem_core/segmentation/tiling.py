"""Tiled inference, streamed as strips from top to bottom."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from xylem_core.errors import InputError
from xylem_core.progress import Progress, silent
from xylem_core.segmentation.card import CONTEXT_STRIDE, GRID
from xylem_core.segmentation.runtimes import Runtime
from xylem_core.segmentation.threads import LANES, map_ahead
from xylem_core.segmentation.view import View
from xylem_core.segmentation.voting import vote

DEFAULT_TILE = 1440  # at 1536 ONNX Runtime takes half as much memory again
HALO = 48
STRIP_PIXELS = 32_000_000  # wide images get lower tiles, which bounds the memory of a strip


@dataclass(frozen=True)
class Tiling:
    """Without `overlap`, tiles abut and each sees a halo round it. With it, whole tiles vote."""

    size: int = DEFAULT_TILE
    overlap: float | None = None

    def __post_init__(self) -> None:
        if not 2 * GRID <= self.size <= 8192:
            raise InputError(f"The tile size is {self.size}. Give one from {2 * GRID} to 8192 px.")
        if self.overlap is not None and not 0 <= self.overlap <= 0.9:
            raise InputError(f"The overlap is {self.overlap}. Give a share of the tile from 0 to 0.9.")

    def along(self, length: int, longest: int) -> "_Axis":
        size = self.size // GRID * GRID
        if self.overlap is not None:
            stride = max(1, round(size * (1 - self.overlap) / CONTEXT_STRIDE)) * CONTEXT_STRIDE
            return _Axis(length, range(stride - size, length, stride), size, 0)
        halo = min(HALO, size // 4 // 16 * 16)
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
) -> Iterator[list[np.ndarray]]:
    """Strips of the full width: uint8 (planes, rows, columns) for each output of `vote`."""
    rows, columns = (
        tiling.along(view.height, STRIP_PIXELS // view.width),
        tiling.along(view.width, tiling.size),
    )
    height, width = rows.core + 2 * rows.halo, columns.core + 2 * columns.halo
    per_batch = max(1, runtime.batch_pixels // (height * width))
    batches = [(top, columns.starts[i : i + per_batch]) for top in rows.starts
               for i in range(0, len(columns.starts), per_batch)]  # fmt: skip

    def predict(batch: tuple[int, range]) -> list[tuple[int, list[np.ndarray]]]:
        top, lefts = batch
        tiles = {left: view.read(top - rows.halo, left - columns.halo, height, width) for left in lefts}
        tiles = {left: tile for left, tile in tiles.items() if not _is_empty_slide(tile)}
        outputs = vote(runtime, np.stack(list(tiles.values())), tta) if tiles else []
        return [(left, [output[index] for output in outputs]) for index, left in enumerate(tiles)]

    card = runtime.card
    tallies = [_Tally(len(card.classes) - 1, 1, rows, columns)]
    tallies += [_Tally(len(card.context), CONTEXT_STRIDE, rows, columns)] * bool(card.context)
    # The next row of tiles is computed while the caller works on this one. TTA fills a CPU's lanes with
    # one batch; otherwise two run at a time, and one's reading hides behind the other's convolutions.
    lanes = 1 if tta and runtime.device.endswith("cpu") else LANES
    ahead = min(8, math.ceil(len(columns.starts) / per_batch) + 1)
    for done, ((top, lefts), tiles) in enumerate(
        zip(batches, map_ahead(predict, batches, lanes, ahead), strict=True)
    ):
        for left, outputs in tiles:
            for tally, output in zip(tallies, outputs, strict=True):
                tally.add(left, output)
        progress("Segmenting", (done + 1) / len(batches))
        if lefts[-1] == columns.starts[-1]:
            strips = [tally.finish_row(top) for tally in tallies]
            if strips[0].size:
                yield strips


def predict_whole(
    runtime: Runtime, view: View, tiling: Tiling, tta: bool, progress: Progress = silent
) -> list[np.ndarray]:
    strips = predict_strips(runtime, view, tiling, tta, progress)
    return [np.concatenate(output, axis=1) for output in zip(*strips, strict=True)]


class _Tally:
    """The votes for the rows under the current row of tiles."""

    def __init__(self, planes: int, stride: int, rows: _Axis, columns: _Axis) -> None:
        self.stride, self.rows, self.columns = stride, rows, columns
        self.overlapping = rows.starts.step < rows.core
        shape = (
            planes,
            rows.core // stride,
            (columns.starts[-1] - columns.starts[0] + columns.core) // stride,
        )
        self.sums = np.zeros(shape, np.uint16 if self.overlapping else np.uint8)

    def add(self, left: int, output: np.ndarray) -> None:
        halo, start = self.rows.halo // self.stride, (left - self.columns.starts[0]) // self.stride
        core = output[:, halo : output.shape[1] - halo, halo : output.shape[2] - halo]
        self.sums[:, :, start : start + core.shape[2]] += core

    def finish_row(self, top: int) -> np.ndarray:
        """The mean vote of the image's rows that no later tile covers."""
        step = self.rows.starts.step
        first, last, left, width, start, shift = (
            math.ceil(value / self.stride)
            for value in (max(top, 0), min(max(top + step, 0), self.rows.length), -self.columns.starts[0],
                          self.columns.length, top, step)
        )  # fmt: skip
        strip = self.sums[:, first - start : last - start, left : left + width]
        following = np.zeros(self.sums.shape, self.sums.dtype)
        following[:, : following.shape[1] - shift] = self.sums[:, shift:]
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
