"""From an image to measured vessel polygons."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import shapely

from xylem_core.anatomy.shape import shape_columns
from xylem_core.detection.blanks import without_blanks
from xylem_core.detection.cells.detector import (
    LEAST_CONFIDENCE,
    Detection,
    Outlines,
    check_fit,
    mask_outlines,
)
from xylem_core.detection.polarity import bright_field
from xylem_core.detection.scale import choose_scale
from xylem_core.errors import InputError
from xylem_core.imaging.image import Image, open_image, resolve_pixel_size
from xylem_core.imaging.mask import open_mask
from xylem_core.imaging.raster import Picture
from xylem_core.inference.card import VESSEL_CLASSES
from xylem_core.inference.model import load_model
from xylem_core.inference.runtimes import open_runtime
from xylem_core.inference.tiling import Tiling
from xylem_core.inference.view import View
from xylem_core.progress import Progress, silent
from xylem_core.schema.coordinates import to_section
from xylem_core.schema.flags import NARROW_PX
from xylem_core.schema.keywords import takes
from xylem_core.schema.layers import SEGMENTED
from xylem_core.schema.options import FIBRE_UM, SegmentOptions, Window, check_pixel_size
from xylem_core.schema.section import Section
from xylem_core.schema.settings import Segmentation, Settings
from xylem_core.section import read_section
from xylem_core.section.geopackage import select
from xylem_core.section.reading import read_info
from xylem_core.section.store import check_writable, is_taken
from xylem_core.section.writing import write_segmentation

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

log = logging.getLogger(__name__)
WIDEST_VESSEL_UM = 1500  # twice that of any liana
Chunks = Iterator[dict[str, np.ndarray]]


@takes(options=SegmentOptions)
def segment(
    image: Picture,
    pixel_size: float | None = None,
    output: str | Path | None = None,
    *,
    options: SegmentOptions,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> GeoDataFrame:
    """Find and measure the vessels of an image.

    Parameters
    ----------
    image
        A file, or an array of (rows, columns) or (rows, columns, RGB).
    pixel_size
        µm per pixel. Needed unless the file is calibrated.
    output
        The section file (.gpkg) to save them in, if any.
    overwrite
        Segment into an existing section, which keeps what was drawn and corrected.
    progress
        Called with the name of a stage and the fraction of it that is done.

    Returns
    -------
    GeoDataFrame
        One polygon in mm for each vessel, with its size in µm and its shape. `measure` takes it.
    """
    from xylem_core.api.sources import Vessels

    with tempfile.TemporaryDirectory() as folder:
        path = output or Path(folder, "section.gpkg")
        segment_to_file(image, path, pixel_size, options, overwrite, progress)
        section = read_section(path)
    vessels = Vessels(
        section.vessels if output else section.vessels[[*SEGMENTED, "geometry"]].reset_index(drop=True)
    )
    vessels.section = Section(section.info, wood=section.wood)
    return vessels


def segment_to_file(
    source: Picture,
    output: str | Path,
    pixel_size: float | None,
    options: SegmentOptions,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> int:
    """Stream the vessels into a section file without holding them, and give their number."""
    check_writable(output, overwrite)
    progress = progress or silent
    earlier = read_info(output) if is_taken(Path(output)) else None
    with open_image(source) as image:
        if earlier and earlier.checksum == image.checksum:  # what is not given stays as the section has it
            options, pixel_size = (
                _as_before(options, earlier.settings.segment),
                earlier.pixel_size if pixel_size is None else pixel_size,
            )
        size, window = resolve_pixel_size(image, pixel_size), _clipped(options.window, image)
        asked = Segmentation(options.min_area, options.max_area, options.window)

        def write(outlines: Iterable[Outlines], wood: Callable[[], Any], model: str, **how: Any) -> int:
            info = image.section_info(size, model, Settings(msgspec.structs.replace(asked, **how)))
            places: list[np.ndarray] = []

            def outline() -> shapely.Geometry | None:
                return to_section(without_blanks(image, wood(), np.vstack([np.empty((0, 4)), *places])), size)

            return write_segmentation(
                output, info, _measured(outlines, size, options, places), outline, overwrite
            )

        if options.mask is not None:
            with open_mask(options.mask) as mask:
                check_fit(mask, image)
                outlines = mask_outlines(mask.read, window, progress)
                return write(
                    outlines,
                    lambda: None,
                    "mask",
                    mask=mask.path and mask.path.name,
                    mask_checksum=mask.checksum,
                )

        model = load_model(options.model)
        model.require(VESSEL_CLASSES)
        runtime = open_runtime(model, options.device)
        progress("Reading", 0)
        pixels = bright_field(image)
        scale, fibre_px = choose_scale(model, pixels, options.scale, size)
        check_pixel_size(size, fibre_px)
        view = View(pixels, scale, window)
        log.info("Segmenting at scale %s on %s.", 1 / view.step, runtime.name)
        found = Detection(runtime, view, options, fibre_px, progress)
        how = {"tta": options.tta, "scale": float(1 / view.step), "tiling": asdict(Tiling.of(options))}
        return write(
            found.candidates(), found.wood, model.identity, fibre_px=fibre_px, device=runtime.name, **how
        )


def _as_before(options: SegmentOptions, before: Segmentation) -> SegmentOptions:
    least, most = (
        getattr(before if getattr(options, name) is None else options, name)
        for name in ("min_area", "max_area")
    )
    return replace(options, min_area=least, max_area=most)


def _clipped(window: Window | None, image: Image) -> Window:
    top, left, height, width = map(int, window or (0, 0, image.height, image.width))
    bottom, right = min(top + height, image.height), min(left + width, image.width)
    top, left = max(top, 0), max(left, 0)
    if bottom <= top or right <= left:
        raise InputError(
            f"The window {window} misses the image. Give (top, left, height, width) in its pixels."
        )
    return top, left, bottom - top, right - left


def _measured(
    outlines: Iterable[Outlines], pixel_size: float, options: SegmentOptions, places: list[np.ndarray]
) -> Chunks:
    """The rows of the vessel layer. The bounds of all vessels, in pixels, are added to `places`."""
    count = narrow = largest = 0
    for chunk in outlines:
        polygons, (least, most) = to_section(chunk.polygons, pixel_size), options.areas
        origin = np.full(len(polygons), "model" if options.mask is None else "mask", object)
        rows = {"origin": origin, "confidence": chunk.confidence, "geometry": polygons} | shape_columns(
            polygons
        )
        wanted, doubtful = (
            (rows["area_um2"] >= least) & (rows["area_um2"] <= most),
            chunk.confidence < LEAST_CONFIDENCE,
        )
        if doubtful.any():
            yield select(rows | {"doubtful": doubtful}, wanted)
            continue
        places.append(shapely.bounds(chunk.polygons).astype(np.float32))
        largest = rows["diameter_um"].max(initial=largest)
        rows = select(rows, wanted)
        if options.mask is not None and rows["diameter_um"].max(initial=0) > WIDEST_VESSEL_UM:
            raise InputError(
                f"A patch of the mask is {largest / 1000:.3g} mm across, which no vessel is. Check the "
                f"pixel size of {pixel_size:g} µm, and give all that is no vessel one value."
            )
        count += len(rows["geometry"])
        narrow += int((rows["minor_axis_um"] < NARROW_PX * pixel_size).sum())
        yield rows
    if 0 < largest < FIBRE_UM[0]:
        raise InputError(
            f"With a pixel size of {pixel_size:g} µm no vessel is {FIBRE_UM[0]} µm wide. Give µm per pixel."
        )
    if narrow > count / 4:
        log.warning(
            "%.0f%% of the vessels are under %d px wide, which is too few pixels to find and measure them "
            "reliably. Photograph the section at a higher magnification.", 100 * narrow / count, NARROW_PX,
        )  # fmt: skip
