"""The area that is analysed, and which cells lie in it or on its edge."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from xylem_core.anatomy.polygons import merged_area, polygonal
from xylem_core.errors import InputError
from xylem_core.schema.section import Section

TOUCHING = 0.05  # px; a cell this near an edge reaches it


@dataclass(frozen=True)
class WoodArea:
    """The area of a section that is analysed, in mm."""

    frame: shapely.Polygon  # the part of the image that was segmented
    gross: shapely.MultiPolygon  # the wood in it
    excluded: shapely.MultiPolygon
    net: shapely.MultiPolygon
    pixel: float  # mm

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
        return cls(frame, gross, excluded, net, info.pixel_size / 1000)

    @property
    def slack(self) -> float:
        """How far in mm a hand may stray from where it meant to draw."""
        return max(0.02, 6 * self.pixel)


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
