"""Ring width: the area between two boundaries over their mean length, where they face each other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.rings.curves import LineIndex, SmoothedLine
from xylem_core.rings.polylines import TOUCH, along, cross, travelled
from xylem_core.rings.strokes import ring_error
from xylem_core.rings.zones import Zone

PROBES = 300  # on each line


class Width(NamedTuple):
    """In mm."""

    mean: float
    least: float
    greatest: float
    facing: float  # mm² of the ring in which a perpendicular from one boundary meets the other


def ring_width(
    inner_line: shapely.Geometry, outer_line: shapely.Geometry, area: float, tolerance: float
) -> Width:
    """Measure the width of a ring.

    Parameters
    ----------
    inner_line, outer_line
        Its boundaries in mm, running with the pith on their left.
    area
        About how many mm² lie between them.
    tolerance
        How far the hand that drew them may have strayed, in mm.

    Returns
    -------
    Width
        The mean, least and greatest width in mm.

    Examples
    --------
    >>> inner, outer = (shapely.LineString([(0, y), (2, y)]) for y in (-1, -1.5))
    >>> round(ring_width(inner, outer, 1, 0.02).mean, 9)
    0.5
    """
    # Ripples much shorter than a ring is wide do not bring its boundaries closer.
    smoothing = area / max(inner_line.length, outer_line.length) / 10
    inner, outer = LineIndex(inner_line, tolerance, smoothing), LineIndex(outer_line, tolerance, smoothing)
    pairs = np.vstack(
        [_pairs(inner, outer, -1, tolerance), _pairs(outer, inner, 1, tolerance)[:, [2, 3, 0, 1, 4, 5]]]
    )
    facing = pairs[pairs[:, 5] > 0]
    totals = np.zeros(2)
    for i, j in np.unique(facing[:, [0, 2]], axis=0).astype(int):
        here = facing[(facing[:, 0] == i) & (facing[:, 2] == j)]
        for spans in _stretches(inner.curves[i], outer.curves[j], here[:, [1, 3]], here[:, 4].max()):
            totals += _between(inner.curves[i], outer.curves[j], *spans)
    faces = totals[1] > 0.02 * min(sum(c.steps[-1] for c in lines.curves) for lines in (inner, outer))
    if not faces:  # a steep ring in a narrow strip; the whole figure is right for parallel lines
        i, j = (int(np.argmax([curve.steps[-1] for curve in lines.curves])) for lines in (inner, outer))
        spans = np.array([[0, len(curve.steps) - 1] for curve in (inner.curves[i], outer.curves[j])])
        totals, facing = _between(inner.curves[i], outer.curves[j], *spans), pairs
    mean = max(float(totals[0] / totals[1]), 0)
    return Width(mean, min(facing[:, 4].min(), mean), max(facing[:, 4].max(), mean), float(totals[0] * faces))


def _pairs(source: LineIndex, target: LineIndex, side: int, tolerance: float) -> np.ndarray:
    """Rows of curve, index, target curve, target index, distance, and 1 where the two face each other."""
    rows = []
    for number, curve in enumerate(source.curves):
        last = len(curve.steps) - 1
        index = np.arange(0, last // 2 + 1, max(1, last // PROBES))
        index = np.unique([*index, *(last - index)])
        projection = target.nearest(curve.smooth[index])
        tangents = curve.smooth[np.minimum(index + 1, last)] - curve.smooth[np.maximum(index - 1, 0)]
        # Where the ring has wedged out, either line may be a hair on the wrong side of the other.
        right_side = -side * projection.side > -tolerance / 4
        faces = ~projection.beyond & ((tangents * projection.tangent).sum(axis=1) > 0) & right_side
        rows.append(
            np.column_stack(
                [
                    np.full(len(index), number),
                    index,
                    projection.curve,
                    projection.place,
                    projection.distance,
                    faces,
                ]
            )
        )
    return np.vstack(rows)


def _stretches(
    inner: SmoothedLine, outer: SmoothedLine, indices: np.ndarray, width: float
) -> Iterator[np.ndarray]:
    """For each stretch on which two curves face each other, the first and last index on each."""
    counts = np.array([len(curve.steps) - 1 for curve in (inner, outer)])
    if inner.closed and outer.closed:
        yield np.column_stack([(0, 0), counts])
        return
    lead, led = (1, 0) if inner.closed else (0, 1)
    other = (inner, outer)[led]
    indices = indices[np.argsort(indices[:, lead], kind="stable")]
    if other.closed:
        indices[:, led] = np.unwrap(indices[:, led], period=counts[led])
    leap = max(counts[led] / 2, 2 * width / other.steps[1])  # across the gap of a line that nearly closes
    for run in np.split(indices, np.flatnonzero(np.abs(np.diff(indices[:, led])) > leap) + 1):
        spans = np.column_stack([run.min(axis=0), run.max(axis=0)])
        for span, curve, count in zip(spans, (inner, outer), counts, strict=True):
            close = 2 * max(1, count // PROBES)
            if not curve.closed:  # the probes only come near an end that faces the other curve's end
                span[:] = 0 if span[0] < close else span[0], count if span[1] > count - close else span[1]
        yield spans


def _between(
    inner: SmoothedLine, outer: SmoothedLine, inner_span: np.ndarray, outer_span: np.ndarray
) -> np.ndarray:
    """The area between two stretches as drawn, and their mean length when smoothed."""
    origin = inner.drawn[0]
    (area_in, length_in, (a, b)), (area_out, length_out, (c, d)) = (
        _integrals(curve, span, origin) for curve, span in ((inner, inner_span), (outer, outer_span))
    )
    return np.array([area_out - area_in + (cross(d, b) + cross(a, c)) / 2, (length_in + length_out) / 2])


def _integrals(curve: SmoothedLine, span: np.ndarray, origin: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The area swept from the origin, the smoothed length, and the two ends of a stretch."""
    count, vertices = len(curve.steps) - 1, curve.vertices - origin
    turns, index = np.divmod(span, count) if curve.closed else (np.zeros(2), span)
    swept = np.append(0, np.cumsum(cross(vertices[:-1], vertices[1:]) / 2))
    lengths, steps = travelled(curve.smooth), index * curve.steps[1]
    area = np.interp(steps, travelled(vertices), swept) + turns * swept[-1]
    length = np.interp(index, np.arange(count + 1), lengths) + turns * lengths[-1]
    return area[1] - area[0], length[1] - length[0], along(vertices, steps)


def zone_width(zone: Zone, tolerance: float) -> Width:
    """The width of a complete zone in mm, less any gap. Across a gap its least and greatest are not known."""
    if not (zone.inner and zone.outer):
        return Width(zone.span or 0, np.nan, np.nan, zone.gross.area)
    inner, outer = zone.inner.in_wood, zone.outer.in_wood
    width = ring_width(inner, outer, zone.enclosed.area, tolerance)
    if width.greatest < tolerance / 3:
        raise ring_error(
            f"{zone.inner.name} and {zone.outer.name} lie on each other near {{place}}. Delete one of "
            "them. For a ring that is absent, set the field `missing` of the other to 1.",
            zone.gross,
        )
    shapely.prepare(inner)
    wedging = width.least < tolerance and inner.dwithin(outer, TOUCH)
    if zone.gap:
        # A gap that runs across both boundaries takes length as well as area.
        crossed = min((line & zone.gap.buffer(TOUCH)).length for line in (inner, outer))
        length = (inner.length + outer.length) / 2
        grown = (width.mean * length - zone.gap.area) / max(length - crossed, 1e-9)
        width = Width(float(np.clip(grown, 0, width.mean)), np.nan, np.nan, width.facing)
    return width._replace(least=0) if wedging else width
