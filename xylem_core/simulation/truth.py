"""The truth of a simulated scene as a section."""

import geopandas
import numpy as np
import shapely

from xylem_core.anatomy.area import on_edge
from xylem_core.anatomy.shape import shape_columns
from xylem_core.detection.cells.detector import label_outlines
from xylem_core.detection.regions import regions
from xylem_core.schema.coordinates import to_section
from xylem_core.schema.layers import layer_from_pixels
from xylem_core.schema.section import Section, SectionInfo
from xylem_core.schema.vocabulary import DAMAGE
from xylem_core.simulation.scene import Scene, visible_labels


def true_section(scene: Scene, info: SectionInfo) -> Section:
    """The scene's vessels, boundaries, damage, pith and wood, in mm."""

    def layer(geometries: object, **fields: object) -> geopandas.GeoDataFrame:
        return layer_from_pixels(geometries, info.pixel_size, **fields)

    def areas(mask: np.ndarray) -> np.ndarray:
        parts = shapely.get_parts(shapely.intersection(regions(mask * np.uint8(255), 20, 20), frame))
        return shapely.simplify(parts[shapely.area(parts) > 0], 0.5)

    frame = shapely.box(0, 0, info.width, info.height)
    vessels = shapely.transform(
        label_outlines(visible_labels(scene)), lambda points: points / scene.oversampling
    )
    vessels = vessels[shapely.area(vessels) > 2]
    at_edge = on_edge(shapely.bounds(vessels), frame, 1)
    shape = shape_columns(to_section(vessels, info.pixel_size))
    ids = np.arange(len(vessels)) + 1
    lines = [shapely.line_merge(_line(points) & frame) for points in scene.boundaries]
    lines = [part.simplify(0.2) for part in shapely.get_parts(lines) if part.length > 10 * scene.cell_px]
    damaged = [(area, reason) for i, reason in enumerate(DAMAGE) for area in areas(scene.damage == i + 1)]
    return Section(
        info,
        vessels=layer(vessels, vessel_id=ids, origin=np.full(len(ids), "mask"), on_edge=at_edge, **shape),
        boundaries=layer(lines, year=[None] * len(lines)),
        exclusions=layer([area for area, _ in damaged], reason=[reason for _, reason in damaged]),
        pith=layer([shapely.Point(scene.pith)]),
        wood=layer([shapely.multipolygons(areas(scene.wood))], origin=["user"]),
        reviewed=layer([frame]),
    )


def _line(points: np.ndarray) -> shapely.LineString:
    """A whole circle comes back to its start but for rounding."""
    return shapely.LineString(
        [*points[:-1], points[0]] if np.allclose(points[0], points[-1], atol=0.01) else points
    )
