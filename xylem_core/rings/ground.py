"""The areas of a section: what is analysed, and where boundaries must run from edge to edge."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from xylem_core.errors import InputError
from xylem_core.imaging.coordinates import to_section
from xylem_core.rings.lines import TOUCH, clipped, filled, parts, samples

if TYPE_CHECKING:
    from xylem_core.section import Section

__all__ = ["Ground", "polygonal"]

MARGIN = 10 * TOUCH  # puts a line that lies on an edge inside it


def polygonal(geometries: Any) -> shapely.MultiPolygon:
    return shapely.multipolygons(parts(geometries, 2)) or shapely.MultiPolygon()


@dataclass(frozen=True)
class Ground:
    frame: shapely.Polygon  # the part of the image that was segmented
    gross: shapely.MultiPolygon  # the wood in it
    excluded: shapely.MultiPolygon
    net: shapely.MultiPolygon
    pixel: float  # mm

    @classmethod
    def of(cls, section: Section) -> Ground:
        info = section.info
        frame = info.frame
        if window := (info.settings.get("segment") or {}).get("window"):
            top, left, height, width = window
            frame &= to_section(shapely.box(left, top, left + width, top + height), info.pixel_size)
        wood, excluded = _union(section.wood.geometry), _union(section.exclusions.geometry)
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

    def around(self, lines: list[shapely.Geometry]) -> shapely.Geometry:
        """Where boundaries count: the wood with its holes, widened for any line that runs along its edge."""
        wood = filled(self.gross)
        edge = wood.boundary
        shapely.prepare([wood, edge])
        lines = [] if wood.equals(self.frame) else [clipped(line, self.frame) for line in lines]
        margins = [self._margin(wood, edge, line) for line in lines if line.length]
        return (filled(shapely.union_all([wood, *margins])) & self.frame).buffer(MARGIN, join_style="mitre")

    def _margin(
        self, wood: shapely.Geometry, edge: shapely.Geometry, line: shapely.Geometry
    ) -> shapely.Geometry | None:
        points, band = samples(line), max(2 * self.slack, 0.03 * line.length)
        if shapely.dwithin(edge, points, min(band, 10 * self.slack)).mean() < 0.6:
            return None
        outside = shapely.distance(wood, points)
        radius = self.slack + 1.5 * np.quantile(outside[outside <= band], 0.9)
        return (line & wood.buffer(band)).simplify(self.slack / 4).buffer(radius, quad_segs=4)


def _union(geometries: Any) -> shapely.MultiPolygon:
    flat = shapely.force_2d(parts(np.asarray(geometries, object), 2))
    return polygonal(shapely.union_all(shapely.make_valid(flat, method="structure", keep_collapsed=False)))
