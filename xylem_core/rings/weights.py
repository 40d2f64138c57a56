"""Making up for cut vessels, after Miles (1974) and Lantuéjoul (1978).

A vessel is seen whole only if its centre keeps its own radius from the edge of the net area, so large ones
are lost more often. Each uncut vessel is weighted by the inverse of that chance in its ring.
"""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from xylem_core.anatomy.area import TOUCHING
from xylem_core.anatomy.hydraulics import semi_axes
from xylem_core.anatomy.outlines import OutlineStore
from xylem_core.anatomy.polygons import parts
from xylem_core.rings.polylines import chained, unit
from xylem_core.rings.positions import RingLocator
from xylem_core.rings.zones import Zone

STEP = 0.0187  # mm; no round length is a multiple, so rounding never changes the number of steps
BANDS = 4
GREATEST_WEIGHT = 20
MOST_ADDED = 3  # for each cut vessel; a half is expected

RingSample = tuple[Zone | None, shapely.Geometry, np.ndarray]  # with its net area and the vessels it counts


def _edge_steps(area: shapely.Geometry) -> np.ndarray:
    """An area's outline as short segments (n, 2 ends, xy) with the area on their left."""
    rings = shapely.get_rings(parts(shapely.segmentize(shapely.orient_polygons(area), STEP), 2))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]


def cut_vessels(outlines: OutlineStore, area: shapely.Geometry, pixel: float) -> np.ndarray:
    """Which vessels reach the outline of an area."""
    edge, cut = area.boundary, np.zeros(len(outlines), bool)
    shapely.prepare(edge)
    tree = cKDTree(_edge_steps(area).mean(axis=1))
    for chunk in outlines.chunks():
        low, high = np.hsplit(np.nan_to_num(outlines.bounds[chunk]), 2)
        reach = np.hypot(*(high - low).T) / 2 + STEP + pixel
        near = tree.query((low + high) / 2, distance_upper_bound=reach.max())[0] <= reach
        chosen = chunk.start + np.flatnonzero(near)
        cut[chosen] = shapely.dwithin(edge, outlines[chosen], TOUCHING * pixel)
    return cut


def vessel_weights(
    columns: dict[str, np.ndarray], locator: RingLocator, strata: list[RingSample]
) -> np.ndarray:
    """1 or more for a vessel that is whole and counted, and 0 for the rest."""
    whole = ~columns["cut"] & ~columns["excluded"]
    cut_count = np.count_nonzero(columns["cut"] & ~columns["excluded"])
    if not cut_count:
        return whole.astype(float)
    # Vessels keep to their ring, so only the stretches of the edge that are in it can cut them.
    steps = _edge_steps(locator.layout.wood_area.net)
    probes = steps.mean(axis=1) + 1e-5 * unit(steps[:, 1] - steps[:, 0])[:, ::-1] * (-1, 1)
    zone_of, extra = locator.zones(probes), np.zeros(len(whole))
    for number, (zone, area, members) in enumerate(strata):
        members, edge = members[whole[members]], steps if zone is None else steps[zone_of == number]
        if len(members) and area.area:
            names = ("area_um2", "aspect", "orientation_deg", "relative_position")
            lost = _chance_of_loss(
                {name: columns[name][members] for name in names}, edge, zone, area, locator
            )
            extra[members] = 1 / np.maximum(1 - lost, 1 / GREATEST_WEIGHT) - 1
    if not (added := extra.sum()):
        return whole.astype(float)
    # With nothing cut there is no correction, so it is larger by the chance of that in the other cases.
    # An edge that cuts far fewer than it should, such as the bark's, hides few vessels.
    return whole + extra * min(1 / -np.expm1(-2 * added), MOST_ADDED * cut_count / added)


def _chance_of_loss(
    vessels: dict[str, np.ndarray],
    edge: np.ndarray,
    zone: Zone | None,
    area: shapely.Geometry,
    locator: RingLocator,
) -> np.ndarray:
    course = (edge[:, 1] - edge[:, 0]) @ (1, 1j)
    place = locator.within(zone, edge.mean(axis=1))
    tangential = np.abs(np.cos(np.angle(course) - place.radial)) < 0.7
    cutting = ~(tangential & (place.clearance < locator.layout.wood_area.slack))  # not along a boundary
    if not cutting.any():
        return np.zeros(len(vessels["aspect"]))
    course, lengths = course[cutting], np.abs(course[cutting])

    # How far a vessel reaches towards the edge, from the doubled angle that opposite sides share.
    a, b = semi_axes(vessels["area_um2"] / 1e6, vessels["aspect"])
    normal = -lengths @ np.exp(2j * np.angle(course)) / lengths.sum()
    turn = np.real(normal * np.exp(-2j * np.radians(vessels["orientation_deg"])))
    reach = np.sqrt((a**2 * (1 + turn) + b**2 * (1 - turn)) / 2)

    line, rim = chained(shapely.linestrings(edge[cutting])).simplify(1e-9), area
    radii, shares = np.unique([np.median(reach), reach.max() / 2, reach.max()]), []
    for radius in radii[::-1]:
        rim = rim & line.buffer(radius, quad_segs=8)
        shares.append(rim.area / area.area)
    lost = np.interp(reach, [0, *radii], [0, *shares[::-1]])

    # A tear along the latewood cuts no earlywood vessel.
    positions = place.relative[cutting]
    if zone and zone.inner and zone.outer and len(positions) >= 10 * BANDS and not np.isnan(positions).any():
        edges = np.histogram(positions, BANDS, (0, 1), weights=lengths)[0] / lengths.sum()
        if edges.max() > 1.25 / BANDS:
            areas = locator.sector_areas(zone.inner, zone.outer, area, BANDS) / area.area
            band = np.nan_to_num(vessels["relative_position"] * BANDS).astype(int).clip(0, BANDS - 1)
            lost *= (edges / np.maximum(areas, 0.01))[band]
    return lost
