"""From an image to measured vessel polygons."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from xylem_core.errors import InputError
from xylem_core.imaging.coordinates import SLIDE_CRS, to_pixels, to_section
from xylem_core.imaging.image import Image, open_image, resolve_pixel_size
from xylem_core.imaging.mask import open_mask
from xylem_core.progress import Progress, silent
from xylem_core.section import SectionInfo, check_writable, read_section, write_segmentation
from xylem_core.segmentation.card import VESSEL_CLASSES
from xylem_core.segmentation.model import load_model
from xylem_core.segmentation.runtimes import open_runtime
from xylem_core.segmentation.scale import choose_scale
from xylem_core.segmentation.tiling import DEFAULT_TILE, Tiling
from xylem_core.segmentation.view import View, Window
from xylem_core.vessels.detection import Detection, Outlines, check_fit, mask_outlines
from xylem_core.vessels.regions import regions
from xylem_core.vessels.shape import shape_columns

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

log = logging.getLogger(__name__)
Source = str | Path | np.ndarray
Chunks = Iterator[dict[str, np.ndarray]]
NARROW_PX = 6


@dataclass(frozen=True)
class SegmentOptions:
    mask: Source | None = None
    model: str | Path | None = None
    device: str = "auto"
    tta: bool = True
    scale: float | None = None
    tile_size: int | None = None
    overlap: float | None = None
    min_area: float | None = None  # µm²
    max_area: float | None = None
    window: Window | None = None

    def __post_init__(self) -> None:
        self.tiling()
        if self.scale is not None and not 1 / 32 <= self.scale <= 4:
            raise InputError(
                f"The scale is {self.scale}. Give one from 1/32 to 4, or leave it out to have it chosen."
            )
        least, most = self.areas()
        if not 0 <= least < most:
            raise InputError(
                f"No area lies between {least} and {most} µm². Give a least area below the greatest."
            )

    def tiling(self) -> Tiling:
        return Tiling(DEFAULT_TILE if self.tile_size is None else self.tile_size, self.overlap)

    def areas(self) -> tuple[float, float]:
        return self.min_area or 0, np.inf if self.max_area is None else self.max_area


def segment(
    image: Source,
    pixel_size: float | None = None,
    output: str | Path | None = None,
    *,
    mask: Source | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    tta: bool = True,
    scale: float | None = None,
    tile_size: int | None = None,
    overlap: float | None = None,
    min_area: float | None = None,
    max_area: float | None = None,
    window: Window | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> GeoDataFrame:
    """The vessels of an image (a file or an RGB array) as polygons in mm, with their size and shape.

    `pixel_size` is in µm, and areas are in µm². With `output` they are also saved as a section file.
    `window` is (top, left, height, width) in pixels. The other options are those of `xylem segment`.
    """
    import geopandas
    import pandas

    options = SegmentOptions(mask, model, device, tta, scale, tile_size, overlap, min_area, max_area, window)
    if output is not None:
        segment_to_file(image, output, pixel_size, options, overwrite, progress)
        section = read_section(output)
        vessels, info = section.vessels, section.info
        wood = section.wood.union_all() if len(section.wood) else None
    else:
        with _segmenting(image, pixel_size, options, progress or silent) as (info, chunks, find_wood):
            nothing = _columns(Outlines(np.empty(0, object), np.empty(0), np.empty(0, bool)), info, options)
            table = pandas.concat(map(pandas.DataFrame, [nothing, *chunks]), ignore_index=True)
            wood = find_wood()
        table.insert(0, "vessel_id", table.index + 1)
        table["excluded"] = False if wood is None else ~shapely.intersects_xy(wood, table.x_mm, table.y_mm)
        vessels = geopandas.GeoDataFrame(table, geometry="geometry", crs=SLIDE_CRS)
    vessels.attrs.update(section=info, wood=wood)
    return vessels


def segment_to_file(
    image: Source,
    output: str | Path,
    pixel_size: float | None = None,
    options: SegmentOptions | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> int:
    """Stream the vessels into a section file without holding them, and give their number."""
    check_writable(output, overwrite)
    with _segmenting(image, pixel_size, options or SegmentOptions(), progress or silent) as (
        info,
        chunks,
        wood,
    ):
        return write_segmentation(output, info, chunks, wood, overwrite)


def vessel_at(image: Image, pixel_size: float, x_mm: float, y_mm: float) -> shapely.Polygon | None:
    """The lumen round a point of an open image, or None if the point is in none."""
    from xylem_core.vessels.picking import lumen_at

    point = to_pixels(shapely.Point(x_mm, y_mm), pixel_size)
    return to_section(lumen_at(image, point.x, point.y), pixel_size)


@contextmanager
def _segmenting(
    source: Source, pixel_size: float | None, options: SegmentOptions, progress: Progress
) -> Iterator[tuple[SectionInfo, Chunks, Callable[[], shapely.Geometry | None]]]:
    with open_image(source) as image:
        size, window = resolve_pixel_size(image, pixel_size), _clipped(options.window, image)
        settings = {
            key: value for key, value in vars(options).items() if key.endswith("_area") or key == "window"
        }
        if options.mask is not None:
            with open_mask(options.mask) as mask:
                check_fit(mask, image)
                settings["mask"] = mask.path and mask.path.name
                info = SectionInfo.of(image, size, "mask", {"segment": settings})
                outlines = mask_outlines(mask.read, window, progress)
                yield info, _measured(outlines, info, options), lambda: to_section(_opaque(image, None), size)
            return
        model = load_model(options.model)
        model.require(VESSEL_CLASSES)
        runtime = open_runtime(model, options.device)
        progress("Reading", 0)
        scale, fibre_px = choose_scale(model, image, options.scale, size)
        view = View(image, scale, window)
        log.info("Segmenting at scale %s on %s.", 1 / view.step, runtime.name)
        settings |= {
            "tta": options.tta,
            "scale": float(1 / view.step),
            "fibre_px": fibre_px,
            "device": runtime.name,
        }
        info = SectionInfo.of(
            image, size, model.identity, {"segment": settings | {"tiling": asdict(options.tiling())}}
        )
        detection = Detection(runtime, view, options.tiling(), options.tta, fibre_px, progress)
        yield (
            info,
            _measured(detection, info, options),
            lambda: to_section(_opaque(image, detection.wood()), size),
        )


def _clipped(window: Window | None, image: Image) -> Window:
    top, left, height, width = map(int, window or (0, 0, image.height, image.width))
    bottom, right = min(top + height, image.height), min(left + width, image.width)
    top, left = max(top, 0), max(left, 0)
    if bottom <= top or right <= left:
        raise InputError(
            f"The window {window} misses the image. Give (top, left, height, width) in its pixels."
        )
    return top, left, bottom - top, right - left


def _opaque(image: Image, wood: shapely.Geometry | None) -> shapely.Geometry | None:
    """What the user erased from the image is not wood."""
    if not image.has_alpha:
        return wood
    shape = np.ceil(
        np.array([image.height, image.width]) / max(1, max(image.height, image.width) / 4000)
    ).astype(int)
    erased = regions(
        ~image.read_opacity(0, 0, image.height, image.width, (int(shape[0]), int(shape[1]))), 4, 4, 0.5
    )
    if not len(erased):
        return wood
    erased = shapely.transform(
        shapely.multipolygons(erased), lambda p: p * (image.width, image.height) / shape[::-1]
    )
    return (wood or shapely.box(0, 0, image.width, image.height)) - erased or None


def _measured(outlines: Iterable[Outlines], info: SectionInfo, options: SegmentOptions) -> Chunks:
    count = narrow = 0
    for chunk in outlines:
        columns = _columns(chunk, info, options)
        count += len(columns["geometry"])
        narrow += int((columns["minor_axis_um"] < NARROW_PX * info.pixel_size).sum())
        yield columns
    if narrow > count / 4:
        log.warning(
            "%.0f%% of the vessels are under %d px wide, which is too few pixels to find and measure them "
            "reliably. Photograph the section at a higher magnification.", 100 * narrow / count, NARROW_PX,
        )  # fmt: skip


def _columns(outlines: Outlines, info: SectionInfo, options: SegmentOptions) -> dict[str, np.ndarray]:
    polygons = to_section(outlines.polygons, info.pixel_size)
    columns = {
        "origin": np.full(len(polygons), "model" if options.mask is None else "mask", object),
        **shape_columns(polygons),
        "confidence": outlines.confidence,
        "on_edge": outlines.on_edge,
        "geometry": polygons,
    }
    least, most = options.areas()
    wanted = (columns["area_um2"] >= least) & (columns["area_um2"] <= most)
    return {name: values[wanted] for name, values in columns.items()}
