"""A binary or label image as integer labels, however it was saved."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property

import numpy as np

from xylem_core.errors import ImageError
from xylem_core.imaging.formats import open_raster
from xylem_core.imaging.mask_coding import (
    WIDEST_OUTLINE,
    MaskCoding,
    decode_mask,
    find_coding,
    soft_threshold,
)
from xylem_core.imaging.raster import Picture, Raster


class Mask:
    """Windows of an open mask."""

    def __init__(self, raster: Raster) -> None:
        if raster.bands > 4:
            raise ImageError(f"{raster.name} has {raster.bands} channels. A mask has one, or is RGB.")
        self._raster = raster
        self.path, self.height, self.width = raster.path, raster.height, raster.width

    @property
    def checksum(self) -> str:
        """The SHA-256 by which the mask is known."""
        return self._raster.checksum

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A window as integer labels (rows, columns), with 0 for all that is no cell."""
        margin = 0 if self._coding.outline is None else 2 * WIDEST_OUTLINE
        above, before = min(top, margin), min(left, margin)
        rows, columns = min(height + margin, self.height - top), min(width + margin, self.width - left)
        values = self._labels(self._raster.read(top - above, left - before, above + rows, before + columns))
        return decode_mask(values, self._coding)[above : above + height, before : before + width]

    def read_binary(self) -> np.ndarray:
        """A whole mask of thin structures. Its background is the larger part, whatever encloses what."""
        values = self._labels(self._raster.read(0, 0, self.height, self.width))
        bright = values > (self._cut(values) or values.min())
        return bright if bright.mean() <= 0.5 else ~bright

    def _cut(self, values: np.ndarray) -> float | None:
        return soft_threshold(values, lossy=self._raster.driver == "JPEG")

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
    def _coding(self) -> MaskCoding:
        """Read from the part with the most edges in it."""
        bands = (
            self._labels(band)
            for strip in self._raster.strips()
            for band in np.array_split(
                strip, math.ceil(strip[..., 0].size / 8e6), axis=int(self.width > len(strip))
            )
        )
        values = max(bands, key=lambda band: np.count_nonzero(band[::4, 1:] != band[::4, :-1]))
        return find_coding(values, self._cut(values), self._raster.name)


def _colour_labels(rgb: np.ndarray) -> np.ndarray:
    """One number for each colour, which for a grey is its level."""
    red, green, blue = np.moveaxis(rgb.astype(np.int64), 2, 0)
    base = 256**rgb.dtype.itemsize if rgb.dtype.itemsize < 4 else 2**16
    return red + base * ((green ^ red) + base * (blue ^ red))


@contextmanager
def open_mask(source: Picture) -> Iterator[Mask]:
    """Open a file, or wrap an array: binary, with one label or colour for each vessel, or with outlines."""
    with closing(open_raster(source)) as raster:
        yield Mask(raster)
