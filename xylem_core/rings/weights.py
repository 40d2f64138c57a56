"""Making up for cut vessels, after Miles (1974) and Lantuéjoul (1978).

A vessel is seen whole only if its centre keeps its own radius from the edge of the net area, so large ones
are lost more often. Each uncut vessel is weighted by the inverse of that chance in its ring.
"""

from __future__ import annotations

import numpy as np
import shapely

from xylem_core.rings.ground import Ground
from xylem_core.rings.lines import parts, unit
from xylem_core.vessels.hydraulics import semi_axes
from xylem_core.vessels.inventory import Inventory

__all__ = ["cut_vessels", "edge_steps", "vessel_weights"]

STEP = 0.1  # mm
TOUCHING = 0.05  # px
GREATEST_WEIGHT = 20


def edge_steps(area: shapely.Geometry) -> np.ndarray:
    """An area's outline as short segments (n, 2 ends, xy) with the area on their left."""
    rings = shapely.get_rings(parts(shapely.segmentize(shapely.orient_polygons(area), STEP), 2))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]


def cut_vessels(inventory: Inventory, area: shapely.Geometry, pixel: float) -> np.ndarray:
    """Which vessels reach the outline of an area."""
    cut = np.zeros(len(inventory.tree.geometries), bool)
    cut[inventory.tree.query(shapely.linestrings(edge_steps(area)), "dwithin", TOUCHING * pixel)[1]] = True
    return cut


def vessel_weights(
    columns: dict[str, np.ndarray], ground: Ground, strata: list[tuple[shapely.Geometry, np.ndarray]]
) -> np.ndarray:
    """`strata` are net areas, each with the indices of the vessels that are counted in it."""
    whole = ~columns["cut"] & ~columns["excluded"]
    cut_count = np.count_nonzero(columns["cut"] & ~columns["excluded"])
    if not cut_count or not whole.any():
        return whole.astype(float)
    a, b = semi_axes(columns["area_um2"] / 1e6, columns["aspect"])
    radii = np.unique([0, *np.quantile(a[whole], [0.5, 0.9, 1]), a[whole].max() / 2])
    rims = [ground.net - ground.net.buffer(-radius, quad_segs=16) for radius in radii[1:]]
    shapely.prepare(rims)
    steps = edge_steps(ground.net)
    along = np.diff(steps, axis=1)[:, 0]
    inward = unit(along)[:, ::-1] * (-1, 1)
    probes = steps.mean(axis=1) + inward * ground.pixel
    # The doubled angle of the edge's normal, which opposite sides of a strip share.
    doubled = (inward @ (1, 1j)) ** 2

    extra = np.zeros(len(whole))
    for area, members in strata:
        members = members[whole[members]]
        if not len(members) or not area.area or not rims[-1].intersects(area):
            continue
        lost = [0, *(shapely.area(shapely.intersection(rims, area)) / area.area)]
        lengths = np.hypot(*along.T) * shapely.intersects_xy(area, *probes.T)
        bias = lengths @ doubled / lengths.sum() if lengths.any() else 0
        turn = np.real(bias * np.exp(-2j * np.radians(columns["orientation_deg"][members])))
        extent = np.sqrt((a[members] ** 2 * (1 + turn) + b[members] ** 2 * (1 - turn)) / 2)
        extra[members] = 1 / np.maximum(1 - np.interp(extent, radii, lost), 1 / GREATEST_WEIGHT) - 1
    # An edge that cuts hardly anything, such as the cambium, hides no vessels: never add more than were cut.
    return whole + extra * (cut_count / max(extra.sum(), cut_count))
