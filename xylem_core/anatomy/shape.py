"""Size and shape of vessel outlines, computed on coordinate arrays."""

import numpy as np
import shapely

_CHUNK = 4096  # polygons whose coordinates fit the processor's cache


def shape_columns(polygons: np.ndarray) -> dict[str, np.ndarray]:
    """Measure outlines. The axes are those of the ellipse with the same second moments of area.

    Parameters
    ----------
    polygons
        Polygons or multipolygons in mm.

    Returns
    -------
    dict of arrays
        The columns of `SHAPE_COLUMNS`, with sizes in µm and the centroid in mm. NaN for an empty polygon.

    Examples
    --------
    >>> float(shape_columns(np.array([shapely.box(0, 0, 0.5, 0.25)]))["aspect"][0])
    2.0
    """
    polygons = np.asarray(polygons, dtype=object)
    chunks = np.array_split(polygons, len(polygons) // _CHUNK + 1)
    area, x, y, xx, yy, xy, hull = np.hstack([_integrals(chunk) for chunk in chunks])
    perimeter = np.where(area > 0, shapely.length(polygons), np.nan)
    spread = np.hypot((xx - yy) / 2, xy)
    major = 4 * np.sqrt((xx + yy) / 2 + spread)
    minor = 4 * np.sqrt(np.maximum((xx + yy) / 2 - spread, 0))
    with np.errstate(divide="ignore"):
        aspect = major / minor
    return {
        "area_um2": area * 1e6,
        "perimeter_um": perimeter * 1e3,
        "diameter_um": 2e3 * np.sqrt(area / np.pi),
        "major_axis_um": major * 1e3,
        "minor_axis_um": minor * 1e3,
        "aspect": aspect,
        "orientation_deg": np.degrees(np.arctan2(2 * xy, xx - yy) / 2).round(9) % 180,
        "eccentricity": np.sqrt(1 - aspect**-2),
        "circularity": 4 * np.pi * area / perimeter**2,
        "solidity": np.minimum(area / hull, 1),
        "x_mm": x,
        "y_mm": y,
    }


def _integrals(polygons: np.ndarray) -> np.ndarray:
    """Rows of area, centroid (x, y), central second moments (xx, yy, xy) and convex area."""
    rings, owner, sign = _rings(polygons)
    counts = shapely.get_num_coordinates(rings)
    starts = np.cumsum(counts) - counts
    origin = shapely.bounds(polygons)[:, :2].T  # a local origin avoids cancellation
    x, y = shapely.get_coordinates(rings).T - np.repeat(origin[:, owner], counts, axis=1)
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    cross = x * next_y - next_x * y
    cross[starts + counts - 1] = 0  # a ring's last vertex does not lead to the next ring
    sum_x, sum_y = x + next_x, y + next_y
    # Green's theorem, edge by edge.
    terms = (
        (1, 2),
        (sum_x, 6),
        (sum_y, 6),
        (sum_x**2 - x * next_x, 12),
        (sum_y**2 - y * next_y, 12),
        (sum_x * sum_y + x * y + next_x * next_y, 24),
    )
    sums = np.array([np.add.reduceat(cross * term, starts) / divisor for term, divisor in terms])
    sums *= sign * np.sign(sums[0])
    area, *moments = (np.bincount(owner, row, len(polygons)) for row in sums)
    area = np.where(area > 0, area, np.nan)
    cx, cy, xx, yy, xy = np.array(moments) / area
    hull = shapely.area(shapely.convex_hull(polygons))
    centre = origin + np.array([cx, cy])
    return np.array([area, *centre, xx - cx**2, yy - cy**2, xy - cx * cy, hull])


def _rings(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Closed outlines, the polygon each belongs to, and +1 for a shell or -1 for a hole."""
    plain = (
        (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON)
        & (shapely.get_num_interior_rings(polygons) == 0)
        & ~shapely.is_empty(polygons)
    )
    # Taking polygons apart is slow, and a plain one already is its only ring.
    parts, part_owner = shapely.get_parts(polygons[~plain], return_index=True)
    rings, ring_part = shapely.get_rings(parts, return_index=True)
    is_shell = np.diff(ring_part, prepend=-1) > 0
    return (
        np.concatenate([polygons[plain], rings]),
        np.concatenate([np.flatnonzero(plain), np.flatnonzero(~plain)[part_owner[ring_part]]]),
        np.concatenate([np.ones(plain.sum()), np.where(is_shell, 1, -1)]),
    )
