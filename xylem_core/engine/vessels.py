"""Finding vessels for the dock: in the view, in the whole image, or at a click."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from xylem_core.api.segment import segment, segment_to_file
from xylem_core.engine.state import kept_image
from xylem_core.errors import InputError
from xylem_core.imaging.image import section_image
from xylem_core.progress import Progress
from xylem_core.schema.coordinates import to_pixels, to_section
from xylem_core.schema.layers import SEGMENTED
from xylem_core.schema.options import SegmentOptions
from xylem_core.section import iter_vessels, read_info, read_section
from xylem_core.section.store import reading
from xylem_core.section.writing import write_segmentation

PREVIEW_PX = 1536


def preview(path: str, options: dict[str, Any], bounds: list[float], progress: Progress) -> dict[str, Any]:
    """The vessels of the view, or of its middle if it is large."""
    info = read_info(path)
    view = to_pixels(shapely.box(*bounds) & info.frame, info.pixel_size)
    if view.area < 1:
        raise InputError("The map does not show the image. Pan back to it.")
    middle = view.centroid.buffer(PREVIEW_PX / 2, cap_style="square")
    left, top, right, bottom = np.round((view & middle).bounds).astype(int).tolist()
    window = (top, left, bottom - top, right - left)
    found = segment(section_image(info), info.pixel_size, window=window, progress=progress, **options)
    return {
        "vessels": found.geometry.to_wkb(hex=True).tolist(),
        "window": to_section(shapely.box(left, top, right, bottom), info.pixel_size).wkb_hex,
    }


def stage_vessels(path: str, options: dict[str, Any], staged: str, progress: Progress) -> None:
    """Segment a section's image into another file, while QGIS goes on editing the section."""
    info = read_info(path)
    segment_to_file(
        section_image(info), staged, info.pixel_size, SegmentOptions(**options), progress=progress
    )


def store_vessels(path: str, staged: str) -> int:
    """Merge staged vessels into the section, as `xylem segment --overwrite` does."""
    found = read_section(staged, vessels=False)
    return write_segmentation(path, found.info, _chunks(staged), found.wood.union_all, overwrite=True)


def pick(state: dict[str, Any], point: list[float]) -> str:
    """The outline of the lumen round a point in mm."""
    from xylem_core.detection.cells.picking import lumen_at

    info = read_info(state["path"])
    click = to_pixels(shapely.Point(point), info.pixel_size)
    lumen = to_section(lumen_at(kept_image(info), click.x, click.y), info.pixel_size)
    if lumen is None or lumen.is_empty:
        raise InputError("No wall surrounds that point. Click nearer the middle, or use “Outline”.")
    return lumen.wkb_hex


def _chunks(staged: str) -> Iterator[dict[str, np.ndarray]]:
    for vessels in iter_vessels(staged):
        names = [
            name for name in (*SEGMENTED, "geometry") if name not in ("vessel_id", "excluded", "excluded_by")
        ]
        yield {name: vessels[name].to_numpy() for name in names}
    with reading(staged) as store:
        yield from store.spare_output.doubtful()
