"""Where the pith is, from how the boundaries bend and which side of them looks like latewood."""

import numpy as np
import shapely

from xylem_core.anatomy.polygons import point_inside
from xylem_core.detection.boundaries.paths import normals_of
from xylem_core.detection.boundaries.tracing import Boundary

LEAST_CONFIDENCE = 0.25
FARTHEST = 1.5  # image diagonals


def locate_pith(boundaries: list[Boundary], diagonal: float) -> tuple[shapely.Point, float] | None:
    """A point and the confidence in its side. None if in doubt: a guess could reverse the years."""
    if loops := [shapely.Polygon(boundary.line) for boundary in boundaries if boundary.line.is_closed]:
        return point_inside(min(loops, key=shapely.area)), 1
    if not boundaries:
        return None
    lines = [boundary.points for boundary in boundaries]
    normals, lengths = [normals_of(line) for line in lines], [len(line) for line in lines]
    looks = np.average([b.outwardness / b.confidence for b in boundaries], weights=lengths)
    turn = np.average([np.angle(normal[:-1] / normal[1:]).sum() for normal in normals], weights=lengths)
    vote = float(np.tanh(looks + 1.5 * turn))
    if abs(vote) < LEAST_CONFIDENCE:
        return None

    points, outward = np.concatenate(lines), np.sign(vote) * np.concatenate(normals)
    # The point nearest to all the normals, unless they are near parallel or meet on the wrong side.
    tangents = np.column_stack([-outward.imag, outward.real])
    centre = np.linalg.lstsq(tangents, (points / outward).imag)[0] @ (1, 1j)
    behind = ((points - centre) / outward).real
    if behind.min() <= 0 or behind.min() > FARTHEST * diagonal:
        centre = points.mean() - FARTHEST * diagonal * np.exp(1j * np.angle(outward.sum()))
    return shapely.Point(centre.real, centre.imag), abs(vote)
