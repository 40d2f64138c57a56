"""Placing cells among the rings: where each lies, what share of it is seen, and whose lumen it is."""

import logging
from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.anatomy.area import TOUCHING, WoodArea, exclusion_columns, is_excluded, on_edge
from xylem_core.anatomy.cells import CellTable
from xylem_core.anatomy.cut_cells import clip, complete, near_edges, reaching, typical_stretch
from xylem_core.anatomy.grouping import group_columns
from xylem_core.anatomy.hydraulics import chord, hydraulic_columns
from xylem_core.anatomy.polygons import point_inside, polygonal
from xylem_core.inference.threads import map_ahead
from xylem_core.rings.positions import Position, RingLocator
from xylem_core.schema.options import MeasureOptions

_log = logging.getLogger(__name__)


class Lumina(NamedTuple):
    """The pieces of lumen in one zone's net area."""

    area_um2: np.ndarray
    centres: np.ndarray  # mm
    depth_um: np.ndarray  # how far each reaches across the ring


class Placement:
    """The cells of a section among its zones.

    Attributes
    ----------
    columns : dict of arrays
        All computed columns of the cell table but `flags`.
    members : list of arrays
        For each zone of the locator, the positions of the cells that enter its statistics.
    nets : list of MultiPolygon
        Each zone's net area.
    lumina : list of Lumina
        The lumen in it. A cell that lies across a boundary gives each side its part.
    seen_um2 : array
        The area of each cell that lies in the section's net area.
    doubled : array of bool
        Which cells lie on another.
    """

    def __init__(self, cells: CellTable, locator: RingLocator, options: MeasureOptions) -> None:
        self._cells, self._locator, self.columns = cells, locator, dict(cells.columns)
        area, columns = locator.layout.wood_area, self.columns
        outside = is_excluded(columns["x_mm"], columns["y_mm"], area.gross, area.excluded)
        columns |= exclusion_columns(cells.ticked, outside)
        columns["on_edge"] = on_edge(cells.outlines.bounds, area.frame, area.pixel)
        columns["cut"] = columns["on_edge"].copy()
        cut = reaching(cells.outlines, area.net, TOUCHING * area.pixel)
        columns["cut"][cut] = True

        seen = clip(cells.outlines[cut], area.net)
        self.seen_um2 = np.where(outside, 0, columns["area_um2"])
        self.seen_um2[cut] = shapely.area(seen) * 1e6
        self.seen_um2[cells.ticked] = 0
        cut, seen = cut[self.seen_um2[cut] > 0], seen[self.seen_um2[cut] > 0]
        # A cell that is centred outside the net area belongs where its seen part is.
        self._centres = np.column_stack([columns["x_mm"], columns["y_mm"]])
        self._centres[cut[outside[cut]]] = shapely.get_coordinates(
            list(map(point_inside, seen[outside[cut]]))
        )

        groups, radial = self._locate()
        self._complete(groups, radial, cut, seen)
        self._group(options.group_distance or 0)
        columns["earlywood"] = np.heaviside(
            (options.earlywood_position or np.nan) - columns["relative_position"], 0
        )
        if options.earlywood_area:
            columns["earlywood"] = np.heaviside(columns["completed_area_um2"] - options.earlywood_area, 1)
        self.members = [
            found[(self.seen_um2[found] > 0) | ~columns["excluded"][found]] for found in groups[1:]
        ]
        self.nets = [net_of(zone.gross, area) for zone in locator.zones]
        self.lumina = self._lumina()

    def _locate(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Gives the cells of no zone and then of each, and the radial direction at every cell."""
        layout, zones, columns = self._locator.layout, self._locator.zones, self.columns
        zone_of = self._locator.zone_numbers(self._centres)
        order = np.argsort(zone_of, kind="stable")
        groups = np.split(order, np.searchsorted(zone_of[order], range(len(zones))))
        distance, relative, _, radial = positions = np.full((4, len(order)), np.nan)
        for zone, found in zip([None, *zones], groups, strict=True):
            if len(found):
                positions[:, found] = self._locator.within(zone, self._centres[found])
        rings = [
            (number, layout.year(ring)) for number, ring in enumerate(layout.rings, 1) for _ in ring.zones
        ]
        angle = np.radians(columns["orientation_deg"]) - radial
        columns["ring"], columns["year"] = np.array([*rings, (None, None)], float)[zone_of].T
        columns |= {
            "position_um": distance * 1e3,
            "relative_position": relative,
            "radial_diameter_um": chord(columns["area_um2"], columns["aspect"], angle),
            "tangential_diameter_um": chord(columns["area_um2"], columns["aspect"], angle + np.pi / 2),
            "radial_angle_deg": np.abs((np.degrees(angle) + 90) % 180 - 90),
        }
        return groups, np.nan_to_num(radial)

    def _complete(
        self, groups: list[np.ndarray], radial: np.ndarray, cut: np.ndarray, seen: np.ndarray
    ) -> None:
        """Cut cells take their shape, and the limit of their size, from their own zone alone."""
        columns, area = self.columns, self._locator.layout.wood_area
        size, aspect, weight = columns["area_um2"].copy(), columns["aspect"].copy(), 1.0 * (self.seen_um2 > 0)
        angle = np.radians(columns["orientation_deg"]) - radial
        stretch, largest = np.zeros(len(size), complex), np.zeros(len(size))
        for found in groups:
            whole = found[~columns["cut"][found] & ~columns["excluded"][found]]
            stretch[found] = typical_stretch(size[whole], aspect[whole], angle[whole])
            largest[found] = self.seen_um2[found].max(initial=0)
        if len(cut):
            turned = stretch[cut] * np.exp(2j * radial[cut])
            size[cut], aspect[cut], weight[cut] = complete(seen, area.net, turned, largest[cut], area.pixel)
        columns |= {"completed_area_um2": size, "weight": weight} | hydraulic_columns(size, aspect)

    def _group(self, distance: float) -> None:
        ids, excluded, pairs = (
            self.columns["vessel_id"],
            self.columns["excluded"],
            self._cells.neighbours(distance),
        )
        self.columns |= group_columns(pairs, ~excluded, ids)
        if len(void := ids[np.isnan(self.columns["area_um2"])]):
            _log.warning("Vessels with no area are left out: %s.", ", ".join(map(str, void[:10])))
        doubles = self._cells.doubles(pairs)
        doubles = doubles[~excluded[doubles].any(axis=1)]
        self.doubled = np.isin(np.arange(len(ids)), doubles)
        if len(doubles):
            named = ", ".join(f"{one} and {other}" for one, other in ids[doubles[:5]])
            _log.warning("%d pairs of vessels lie on each other and count twice: %s.", len(doubles), named)

    def _lumina(self) -> list[Lumina]:
        """An uncut cell is clipped to all zones that it may reach but the last, which gets the rest."""
        columns, outlines = self.columns, self._cells.outlines
        near = [cells[self.seen_um2[cells] > 0] for cells in near_edges(outlines, self.nets, 0)]
        last, whole = np.full(len(outlines), -1), ~columns["cut"] & ~np.isnan(columns["ring"])
        for number, cells in enumerate(near):
            last[cells[whole[cells]]] = number
        clipped = [cells[last[cells] != number] for number, cells in enumerate(near)]
        pieces = map_ahead(
            lambda k: _moments(clip(outlines[clipped[k]], self.nets[k])), range(len(near)), 4, 8
        )
        rest, found = self.seen_um2[:, None] * np.column_stack([np.ones(len(last)), self._centres]), []
        for members, across, cells, parts in zip(self.members, near, clipped, pieces, strict=True):
            rest[cells] -= parts
            parts = np.vstack([parts, rest[np.setdiff1d(across, cells, assume_unique=True)]])
            parts, own = parts[parts[:, 0] > 1e-6], np.setdiff1d(members, across, assume_unique=True)
            found.append(
                Lumina(
                    np.append(self.seen_um2[own], parts[:, 0]),
                    np.vstack([self._centres[own], parts[:, 1:] / parts[:, :1]]),
                    np.append(columns["radial_diameter_um"][own], 2 * np.sqrt(parts[:, 0] / np.pi)),
                )
            )
        return found


def _moments(polygons: np.ndarray) -> np.ndarray:
    """Rows of the area in µm², and that times the centroid's x and y."""
    rows, solid = np.ones((len(polygons), 3)), shapely.area(polygons) > 0
    rows[solid, 1:] = shapely.get_coordinates(shapely.centroid(polygons[solid]))
    return rows * shapely.area(polygons)[:, None] * 1e6


def net_of(wood: shapely.MultiPolygon, area: WoodArea) -> shapely.MultiPolygon:
    """Some of the wood, less the exclusions."""
    return polygonal(wood - area.excluded) if area.excluded.intersects(wood) else wood


def lumen_by_sector(lumina: Lumina, position: Position, sectors: int) -> np.ndarray:
    """The µm² of lumen in each band of equal relative position. A cell is shared as an ellipse would be."""
    placed = ~np.isnan(position.relative)
    radius = np.nan_to_num(lumina.depth_um / 2e3 / position.width)[placed, None].clip(1e-9)
    reach = ((np.arange(1, sectors) / sectors - position.relative[placed, None]) / radius).clip(-1, 1)
    below = 0.5 + (reach * np.sqrt(1 - reach**2) + np.arcsin(reach)) / np.pi
    return np.diff([0, *(lumina.area_um2[placed] @ below), lumina.area_um2[placed].sum()])
