"""The part of a section that a set of boundaries has to divide."""

from dataclasses import dataclass

import numpy as np
import shapely

from xylem_core.anatomy.area import WoodArea
from xylem_core.rings.polylines import TOUCH, clipped, filled, samples
from xylem_core.rings.strokes import Stroke

MARGIN = 10 * TOUCH  # puts a line that lies on an edge inside it
STRAY = 2.5  # tolerances; at its worst, a line that is meant to follow another strays this far


@dataclass(frozen=True)
class Canvas:
    """Where strokes are drawn, in mm."""

    domain: shapely.Polygon  # a boundary runs from edge to edge of this
    wood: shapely.Geometry  # outside this, how a line runs does not matter
    hidden: shapely.Geometry  # empty slide, holes and exclusions, across which no line need be drawn
    tolerance: float
    pixel: float

    @classmethod
    def of(cls, area: WoodArea, pieces: np.ndarray, lines: np.ndarray, convex: bool) -> "Canvas":
        """The domain is the convex hull of the pieces of wood, or for one bent piece its own outline."""
        wood = _with_margins(area, filled(pieces), lines)
        beside = shapely.intersection(lines[~shapely.intersects(wood, lines)], area.frame)
        domain = shapely.GeometryCollection([wood, *shapely.buffer(beside, MARGIN, quad_segs=1)]).convex_hull
        if not convex and wood.geom_type == "Polygon" and not len(beside):
            domain = wood
        shapely.prepare([wood, domain])
        everything = shapely.GeometryCollection([area.frame, *lines]).envelope.buffer(area.tolerance)
        return cls(domain, wood, everything - area.net, area.tolerance, area.pixel)

    @property
    def stray(self) -> float:
        """How far apart two tracings of one boundary may be at their worst."""
        return STRAY * self.tolerance

    def length(self, stroke: Stroke) -> float:
        """How much of a stroke counts."""
        return clipped(stroke.line, self.domain).length

    def reach(self, length: float) -> float:
        """How far a line of this length may stop short."""
        return min(max(0.12 * length, 2 * self.stray), 0.35 * length)

    def undrawn(self, start: np.ndarray, stop: np.ndarray) -> float:
        """How much visible wood lies between two points."""
        return (shapely.LineString([start, stop]) - self.hidden).length


def _with_margins(area: WoodArea, wood: shapely.Geometry, lines: np.ndarray) -> shapely.Geometry:
    """The wood, widened for any line that runs along its edge."""
    edge, margins = wood.boundary, []
    shapely.prepare([wood, edge])
    for line in [] if wood.equals(area.frame) else [clipped(line, area.frame) for line in lines]:
        points, band = samples(line), max(2 * area.tolerance, 0.03 * line.length)
        if line.length and shapely.dwithin(edge, points, min(band, 10 * area.tolerance)).mean() >= 0.6:
            outside = shapely.distance(wood, points)
            radius = area.tolerance + 1.5 * np.quantile(outside[outside <= band], 0.9)
            margins.append(
                (line & wood.buffer(band)).simplify(area.tolerance / 4).buffer(radius, quad_segs=4)
            )
    return (filled(shapely.union_all([wood, *margins])) & area.frame).buffer(MARGIN, join_style="mitre")
