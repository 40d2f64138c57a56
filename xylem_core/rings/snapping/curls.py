"""Cutting out the small loops of an unsteady hand."""

import numpy as np
import shapely

from xylem_core.rings.canvas import Canvas
from xylem_core.rings.strokes import Stroke, ring_error


def without_curls(stroke: Stroke, canvas: Canvas) -> Stroke:
    """The stroke made simple. One that crosses itself in earnest is refused."""
    size = max(4 * canvas.tolerance, 0.02 * stroke.line.length)
    for _ in range(10):  # curls interlock
        if stroke.line.is_simple:
            break
        stroke = stroke.through(_uncurled(stroke.points, size, stroke.name, canvas))
    return stroke


def _uncurled(points: np.ndarray, size: float, name: str, canvas: Canvas) -> np.ndarray:
    segments = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1))
    first, second = shapely.STRtree(segments).query(segments, "intersects")
    apart = second > first + 1
    if np.array_equal(points[0], points[-1]):
        apart &= second - first < len(segments) - 1
    kept, start, outline = [], 0, None
    for i, negated in sorted(zip(first[apart], -second[apart], strict=True)):
        j = -negated
        if i < start:
            continue
        knot = shapely.get_coordinates(shapely.shortest_line(segments[i], segments[j]))[:1]
        if np.ptp(points[i + 1 : j + 1], axis=0).max() <= size:
            kept.append(points[start : i + 1])
            start = j + 1
        elif (
            outline is None
            and np.hypot(*(np.vstack([points[: i + 1], points[j + 1 :]]) - knot).T).max() <= 3 * size
        ):
            outline = np.vstack([knot, points[i + 1 : j + 1], knot])  # a loop whose ends cross
        elif outline is None and shapely.contains_xy(canvas.wood, *knot[0]):
            raise ring_error(f"{name} crosses itself at {{place}}. Draw it again there.", knot[0])
    return np.vstack([*kept, points[start:]]) if outline is None else outline
