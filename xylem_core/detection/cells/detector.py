"""From an image or a mask to vessel polygons, in pixel coordinates and in chunks of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import shapely

from xylem_core.anatomy.area import on_edge
from xylem_core.anatomy.polygons import largest_parts
from xylem_core.detection.cells.fusion import COARSER, fuse, wide_vessels
from xylem_core.detection.cells.instances import RIM, Instances, components, separate, whole_instances
from xylem_core.detection.cells.outlines import Outlines, trace
from xylem_core.detection.cells.refinement import refine
from xylem_core.detection.evidence import coarse_wood
from xylem_core.detection.scale import IDEAL
from xylem_core.detection.wood import WoodMap
from xylem_core.errors import ImageError
from xylem_core.inference.runtimes import Runtime
from xylem_core.inference.threads import cpu_count, map_ahead
from xylem_core.inference.tiling import Tiling, predict_strips
from xylem_core.inference.view import View
from xylem_core.progress import Progress, silent
from xylem_core.schema.options import NetworkOptions, Window

LEAST_CONFIDENCE = 0.8
LEAST_DOUBTFUL = 3  # working px; narrower candidates under that confidence are specks


class Detection:
    """Iterate for the vessels; `wood` is known after that."""

    def __init__(
        self,
        runtime: Runtime,
        view: View,
        options: NetworkOptions,
        fibre_px: float | None = None,
        progress: Progress = silent,
    ) -> None:
        self._runtime, self._view, self._options, self._progress = runtime, view, options, progress
        self._wood = None
        self._doubtful: list[Outlines] = []
        if "wood" in runtime.card.outputs:
            # The ring network runs first, so that its memory is free again before the other needs it.
            fibre_px = fibre_px or IDEAL * float(view.step)
            self._wood = WoodMap(view, coarse_wood(view, fibre_px, runtime.device, progress))

    def __iter__(self) -> Iterator[Outlines]:
        view = self._view
        fine = self._vessels(view, self._wood, self._progress, self._doubtful)
        if self._runtime.card.cell_px is None:  # such a model knows one magnification only
            return fine
        coarse = View(view.image, 1 / (COARSER * float(view.step)), view.window)
        wide = wide_vessels(self._vessels(coarse, None, silent, None), float(coarse.step), _box(view.window))
        return fuse(fine, wide)

    def candidates(self) -> Iterator[Outlines]:
        """The vessels, and among them chunks of the cells that are under `LEAST_CONFIDENCE`."""
        for chunk in self:
            yield chunk
            while self._doubtful:
                yield self._doubtful.pop()

    def _vessels(
        self, view: View, wood: WoodMap | None, progress: Progress, doubtful: list[Outlines] | None
    ) -> Iterator[Outlines]:
        def probabilities() -> Iterator[np.ndarray]:
            for strip in predict_strips(
                self._runtime, view, Tiling.of(self._options), self._options.tta, progress
            ):
                if wood:
                    wood.add(strip["vessel"], strip["wood"])
                yield np.stack([strip["vessel"], strip["outline"]])

        tracers = min(8, cpu_count() // 2 + 1)  # a GPU would otherwise wait for them
        bands = whole_instances(probabilities(), separate)
        for chunk in map_ahead(partial(_outlines, view), bands, tracers, tracers):
            sure = chunk.confidence >= LEAST_CONFIDENCE
            if doubtful is not None:
                doubtful.append(chunk.only(~sure))
            yield chunk.only(sure)

    def wood(self) -> shapely.Geometry | None:
        """None where the model does not tell, or sees no wood."""
        wood = self._wood.outline() if self._wood else None
        return wood and wood & _box(self._view.window)


def _outlines(view: View, band: tuple[int, Instances, np.ndarray]) -> Outlines:
    top, found, chosen = band
    wide = (found.boxes[:, 2:] - found.boxes[:, :2]).min(axis=1) >= LEAST_DOUBTFUL + 2 * RIM
    chosen = chosen[(wide | (found.confidence >= LEAST_CONFIDENCE))[chosen]]
    polygons = shapely.transform(trace(found, chosen, top), view.to_image)
    if view.step > 1:
        polygons = refine(polygons, view.image, float(view.step))
    return _framed(polygons, found.confidence[chosen], view.window)


def check_fit(mask: Any, image: Any) -> None:
    """Refuse a mask that is not of its image's size."""
    if (mask.width, mask.height) != (image.width, image.height):
        raise ImageError(
            f"The mask is {mask.width} × {mask.height} px but its image is {image.width} × {image.height}. "
            "Save the mask at the image's size and rotation."
        )


def mask_outlines(
    read: Callable[..., np.ndarray], window: Window, progress: Progress = silent
) -> Iterator[Outlines]:
    """`read(top, left, height, width)` gives a window of a binary or label image."""
    top, left, height, width = window

    def strips() -> Iterator[np.ndarray]:
        rows = max(256, 4_000_000 // width)
        for row in range(0, height, rows):
            yield read(top + row, left, min(rows, height - row), width)[None]
            progress("Tracing", min(1, (row + rows) / height))

    for row, found, chosen in whole_instances(strips(), components):
        yield _framed(trace(found, chosen, top + row, left), found.confidence[chosen], window)


def all_outlines(chunks: Iterable[Outlines]) -> np.ndarray:
    """The polygons of all chunks as one array."""
    return np.concatenate([np.empty(0, object), *(chunk.polygons for chunk in chunks)])


def label_outlines(labels: np.ndarray) -> np.ndarray:
    """The polygons of a label array, in its pixels."""
    height, width = labels.shape
    return all_outlines(
        mask_outlines(lambda top, _, rows, __: labels[top : top + rows], (0, 0, height, width))
    )


def _framed(polygons: np.ndarray, confidence: np.ndarray, window: Window) -> Outlines:
    frame = _box(window)
    cut = on_edge(shapely.bounds(polygons), frame, 1)
    polygons[cut] = largest_parts(shapely.intersection(polygons[cut], frame))
    inside = ~shapely.is_empty(polygons)
    return Outlines(polygons[inside], confidence[inside])


def _box(window: Window) -> shapely.Polygon:
    top, left, height, width = window
    return shapely.box(left, top, left + width, top + height)
