"""The files of slide scanners, through OpenSlide."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import openslide

from xylem_core.errors import ImageError
from xylem_core.imaging.raster import Ranges, Raster, Shape
from xylem_core.imaging.resampling import resize

PIECE = 2048  # px; OpenSlide gives four bytes a pixel, twice over


class SlideRaster(Raster):
    """The scanned part of a slide, as RGBA. What was not scanned is transparent."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        with self._decoding():
            self._slide = slide = openslide.OpenSlide(self.path)
        facts = {key.removeprefix("openslide."): value for key, value in slide.properties.items()}
        if "region[1].x" in facts and facts.get("vendor") == "leica":
            raise ImageError(f"{path} holds several scenes, and a section is one. Save each with QuPath.")
        self._origin = int(facts.get("bounds-x", 0)), int(facts.get("bounds-y", 0))
        self.width, self.height = (
            int(facts.get(f"bounds-{side}", whole))
            for side, whole in zip(("width", "height"), slide.dimensions, strict=True)
        )
        self.bands, self.dtype, self.has_alpha, self.tags = 4, np.dtype(np.uint8), True, {}
        if "mpp-x" in facts and "mpp-y" in facts:
            self.pixel_sides = float(facts["mpp-x"]), float(facts["mpp-y"])

    def close(self) -> None:
        """Release the file."""
        self._slide.close()

    def _read(self, window: Ranges, shape: Shape) -> np.ndarray:
        """Piece by piece, from the coarsest level of the pyramid that is fine enough."""
        (top, bottom), (left, right) = window
        steps = np.array([(right - left) / shape[1], (bottom - top) / shape[0]])
        level = self._slide.get_best_level_for_downsample(steps.min())
        zoom, pixels = steps / self._slide.level_downsamples[level], np.empty((*shape, 4), np.uint8)
        side = max(1, int(PIECE / zoom.max()))
        for row, column in product(range(0, shape[0], side), range(0, shape[1], side)):
            piece = pixels[row : row + side, column : column + side]
            x, y = np.rint(np.add(self._origin, (left, top)) + steps * (column, row)).astype(int).tolist()
            width, height = np.rint(zoom * piece.shape[1::-1]).astype(int).clip(1).tolist()
            with self._decoding():
                piece[:] = resize(
                    np.asarray(self._slide.read_region((x, y), level, (width, height))), piece.shape
                )
        return pixels

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except openslide.OpenSlideError as error:
            raise ImageError(
                f"{self.name} cannot be read as a slide ({error}). Copy it again with any folder of its "
                "name, or export it as OME-TIFF with QuPath."
            ) from error
