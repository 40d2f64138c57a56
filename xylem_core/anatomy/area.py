"""The area that is analysed, and which cells lie in it or on its edge."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from xylem_core.anatomy.polygons import merged_area, polygonal
from xylem_core.errors import InputError
from xylem_core.schema.section import Section, SectionInfo
from xylem_core.schema.vocabulary import GAP

TOUCHING = 0.05  # px; a cell this near an edge reaches it


@dataclass(frozen=True)
class WoodArea:
    """The area of a section that is analysed, in mm."""

    frame: shapely.Polygon  # the part of the image that was segmented
    gross: shapely.MultiPolygon  # the wood in it
    excluded: shapely.MultiPolygon
    net: shapely.MultiPolygon
    gaps: shapely.MultiPolygon  # the exclusions that are no growth
    pixel: float  # mm
    tolerance: float  # mm; how far a hand may stray from where it meant to draw

    @classmethod
    def of(cls, section: Section) -> WoodArea:
        """From the section's image, wood outline and exclusions."""
        info = section.info
        frame = info.frame
        if window := info.settings.segment.window:
            frame &= info.box(window)
        wood, excluded = merged_area(section.wood.geometry), merged_area(section.exclusions.geometry)
        gross = polygonal(frame if wood.is_empty else frame & wood)
        if gross.is_empty:
            raise InputError("The wood outline lies outside the image. Draw it on the image, or delete it.")
        net = polygonal(gross - excluded)
        if net.is_empty:
            raise InputError("The exclusions cover all the wood. Are they in pixels? They must be in mm.")
        shapely.prepare([gross, excluded, net])
        reasons = section.exclusions.reindex(columns=["reason"])["reason"].astype("string")
        gaps = merged_area(section.exclusions.geometry[reasons.str.strip().str.lower().isin([GAP])])
        pixel = info.pixel_size / 1000
        return cls(frame, gross, excluded, net, gaps, pixel, _tolerance_px(info) * pixel)


def _tolerance_px(info: SectionInfo) -> float:
    """In pixels, so that a new pixel size only rescales the results.

    No ring is narrower than one and a half fibres. Where their width is not known, the image's size is a
    guide.
    """
    fibre = info.settings.segment.fibre_px
    return max(6, 1.5 * fibre if fibre else min(20, math.sqrt(info.width * info.height) / 140))


def is_excluded(
    x: Any, y: Any, wood: shapely.Geometry | None, exclusions: shapely.Geometry | None = None
) -> np.ndarray:
    """Which cells, by their centroids, lie in an exclusion or outside the wood. With no wood, all is wood."""
    shapely.prepare([wood, exclusions])
    outside = ~shapely.intersects_xy(wood, x, y) if wood else False
    return shapely.intersects_xy(exclusions, x, y) | outside


def centred_in(polygons: np.ndarray, wood: shapely.Geometry | None) -> np.ndarray:
    """The polygons that are not excluded by lying outside `wood`."""
    x, y, *_ = shapely.bounds(shapely.centroid(polygons)).T
    return polygons[~is_excluded(x, y, wood)]


def on_edge(bounds: np.ndarray, frame: shapely.Polygon, pixel: float) -> np.ndarray:
    """Which cells, by their (n, 4) bounds, reach the edge of the image. `pixel` is in the bounds' unit."""
    return ((bounds - frame.bounds) * (1, 1, -1, -1)).min(axis=1) <= TOUCHING * pixel


def is_ticked(excluded: np.ndarray, excluded_by: np.ndarray) -> np.ndarray:
    """Which cells the user has excluded: all that are so marked, but not because of where they lie."""
    return (excluded == 1) & (excluded_by != "area")


def exclusion_columns(ticked: np.ndarray, outside: np.ndarray) -> dict[str, np.ndarray]:
    """`excluded` and `excluded_by`, from the user's ticks and from `is_excluded`."""
    reasons = np.array([None, "area", "user"], object)
    return {"excluded": ticked | outside, "excluded_by": reasons[np.where(ticked, 2, outside)]}
