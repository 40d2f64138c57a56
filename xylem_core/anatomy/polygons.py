"""Geometry as users leave it, made fit to measure."""

from typing import Any

import numpy as np
import shapely


def parts(geometry: Any, dimension: int) -> np.ndarray:
    """The lines (1) or polygons (2) in a geometry or an array of them."""
    found = np.array(geometry, object, ndmin=1)
    while (shapely.get_type_id(found) >= shapely.GeometryType.MULTIPOINT).any():
        found = shapely.get_parts(found)
    return found[(shapely.get_dimensions(found) == dimension) & ~shapely.is_empty(found)]


def polygonal(geometries: Any) -> shapely.MultiPolygon:
    """The polygons among the geometries, as one multipolygon."""
    return shapely.multipolygons(parts(geometries, 2)) or shapely.MultiPolygon()


def repaired(geometries: Any) -> np.ndarray:
    """Flat, valid copies. An outline that crosses itself keeps all that it encloses.

    Examples
    --------
    >>> repaired([shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])])[0].area
    2.0
    """
    geometries = shapely.force_2d(np.asarray(geometries, object))
    geometries[~np.isfinite(shapely.length(geometries))] = None
    broken = (shapely.get_dimensions(geometries) == 2) & ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(geometries[broken], method="structure", keep_collapsed=False)
    return geometries


def as_outlines(geometries: Any) -> np.ndarray:
    """Repaired polygons, with an empty one in place of anything that has no area."""
    polygons = repaired(geometries)
    polygons[shapely.get_dimensions(polygons) != 2] = shapely.Polygon()
    return polygons


def merged_area(geometries: Any) -> shapely.MultiPolygon:
    """The union of all polygons among the geometries, prepared for many point tests."""
    area = polygonal(shapely.union_all(repaired(parts(np.asarray(geometries, object), 2))))
    shapely.prepare(area)
    return area


def largest_parts(geometries: np.ndarray) -> np.ndarray:
    """The largest polygon in each geometry, or an empty one."""
    largest = [max(parts(each, 2), key=shapely.area, default=shapely.Polygon()) for each in geometries]
    return np.array(largest, object)


def point_inside(area: shapely.Geometry) -> shapely.Point:
    """The centroid, unless it lies outside the area."""
    return area.centroid if area.contains(area.centroid) else area.point_on_surface()
