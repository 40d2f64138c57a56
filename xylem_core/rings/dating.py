"""Years from the dates on boundaries. A boundary carries the year of the ring that it closes."""

from itertools import pairwise

import numpy as np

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
            other.geometry,
        )
    return int(counts[-1] + dated[0][1] - dated[0][0]) if dated else None
