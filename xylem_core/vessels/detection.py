"""From an image or a mask to vessel polygons, in pixel coordinates and in chunks of bounded size."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.errors import ImageError
from xylem_core.progress import Progress, silent
from xylem_core.segmentation.runtimes import Runtime
from xylem_core.segmentation.threads import cpu_count, map_ahead
from xylem_core.segmentation.tiling import Tiling, predict_strips
from xylem_core.segmentation.view import Sized, View, Window
from xylem_core.vessels.instances import Instances, components, separate, whole_instances
from xylem_core.vessels.outlines import largest_parts, trace
from xylem_core.vessels.refinement import refine
from xylem_core.vessels.wood import WoodMap

LEAST_CONFIDENCE = 0.8


class Outlines(NamedTuple):
    polygons: np.ndarray
    confidence: np.ndarray  # the mean probability of lumen inside; NaN from a mask
    on_edge: np.ndarray


class Detection:
    """Iterate for the vessels; `wood` is known after that."""

    def __init__(
        self,
        runtime: Runtime,
        view: View,
        tiling: Tiling,
        tta: bool,
        fibre_px: float | None = None,
        progress: Progress = silent,
    ) -> None:
        self._view, self._strips = view, predict_strips(runtime, view, tiling, tta, progress)
        self._wood = WoodMap(view, fibre_px, runtime.device, progress) if runtime.card.context else None

    def __iter__(self) -> Iterator[Outlines]:
        tracers = min(8, cpu_count() // 2 + 1)  # a GPU would otherwise wait for them
        return map_ahead(self._outlines, whole_instances(self._probabilities(), separate), tracers, tracers)

    def _outlines(self, band: tuple[int, Instances, np.ndarray]) -> Outlines:
        view, (top, found, chosen) = self._view, band
        chosen = chosen[found.confidence[chosen] >= LEAST_CONFIDENCE]
        polygons = shapely.transform(trace(found, chosen, top), view.to_image)
        if view.step > 1:
            polygons = refine(polygons, view.image, float(view.step))
        return _framed(polygons, found.confidence[chosen], view.window)

    def _probabilities(self) -> Iterator[np.ndarray]:
        for classes, *context in self._strips:
            if self._wood:
                self._wood.add(classes[0], context[0][0])
            yield classes

    def wood(self) -> shapely.Geometry | None:
        """None where the model does not tell, or sees no wood."""
        wood = self._wood.outline() if self._wood else None
        return wood and wood & _box(self._view.window)


def check_fit(mask: Sized, image: Sized) -> None:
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


def label_outlines(labels: np.ndarray) -> np.ndarray:
    """The polygons of a label array."""
    chunks = mask_outlines(
        lambda top, _, rows, __: labels[top : top + rows], (0, 0, labels.shape[0], labels.shape[1])
    )
    return np.concatenate([np.empty(0, object), *(chunk.polygons for chunk in chunks)])


def _framed(polygons: np.ndarray, confidence: np.ndarray, window: Window) -> Outlines:
    frame = _box(window)
    inset = (shapely.bounds(polygons) - frame.bounds) * (1, 1, -1, -1)
    on_edge = inset.min(axis=1) <= 0
    polygons[on_edge] = largest_parts(shapely.intersection(polygons[on_edge], frame))
    inside = ~shapely.is_empty(polygons)
    return Outlines(polygons[inside], confidence[inside], on_edge[inside])


def _box(window: Window) -> shapely.Polygon:
    top, left, height, width = window
    return shapely.box(left, top, left + width, top + height)
