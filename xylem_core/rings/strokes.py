"""Boundary features as the strokes that a hand drew."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from xylem_core.anatomy.polygons import parts
from xylem_core.errors import RingError
from xylem_core.rings.polylines import TOUCH

MOST_MISSING = 1000


@dataclass(frozen=True)
class Stroke:
    """One line of a boundary, in mm, with what snapping has done to it."""

    line: shapely.LineString
    rows: tuple[int, ...]  # its features' positions in the layer
    name: str
    year: int | None
    missing: int
    carried: tuple[shapely.LineString, ...] = ()  # the stretches that nobody drew
    retraced: bool = False  # a second tracing was merged into it

    @property
    def points(self) -> np.ndarray:
        """Its vertices."""
        return shapely.get_coordinates(self.line)

    @property
    def loop(self) -> shapely.Polygon | None:
        """What it encloses, if it is closed."""
        return shapely.polygons(self.points) if self.line.is_closed and len(self.points) > 3 else None

    def through(self, points: np.ndarray) -> "Stroke":
        """The same boundary along other vertices."""
        return replace(self, line=shapely.linestrings(points))


def as_one(strokes: list[Stroke], line: shapely.LineString) -> Stroke:
    """Strokes that are one boundary, which runs along `line`."""
    name = " and ".join(dict.fromkeys(stroke.name for stroke in strokes))
    years = {stroke.year for stroke in strokes} - {None}
    if len(years) > 1:
        raise ring_error(f"{name} form one line near {{place}}, but disagree. Give them one year.", line)
    rows = tuple(dict.fromkeys(row for stroke in strokes for row in stroke.rows))
    carried = tuple(stretch for stroke in strokes for stretch in stroke.carried)
    missing, retraced = max(s.missing for s in strokes), any(s.retraced for s in strokes)
    return Stroke(line, rows, name, next(iter(years), None), missing, carried, retraced)


def lines_of(strokes: list[Stroke]) -> np.ndarray:
    """Their lines as an array."""
    return np.array([stroke.line for stroke in strokes], object)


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
            strokes.append(Stroke(shapely.linestrings(points), (row,), name, year, missing))
    return strokes
