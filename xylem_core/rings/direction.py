"""Which side of each boundary the pith is on."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from geopandas import GeoDataFrame

from xylem_core.anatomy.polygons import parts, point_inside, repaired
from xylem_core.errors import DirectionError, InputError
from xylem_core.rings.canvas import Canvas
from xylem_core.rings.curves import LineIndex
from xylem_core.rings.polylines import TOUCH, clipped, cross, samples, unit
from xylem_core.rings.strokes import Stroke, ring_error
from xylem_core.schema.coordinates import SLIDE_CRS, to_section
from xylem_core.schema.section import Section, SectionInfo

SIDES = {"top": (0, 1), "bottom": (0, -1), "left": (-1, 0), "right": (1, 0)}
FAR = 1e6  # mm; a pith this far off gives only a direction
LEAST_SQUARENESS = np.cos(np.radians(70))


@dataclass(frozen=True)
class Pith:
    """The point, in mm, that the rings grew away from."""

    point: np.ndarray
    far: bool  # only its direction is known


def pith_layer(pith: str | tuple[float, float] | shapely.Point, info: SectionInfo) -> GeoDataFrame:
    """The pith layer for a side of the image, a pixel as "COL,ROW" or (column, row), or a point in mm."""
    side = pith.strip().lower() if isinstance(pith, str) else None
    if side in SIDES:
        left, bottom, right, top = info.frame.bounds
        half = np.array([right - left, top - bottom]) / 2
        point = shapely.Point((left, bottom) + half + SIDES[side] * (half + half.min() / 10))
    else:
        side, point = None, pith if isinstance(pith, shapely.Point) else _pixel(pith, info)
    return GeoDataFrame({"side": [side]}, geometry=[point], crs=SLIDE_CRS)


def _pixel(pith: str | tuple[float, float], info: SectionInfo) -> shapely.Point:
    try:
        column, row = np.asarray_chkfinite(pith.split(",") if isinstance(pith, str) else pith, float)
    except (TypeError, ValueError):
        raise InputError(
            f"The pith is {pith!r}. Give top, bottom, left, right or a pixel as COL,ROW."
        ) from None
    return to_section(shapely.Point(column, row), info.pixel_size)


def read_pith(section: Section) -> Pith | None:
    """The section's pith, if it has one."""
    points = np.unique(shapely.get_coordinates(parts(section.pith.geometry.to_numpy(), 0)), axis=0)
    if len(points) > 1:
        raise ring_error(
            f"there are {len(points)} pith points, one at {{place}}. Delete all but one.", points[-1]
        )
    if not len(points):
        return None
    corners = shapely.get_coordinates(section.info.frame)
    for side in set(section.pith.get("side", [])) & set(SIDES):
        if ((points[0] - corners) @ SIDES[side]).min() > 0:  # unless it has been moved since
            return Pith(corners[:4].mean(axis=0) + FAR * np.array(SIDES[side]), far=True)
    return Pith(points[0], far=False)


def oriented(strokes: list[Stroke], pith: Pith, canvas: Canvas) -> list[Stroke]:
    """The strokes, each running with the pith on its left."""
    inside = [clipped(stroke.line, canvas.domain) for stroke in strokes]
    sweeps = np.array([_sweep(stroke, pith, canvas) for stroke in strokes])
    if pith.far and np.abs(sweeps).sum() * FAR < LEAST_SQUARENESS * sum(map(_span, inside)):
        raise DirectionError(
            "The boundaries run towards the side given for the pith, not across it. Give the side that the "
            "oldest ring is on, or the pith's position."
        )
    # A wedge follows the boundary it ends on: a point "on the pith's side" may lie across its line.
    touching, signs = shapely.STRtree(inside).query(inside, "intersects"), np.zeros(len(strokes))
    for first in range(len(strokes)):
        if signs[first]:
            continue
        signs[first], cluster = 1, [first]
        for one in cluster:
            for other in touching[1, touching[0] == one]:
                if not signs[other]:
                    signs[other] = signs[one] * _agreement(strokes[one], strokes[other], canvas)
                    cluster.append(other)
        signs[cluster] *= np.sign(signs[cluster] @ sweeps[cluster]) or 1
    return [stroke.through(stroke.points[:: int(sign)]) for stroke, sign in zip(strokes, signs, strict=True)]


def checked_pith(strokes: list[Stroke], pith: Pith | None, canvas: Canvas) -> Pith:
    """The given pith if the strokes agree with it, or else the one that their loops or dates tell."""
    loops = sorted((s for s in strokes if s.loop), key=lambda stroke: shapely.area(stroke.loop))
    if loops:
        innermost = repaired([loops[0].loop])[0]
        centre = point_inside(innermost)
        if pith is None or (pith.far and (len(loops) == len(strokes) or not canvas.domain.covers(innermost))):
            pith = Pith(shapely.get_coordinates(centre)[0], far=False)
        for stroke in loops:
            if not shapely.contains_xy(stroke.loop, *pith.point):
                raise ring_error(
                    f"{stroke.name} is closed, at {{place}}, but the pith is not inside it. Closed "
                    "boundaries go round the pith and each other: move the pith, or delete the stray loop.",
                    stroke.line,
                )
    if pith is not None:
        return pith
    dated = sorted((s for s in strokes if s.year is not None), key=lambda stroke: stroke.year or 0)
    if not dated or dated[0].year == dated[-1].year:
        raise DirectionError(
            "Nothing tells which side of the boundaries the pith is on. Give the pith's side (top, bottom, "
            "left or right) or its position, or date two boundaries."
        )
    oldest, youngest = dated[0], dated[-1]
    points = shapely.get_coordinates(samples(youngest.line & canvas.domain))
    left = np.median(LineIndex(oldest.line, canvas.tolerance).nearest(points).side) > 0
    chord = unit(sum(line[-1] - line[0] for line in _inside(oldest, canvas)) + np.zeros(2))
    return Pith(points[0] + FAR * chord[::-1] * ((1, -1) if left else (-1, 1)), far=True)


def _inside(stroke: Stroke, canvas: Canvas) -> list[np.ndarray]:
    return [shapely.get_coordinates(line) for line in parts(clipped(stroke.line, canvas.domain), 1)]


def _span(lines: shapely.Geometry) -> float:
    return 2 * shapely.minimum_bounding_radius(lines)


def _sweep(stroke: Stroke, pith: Pith, canvas: Canvas) -> float:
    """The angle through which the stroke turns anticlockwise round the pith."""
    lines = _inside(stroke, canvas) if not stroke.loop else [stroke.points]
    rays = [line - pith.point for line in lines]
    return sum(
        np.arctan2(cross(r[:-1], np.diff(r, axis=0)), (r[:-1] * r[1:]).sum(axis=1)).sum() for r in rays
    )


def _agreement(one: Stroke, other: Stroke, canvas: Canvas) -> int:
    """1 if two neighbours run the same way, and −1 if not."""
    shorter, longer = sorted((one, other), key=canvas.length)
    points = shapely.get_coordinates(samples(shorter.line & canvas.domain))
    own, beside = (
        LineIndex(stroke.line, canvas.tolerance).nearest(points).tangent for stroke in (shorter, longer)
    )
    cosine = (own * beside).sum(axis=1).mean()
    if abs(cosine) < LEAST_SQUARENESS:
        raise ring_error(
            f"{shorter.name} meets {longer.name} at {{place}}, but runs across the rings, not along them. "
            "Delete it, or draw it again.",
            one.line & other.line or shorter.line,
        )
    return 1 if cosine > 0 else -1


def check_opposed(strokes: list[Stroke], face_is_inside: bool, pith: Pith, canvas: Canvas) -> None:
    """Refuse an area with years that rise, or fall, towards two opposite sides.

    Only the middle of a core through the pith is like that, and there the boundaries bend round the pith.
    """
    lines = [(stroke, max(_inside(stroke, canvas), key=len)) for stroke in strokes if not stroke.loop]
    for (one, first), (other, second) in combinations(lines, 2):
        chords = unit(np.array([first[-1] - first[0], second[-1] - second[0]]))
        between = (second.mean(axis=0) - first.mean(axis=0)) * (1 if face_is_inside else -1)
        facing = chords[0] @ chords[1] < -0.5 and cross(chords[0], between) > 0 > cross(chords[1], between)
        if one.line.dwithin(other.line, TOUCH) or not facing:
            continue
        if not (face_is_inside and _bends(first, pith) and _bends(second, pith)):
            raise ring_error(
                f"seen from the pith, the years run in opposite directions at {one.name} and {other.name}, "
                "near {place}. Put the pith on the side of the oldest ring. In a core that runs through the "
                "pith, draw the innermost boundaries curved round it.",
                shapely.shortest_line(one.line, other.line).centroid,
            )


def _bends(points: np.ndarray, pith: Pith) -> bool:
    """Whether a line bulges at least a quarter as much as an arc round the pith through its ends."""
    start, stop = points[[0, -1]] - pith.point
    angle = np.arctan2(cross(start, stop), start @ stop) % (2 * np.pi)
    segment = np.hypot(*start) * np.hypot(*stop) * (angle - np.sin(angle)) / 2
    return bool(cross(points[:-1] - points[0], points[1:] - points[0]).sum() / 2 > segment / 4)


def check_side(lines: list[shapely.Geometry], canvas: Canvas) -> None:
    """Refuse a side given for the pith if the first boundaries are arcs that lie beyond it.

    `lines` run with that side on their left, in order from it. Those beyond the pith then bend away from it.
    """
    arcs = [_arc(max(parts(line, 1), key=shapely.length)) for line in lines if line.length]
    beyond = next((count for count, (_, _, turn) in enumerate(arcs) if turn > -0.05), len(arcs))
    if not beyond:
        return
    middle, centre, turn = arcs[beyond - 1]
    if beyond < len(arcs):  # the next arc must bend round the same point
        facing, its_centre, its_turn = arcs[beyond]
        apart = np.hypot(*(centre - middle)) + np.hypot(*(its_centre - facing))
        encircled = min(-turn, its_turn) > 0.2 and apart < 2.5 * np.hypot(*(facing - middle))
    else:
        encircled = -turn > (0.35 if beyond > 1 else 1) and canvas.domain.envelope.dwithin(
            shapely.Point(centre), canvas.stray
        )
    if encircled:
        raise DirectionError(
            f"The boundaries bend round a pith near x = {centre[0]:.3f}, y = {centre[1]:.3f} mm, so some lie "
            "beyond it as seen from the side given. Give the pith's position instead of a side.",
            (float(centre[0]), float(centre[1])),
        )


def _arc(line: shapely.LineString) -> tuple[np.ndarray, np.ndarray, float]:
    """The middle, the centre and the anticlockwise turn in radians of the arc that a line is nearest to."""
    points = shapely.get_coordinates(samples(line, 41))
    middle, (start, stop) = points[20], points[[0, -1]]
    bulge = cross(points[:-1] - start, points[1:] - start).sum() / 2  # the area between it and its chord
    chord = max(float(np.hypot(*(stop - start))), TOUCH)
    turn = 4 * np.arctan(3 * bulge / chord**2)
    return middle, middle + unit(stop - start)[::-1] * (-1, 1) * chord / (2 * np.sin(turn / 2) or TOUCH), turn
