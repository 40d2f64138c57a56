"""Assisted drawing: the boundary between a few clicks."""

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from xylem_core.detection.boundaries.paths import STEP, best_path
from xylem_core.detection.evidence import ring_evidence
from xylem_core.errors import InputError
from xylem_core.rings.polylines import as_xy
from xylem_core.schema.coordinates import to_pixels, to_section
from xylem_core.schema.section import SectionInfo

STIFFNESS = 0.15
SWAY = 0.3  # how far the path may leave the curve through the clicks, as a share of the longest stretch


def follow_boundary(info: SectionInfo, points_mm: np.ndarray) -> shapely.LineString:
    """The line along a ring boundary through two or more (x, y) points, all in mm."""
    clicks = shapely.get_coordinates(
        to_pixels(shapely.points(np.reshape(points_mm, (-1, 2))), info.pixel_size)
    )
    clicks = clicks[np.diff(clicks, axis=0, prepend=np.inf).any(axis=1)]
    if len(clicks) < 2:
        raise InputError("A boundary needs two different points. Click at least two on it.")
    stretches = np.hypot(*np.diff(clicks, axis=0).T)
    margin, size = SWAY * stretches.max() + 200, (info.width, info.height)
    (left, top), (right, bottom) = (
        np.clip([clicks.min(axis=0) - margin, clicks.max(axis=0) + margin], 0, size).astype(int).tolist()
    )
    if min(right - left, bottom - top) < 1:
        raise InputError("The points are off the image. Click on a ring boundary in it.")
    evidence = ring_evidence(info, (top, left, bottom - top, right - left))
    step = float(evidence.view.step)

    knots = np.append(0, np.cumsum(np.ceil(stretches / step / STEP))).astype(int)
    guide = CubicSpline(knots, (clicks - (left, top)) @ (1, 1j) / step)(np.arange(knots[-1] + 1))
    reach = int(np.clip(SWAY * stretches.max() / step, 8, 400))
    path = best_path(evidence.ridge, guide, knots.tolist(), reach, STIFFNESS)
    points = evidence.view.to_image(as_xy(path))
    points[[0, -1]] = clicks[[0, -1]]
    return to_section(shapely.LineString(points).simplify(0.3 * step), info.pixel_size)
