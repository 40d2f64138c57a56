"""A binary or label image as integer labels, however it was saved."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property

import numpy as np

from xylem_core.errors import ImageError
from xylem_core.imaging.raster import Picture, Raster, open_raster


class Mask:
    """Windows of an open mask. Zero, black and transparent are background."""

    def __init__(self, raster: Raster) -> None:
        if raster.bands > 4:
            raise ImageError(f"{raster.name} has {raster.bands} channels. A mask has one, or is RGB.")
        self._raster = raster
        self.path, self.height, self.width = raster.path, raster.height, raster.width

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A window as integer labels (rows, columns)."""
        labels = self._labels(self._raster.read(top, left, height, width))
        if self._threshold is not None:
            return (labels > self._threshold).astype(np.uint8)
        return labels if labels.dtype.kind in "iu" else labels.astype(np.int64)

    def _labels(self, pixels: np.ndarray) -> np.ndarray:
        raster = self._raster
        labels = pixels[..., 0]
        if labels.dtype == bool:
            labels = labels.view(np.uint8)
        if labels.dtype.kind in "if":
            labels = np.nan_to_num(labels).clip(0)
        if raster.palette is not None:
            labels = np.take(self._palette_labels, labels, mode="clip")
        elif raster.driver == "JPEG":
            labels = pixels.max(axis=2)
        elif raster.bands >= 3:
            labels = _colour_labels(pixels[..., :3])
        return labels * (pixels[..., -1] > 0) if raster.has_alpha else labels

    @cached_property
    def _palette_labels(self) -> np.ndarray:
        """Values are labels, unless the palette puts black elsewhere than at 0."""
        palette = np.asarray(self._raster.palette)
        values = np.arange(len(palette), dtype=np.int32)
        background = ~palette[:, :3].any(axis=1) | (palette[:, 3] == 0)
        inverting = np.array_equal(palette[:, 0], 255 - values)  # ImageJ shows its masks black on white
        if inverting or background[0] or not background.any():
            return values
        return np.where(background, 0, values + 1)

    @cached_property
    def _threshold(self) -> float | None:
        """Where to cut a binary mask that has soft edges; None where every value is a label."""
        counts = np.zeros(257, np.int64)
        border: list[np.ndarray] = []
        brightest, fractional = 0.0, False
        for strip in self._raster.strips():
            labels = self._labels(strip)
            border += [labels[:, 0].copy(), labels[:, -1].copy()] + ([] if border else [labels[0].copy()])
            brightest = max(brightest, float(labels.max()))
            fractional |= labels.dtype.kind == "f" and bool((labels % 1).any())
            counts += np.bincount(labels[::3, ::3].astype(np.int64).clip(0, 256).ravel(), minlength=257)
        border.append(labels[-1])

        smoothed = brightest == 255 and np.count_nonzero(counts) > 8 and counts[255] > counts[1:255].sum()
        threshold = brightest / 2 if fractional or smoothed or self._raster.driver == "JPEG" else None
        edge = np.concatenate(border)
        values, lengths = np.unique(edge if threshold is None else edge > threshold, return_counts=True)
        if values[lengths.argmax()] and lengths.max() > 0.6 * edge.size and np.count_nonzero(counts) > 1:
            raise ImageError(
                f"{self._raster.name} seems inverted: one value other than 0 runs round most of its edge. "
                "In a mask the background is 0 (black). In Fiji, use Edit > Invert."
            )
        return threshold


def _colour_labels(rgb: np.ndarray) -> np.ndarray:
    """One number for each colour, which for a grey is its level."""
    red, green, blue = np.moveaxis(rgb.astype(np.int64), 2, 0)
    base = 256**rgb.dtype.itemsize if rgb.dtype.itemsize < 4 else 2**16
    return red + base * ((green ^ red) + base * (blue ^ red))


@contextmanager
def open_mask(source: Picture) -> Iterator[Mask]:
    """Open a file, or wrap an array: 0/1, 0/255, one label or one colour for each vessel."""
    with closing(open_raster(source)) as raster:
        yield Mask(raster)
