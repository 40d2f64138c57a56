"""The lumen round a clicked point, from the image alone: for vessels that the model missed."""

import cv2
import numpy as np
import shapely
from scipy.ndimage import median_filter

from xylem_core.detection.cells.outlines import simplified_polygons
from xylem_core.detection.cells.refinement import refine
from xylem_core.inference.view import Pixels
from xylem_core.rings.polylines import as_xy

RAYS = 96
REACHES = (48, 192, 768)  # px


def lumen_at(image: Pixels, column: float, row: float) -> shapely.Polygon | None:
    """In pixel coordinates. None if the point is on a wall, or nothing encloses it."""
    click = shapely.Point(column, row)
    if not (0 <= column < image.width and 0 <= row < image.height):
        return None
    for reach in REACHES:
        lumen = _star(image, click, reach)
        if lumen and lumen.is_valid:
            lumen = (
                _star(image, lumen.centroid, reach) or lumen
            )  # rays from the middle meet the wall squarely
            polygon = simplified_polygons(np.array([lumen.exterior]), np.array([lumen.area]))
            polygon = refine(polygon, image, float(np.clip(lumen.length / 50, 1.5, 6)))[0]
            return (
                polygon & shapely.box(0, 0, image.width, image.height)
                if polygon.distance(click) < 1
                else None
            )
    return None


def _star(image: Pixels, centre: shapely.Point, reach: int) -> shapely.Polygon | None:
    """Walk outwards until it darkens. A median over neighbouring rays bridges breaks in the wall."""
    top, left = max(0, int(centre.y) - reach), max(0, int(centre.x) - reach)
    rows, columns = min(image.height - top, 2 * reach), min(image.width - left, 2 * reach)
    darkest = cv2.GaussianBlur(image.read(top, left, rows, columns).min(axis=2), (0, 0), 0.6)
    turn = np.exp(2j * np.pi * np.arange(RAYS) / RAYS)
    spots = complex(centre.x - left - 0.5, centre.y - top - 0.5) + np.outer(turn, np.arange(0, reach, 0.5))
    rays = cv2.remap(darkest, spots.real.astype(np.float32), spots.imag.astype(np.float32), cv2.INTER_LINEAR)
    lumen, wall = float(np.median(rays[:, :3])), float(np.percentile(darkest, 10))
    dark = rays < lumen - max(12, 0.3 * (lumen - wall))
    if lumen - wall < 12 or dark.any(axis=1).mean() < 0.9:
        return None
    radii = median_filter(np.where(dark.any(axis=1), dark.argmax(axis=1) / 2, reach), 11, mode="wrap")
    outline = complex(centre.x, centre.y) + turn * radii
    return shapely.Polygon(as_xy(outline)) if radii.mean() > 1.5 else None
