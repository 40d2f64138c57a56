"""Years from the dates on boundaries. A boundary carries the year of the ring that it closes."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from xylem_core.rings.strokes import Stroke, ring_error


def missing_rings(strokes: list[Stroke], ranks: np.ndarray) -> np.ndarray:
    """For each boundary, the number of rings that are absent just outside it."""
    missing = np.zeros(ranks.max() + 1, int)
    np.maximum.at(missing, ranks, [stroke.missing for stroke in strokes])
    return missing


def outermost_year(strokes: list[Stroke], ranks: np.ndarray) -> int | None:
    """The year of the outermost boundary, on which all dates must agree. None if there are none."""
    missing = missing_rings(strokes, ranks)
    counts = np.cumsum(missing + 1) - missing - 1
    dated = sorted(
        ((counts[rank], s.year, s) for rank, s in zip(ranks, strokes, strict=True) if s.year is not None),
        key=lambda entry: entry[:2],
    )
    for (count, year, one), (next_count, next_year, other) in pairwise(dated):
        apart = next_count - count
        if next_year - year == apart:
            continue
        if not apart:
            advice = "They close the same ring, so give them one year."
        elif next_year < year:
            advice = "Years must rise away from the pith: correct a date or the pith."
        elif next_year - year > apart:
            advice = "Correct a date, draw the boundary that is lacking, or mark a ring as missing."
        else:
            advice = "Correct a date, or delete a boundary."
        raise ring_error(
            f"the dates of {one.name} and {other.name} contradict each other: counting from the first makes "
            f"the second, near {{place}}, {year + apart}. {advice}",
            other.line,
        )
    return int(counts[-1] + dated[0][1] - dated[0][0]) if dated else None


def year_fields(boundaries: GeoDataFrame) -> np.ndarray:
    """A row of year and last year for each boundary, with NaN for none."""
    return (
        boundaries.reindex(columns=["year", "last_year"])
        .apply(pd.to_numeric, errors="coerce")
        .to_numpy(float, na_value=np.nan)
    )


def derived_years(boundaries: GeoDataFrame) -> np.ndarray:
    """Which boundaries have a year that was written as the last year, and not by the user."""
    return np.equal(*year_fields(boundaries).T)


def with_years(boundaries: GeoDataFrame, rows: Any, **values: int | None) -> GeoDataFrame:
    """The boundaries with `year` or `last_year` set in these rows."""
    chosen = np.zeros(len(boundaries), bool)
    chosen[rows] = True
    columns = boundaries.reindex(columns=list(values))
    changed = {
        name: columns[name].astype(object).mask(chosen, value).convert_dtypes()
        for name, value in values.items()
    }
    return boundaries.assign(**changed) if chosen.any() else boundaries
