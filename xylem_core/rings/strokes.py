"""Boundary features as strokes of the hand, and the joining of strokes that are one boundary."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from xylem_core.anatomy.grouping import components
from xylem_core.anatomy.polygons import parts
from xylem_core.errors import RingError
from xylem_core.rings.polylines import TOUCH, along, clipped, cross, portion, travelled, unit

MOST_MISSING = 1000


@dataclass(frozen=True)
class Stroke:
    """A boundary. It has several lines where a stretch that ran along its neighbour was taken out."""

    lines: tuple[shapely.LineString, ...]
    rows: tuple[int, ...]  # positions in the layer
    name: str
    year: int | None
    missing: int
    loop: shapely.Polygon | None = None  # what it encloses, if closed

    @cached_property
    def geometry(self) -> shapely.Geometry:
        """Its lines as one geometry."""
        return self.lines[0] if len(self.lines) == 1 else shapely.MultiLineString(self.lines)

    @property
    def points(self) -> np.ndarray:
        """Its vertices."""
        return shapely.get_coordinates(self.lines)

    def through(self, points: np.ndarray) -> Stroke:
        """The same boundary along other vertices."""
        return replace(self, lines=(shapely.linestrings(points),))

    def reversed(self) -> Stroke:
        """The same boundary, running the other way."""
        return replace(self, lines=tuple(shapely.reverse(self.lines)))


@dataclass(frozen=True)
class DrawingArea:
    """Where strokes are drawn."""

    domain: shapely.Polygon  # a boundary divides this
    wood: shapely.Geometry  # outside this, how a line runs does not matter
    blind: shapely.Geometry  # a line need not be drawn across this
    slack: float

    def length(self, stroke: Stroke) -> float:
        """How many mm of a stroke count."""
        return clipped(stroke.geometry, self.domain).length

    def reach(self, length: float) -> float:
        """How far a line of this length may stop short."""
        return min(max(0.12 * length, 5 * self.slack), 0.35 * length)

    def gap(self, start: np.ndarray, stop: np.ndarray) -> float:
        """The distance that a line should have been drawn across."""
        return (shapely.LineString([start, stop]) - self.blind).length


def ring_error(text: str, place: Any) -> RingError:
    """An error whose `{place}` is filled in from coordinates or a geometry."""
    if isinstance(place, shapely.Geometry):
        place = shapely.get_coordinates(place.representative_point())[0]
    x, y = map(float, place)
    return RingError(text[0].upper() + text[1:].replace("{place}", f"x = {x:.3f}, y = {y:.3f} mm"), (x, y))


def whole_number(value: Any, what: str) -> int | None:
    """A field's value as typed, or None if it is empty. `what` names it in an error."""
    if pd.isna(value) or not str(value).strip():
        return None
    number = pd.to_numeric(value, errors="coerce")
    if not abs(number) < 1e6 or number % 1:
        raise RingError(f"{what} is {value!s}. It must be a whole number, or empty.")
    return int(number)


def read_strokes(boundaries: GeoDataFrame) -> list[Stroke]:
    """One stroke for each line. A polygon stands for its outline."""
    strokes = []
    fields = pd.DataFrame(boundaries).reindex(columns=["year", "missing"]).astype(object)
    for row, (geometry, (fid, year, missing)) in enumerate(
        zip(boundaries.geometry, fields.itertuples(), strict=True)
    ):
        year = whole_number(year, f"The year of boundary {fid}")
        missing = whole_number(missing, f"The number of missing rings at boundary {fid}") or 0
        if not 0 <= missing <= MOST_MISSING:
            raise RingError(
                f"Boundary {fid} is marked with {missing} missing rings. Give 0 to {MOST_MISSING}."
            )
        name = f"boundary {fid}" + ("" if year is None else f" ({year})")
        lines = shapely.force_2d([*parts(geometry, 1), *shapely.get_rings(parts(geometry, 2))])
        if not np.isfinite(shapely.get_coordinates(lines)).all():
            raise RingError(f"Boundary {fid} has coordinates that are not numbers. Draw it again.")
        for line in lines[shapely.length(lines) > TOUCH]:
            points = shapely.get_coordinates(shapely.remove_repeated_points(line))
            strokes.append(Stroke((shapely.linestrings(points),), (row,), name, year, missing))
    return strokes


def heading(points: np.ndarray, slack: float) -> np.ndarray:
    """The direction in which a polyline leaves its first point behind."""
    length = travelled(points)[-1]
    return unit(points[0] - along(points, min(length / 4, max(5 * slack, 0.02 * length))))


def joined(strokes: list[Stroke], canvas: DrawingArea) -> list[Stroke]:
    """Close loops, and join strokes whose ends point at each other across a gap or an overlap."""
    # End 2i is the start of stroke i, and 2i + 1 its finish. Each polyline begins at its end.
    ends = [stroke.points[::way] for stroke in strokes for way in (1, -1)]
    trims, taken = np.zeros(len(ends)), np.zeros(len(ends), bool)
    links, bridges = [], []
    tree = shapely.STRtree([stroke.lines[0] for stroke in strokes])
    for first, second, trim, stray in _candidates(strokes, ends, canvas):
        pair = [first // 2, second // 2]
        if taken[[first, second]].any() or len({strokes[i].year for i in pair} - {None}) > 1:
            continue
        one, other = (portion(ends[end], trim, np.inf) for end in (first, second))
        gap, course = other[0] - one[0], unit(heading(one, canvas.slack) - heading(other, canvas.slack))
        if abs(cross(course, gap)) > max(stray, 0.4 * course @ gap):
            continue
        if not trim and np.hypot(*gap) > TOUCH:
            closing = pair[0] == pair[1]
            length = (
                strokes[pair[0]].geometry.length if closing else sum(canvas.length(strokes[i]) for i in pair)
            )
            if canvas.gap(one[0], other[0]) > canvas.reach(length):
                continue
        bridge = shapely.LineString(_bridge(one, other))
        if set(tree.query(bridge, "dwithin", TOUCH)) <= set(pair):
            taken[[first, second]], trims[[first, second]] = True, trim
            links.append(pair)
            bridges.append((pair[0], bridge))

    lines = [stroke.lines[0] for stroke in strokes]
    for i in set(np.flatnonzero(trims) // 2):
        lines[i] = shapely.LineString(_trimmed(ends[2 * i], ends[2 * i + 1], *trims[2 * i : 2 * i + 2]))
    group = components(len(strokes), *np.array(links, int).reshape(-1, 2).T)
    return [
        _merged(
            [strokes[i] for i in np.flatnonzero(group == label)],
            [line for i, line in [*enumerate(lines), *bridges] if group[i] == label and line.length],
        )
        for label in np.unique(group)
    ]


def _candidates(
    strokes: list[Stroke], ends: list[np.ndarray], canvas: DrawingArea
) -> Iterable[tuple[int, int, float, float]]:
    """Pairs of loose ends, likeliest first, with the overlap to trim off each and the sideways allowance."""
    tips = np.array([end[0] for end in ends])
    lengths = np.repeat([stroke.lines[0].length for stroke in strokes], 2)
    loose = np.repeat([not stroke.lines[0].is_closed for stroke in strokes], 2)
    inside = shapely.contains_xy(canvas.domain.buffer(-canvas.slack / 100), *tips.T)
    headings = np.array(
        [heading(end, canvas.slack) if free else (0, 0) for end, free in zip(ends, loose, strict=True)]
    )
    first, second = (np.flatnonzero(loose)[side] for side in np.triu_indices(loose.sum(), 1))

    own, gap = first // 2 == second // 2, tips[second] - tips[first]
    distance, course = np.hypot(*gap.T), unit(headings[first] - headings[second])
    ahead, aside = (course * gap).sum(axis=1), np.abs(cross(course, gap))
    stray = np.maximum(2.5 * canvas.slack, 0.03 * lengths[first] * own)
    trim = np.where(ahead < -TOUCH, 0.55 * distance, 0)
    shorter, longer = np.sort([lengths[first], lengths[second]], axis=0)
    possible = (
        ((inside[first] & inside[second]) | (own & (distance < 0.12 * longer)))
        & ((headings[first] * headings[second]).sum(axis=1) < 0.2)
        & (aside <= np.maximum(stray, 0.4 * np.abs(ahead)))
        & (trim < np.minimum(0.45 * shorter, np.where(own, 0.1, 0.3) * longer))
    )
    order = np.argsort((distance + 3 * aside) / (1 + own), kind="stable")
    order = order[possible[order]]
    return zip(first[order], second[order], trim[order], stray[order], strict=True)


def _trimmed(forward: np.ndarray, backward: np.ndarray, start: float, finish: float) -> np.ndarray:
    # Each end is cut exactly as it was for its bridge, so that the two share a vertex.
    points = portion(forward, start, travelled(forward)[-1] - finish)
    points[-1] = along(backward, finish)
    return points


def _bridge(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From the start of one polyline to the start of another, bending as they do."""
    chord = other[0] - one[0]
    gap = np.hypot(*chord)
    if gap < 1000 * TOUCH:
        return np.array([one[0], other[0]])
    near = np.vstack([along(line, np.linspace(0, gap / 2, 12)) for line in (one, other)]) - one[0]
    share, offset = near @ chord / gap**2, cross(chord, near) / gap**2
    arch = share * (1 - share)
    bulge = np.clip(arch @ offset / max(arch @ arch, 1e-12), -1, 1)
    share = np.linspace(0, 1, 13)[1:-1, None]
    middle = one[0] + share * chord + bulge * share * (1 - share) * chord[::-1] * (-1, 1)
    return np.vstack([one[0], middle, other[0]])


def _merged(strokes: list[Stroke], lines: list[shapely.LineString]) -> Stroke:
    name = " and ".join(dict.fromkeys(stroke.name for stroke in strokes))
    years = {stroke.year for stroke in strokes} - {None}
    merged = parts(shapely.line_merge(shapely.MultiLineString(lines)), 1) if len(lines) > 1 else lines
    if len(years) > 1 or len(merged) > 1:
        raise ring_error(f"{name} form one line near {{place}}, but disagree. Give them one year.", merged[0])
    rows = tuple(row for stroke in strokes for row in stroke.rows)
    return Stroke(tuple(merged), rows, name, next(iter(years), None), max(s.missing for s in strokes))


def without_curls(stroke: Stroke, canvas: DrawingArea) -> Stroke:
    """Cut out the small loops of an unsteady hand, and note what a closed stroke encloses."""
    size = max(4 * canvas.slack, 0.02 * stroke.geometry.length)
    for _ in range(10):  # curls interlock
        if stroke.geometry.is_simple:
            break
        stroke = stroke.through(_uncurled(stroke.points, size, stroke.name, canvas))
    closed = len(stroke.points) > 3 and stroke.geometry.is_closed
    return replace(stroke, loop=shapely.polygons(stroke.points) if closed else None)


def _uncurled(points: np.ndarray, size: float, name: str, canvas: DrawingArea) -> np.ndarray:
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
