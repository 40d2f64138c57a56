"""Tucson `.rwl` files: dated series as whole numbers, ten to a line."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from xylem_core.atomic import atomic_path
from xylem_core.errors import InputError

_log = logging.getLogger(__name__)

LARGEST = 99_999  # a sixth digit would join two columns
PER_MM = {-9999: 1000, 999: 100}  # the end marker tells the unit
_FIXED = re.compile(r"(.{7}(?=-\d{4})|.{8})(-\d{4}|[ \d-]{3}\d)((?: *-?\d++)++)(?:\s*|\s{2,}[^\s\d-].*)")
_HEADER = re.compile(r"#|.{1,8}\s[123](\s+\D|\s*$)")


def write_rwl(series: Mapping[str, pd.Series], path: str | Path, scale: float = 1) -> dict[str, str]:
    """Write series in Tucson format.

    Parameters
    ----------
    series
        Values by year, for each name. Only an absent ring is 0.
    path
        The .rwl file.
    scale
        Each value is multiplied by this and rounded. With 1, widths in µm are in the file's unit of 0.001 mm.

    Returns
    -------
    dict
        The id, of at most eight characters, that each name got.
    """
    if not 0 < scale < np.inf:
        raise InputError(f"The scale is {scale}. Give a positive number.")
    numbers = {name: _whole_numbers(name, values, scale) for name, values in series.items()}
    if not numbers:
        raise InputError("There is no series to write. Date at least one section.")
    ids = _short_ids(numbers, 7 if min(min(values) for values in numbers.values()) < 0 else 8)
    lines = []
    for name, values in numbers.items():
        for _, group in groupby((values | {max(values) + 1: -9999}).items(), lambda item: item[0] // 10):
            years, row = zip(*group, strict=True)
            lines.append(f"{ids[name]}{years[0]:>{12 - len(ids[name])}}{''.join(f'{v:6}' for v in row)}")
    with atomic_path(path) as temporary:
        temporary.write_text("\n".join([*lines, ""]), "ascii", newline="\r\n")
    if renamed := [f"{name} as {short}" for name, short in ids.items() if name != short]:
        _log.info("Ids have at most 8 characters, so %s has %s.", path, ", ".join(renamed))
    return ids


def _whole_numbers(name: str, values: pd.Series, scale: float) -> dict[int, int]:
    if values.empty or values.index.hasnans or values.index.has_duplicates:
        raise InputError(f"{name} has no dated, complete rings. Draw its boundaries and give its last year.")
    years = range(int(values.index.min()), int(values.index.max()) + 1)
    if years[0] < -9999 or years[-1] > 9998:
        raise InputError(f"{name} spans {years[0]} to {years[-1]}. A .rwl holds the years -9999 to 9998.")
    exact = values.set_axis(values.index.astype(int)).reindex(years).astype(float)
    rounded = (exact * scale).round()
    fitting = 10 ** np.floor(np.log10(LARGEST / exact.max())) if exact.max() > 0 else 1
    for wrong, cause in (
        (exact.isna(), "has no value for {}, and 0 would mean an absent ring. Export it as CSV"),
        (exact < 0, "is negative in {}. Export it as CSV"),
        (rounded > LARGEST, f"overflows five digits in {{}}. Give a smaller scale, such as {fitting:g}"),
        ((rounded == 0) & (exact > 0), f"rounds to 0, an absent ring, in {{}}. Try the scale {fitting:g}"),
    ):
        if wrong.any():
            raise InputError(f"{name} {cause.format(wrong.idxmax())}.")
    return dict(zip(years, rounded.astype(int).tolist(), strict=True))


def _short_ids(names: Iterable[str], length: int) -> dict[str, str]:
    """A name that fits stays as it is. A longer one keeps its start and its end, where names differ."""
    ids: dict[str, str] = {}
    for name in sorted(names, key=lambda name: not re.fullmatch(rf"\w{{1,{length}}}", name, re.ASCII)):
        plain = re.sub(r"\W", "", unicodedata.normalize("NFKD", name), flags=re.ASCII) or "S"
        if len(plain) > length:
            plain = plain.replace("_", "") or "S"
            plain = plain if len(plain) <= length else plain[: length - 4] + plain[-4:]
        numbered = (f"{plain[: length - len(suffix)]}{suffix}" for suffix in (f"_{n}" for n in count(2)))
        taken = {short.upper() for short in ids.values()}
        ids[name] = (
            plain if plain.upper() not in taken else next(n for n in numbered if n.upper() not in taken)
        )
    return ids


class _Line(NamedTuple):
    number: int
    name: str
    year: int
    values: list[int]


def read_rwl(path: str | Path) -> pd.DataFrame:
    """Read ring widths in Tucson format.

    Parameters
    ----------
    path
        A .rwl file.

    Returns
    -------
    DataFrame
        Widths in mm, with a row for each year and a column for each series.
    """
    flaws: list[str] = []
    series: dict[str, dict[int, float]] = {}
    for run in _runs(_lines(Path(path), flaws)):
        first, last = run[0], run[-1]
        if (widths := _widths(run)) is None:
            flaws.append(
                f"line {last.number}: the series {last.name} breaks off without 999 or -9999, so its "
                "unit is not known. Add that marker, or correct the year of the next line."
            )
            continue
        names = chain([first.name], (f"{first.name} ({number})" for number in count(2)))
        name = next(n for n in names if all(series.get(n, {}).get(y, w) == w for y, w in widths.items()))
        if name != first.name:
            _log.warning(
                "%s, line %d: another series is named %s, so this is %s.",
                path,
                first.number,
                first.name,
                name,
            )
        series.setdefault(name, {}).update(widths)
    years = [year for known in series.values() for year in known]
    if not years:
        nothing = f"{path} holds no series in Tucson format (id, year, up to ten whole numbers a line)."
        raise InputError(f"{path}, {flaws[0]}" if flaws else nothing)
    for flaw in flaws:
        _log.warning("%s, %s That part is left out.", path, flaw)
    return pd.DataFrame(series, index=pd.RangeIndex(min(years), max(years) + 1, name="year"), dtype=float)


def _widths(run: list[_Line]) -> dict[int, float] | None:
    """In mm by year. None if no marker at the end tells the unit."""
    values = [value for line in run for value in line.values]
    while len(values) > 1 and values[-1] in (0, 9990):  # padding after the marker
        values.pop()
    values = values[: values.index(-9999) + 1] if -9999 in values else values
    if values[-1] == 999 and any(line.values[-1] == 999 for line in run[:-1]):
        values = [-1 if value == 999 else value for value in values[:-1]] + [999]  # a marker, then a gap
    if values[-1] not in PER_MM:
        return None
    years = enumerate(values[:-1], run[0].year)
    return {
        year: value / PER_MM[values[-1]] for year, value in years if value >= 0
    }  # a negative one is a gap


def _lines(path: Path, flaws: list[str]) -> Iterator[_Line]:
    begun = False
    for number, text in enumerate(path.read_text("utf-8-sig", errors="replace").split("\n"), 1):
        text = text.rstrip(" \t;,\x1a")
        words = re.split(r"[\s;,]+", text.replace('"', "").strip())
        if re.search(r"[\s;]\d+,\d+([\s;]|$)", text) and all(word.isdigit() for word in words[1:-1]):
            raise InputError(
                f"{path}, line {number} has decimal commas. A .rwl holds whole numbers: export one."
            )
        words = _cells(text) or words
        numeric = [bool(re.fullmatch(r" *-?\d{1,6}", word)) for word in words[1:]]
        if not text or text.startswith("#"):
            continue
        if 2 <= len(numeric) <= 12 and all(numeric) and abs(int(words[1])) <= 9999:
            begun = True
            yield _Line(number, words[0], int(words[1]), [int(word) for word in words[2:]])
        elif not _HEADER.match(text) and (begun or sum(numeric) > max(2, len(numeric) / 2)):
            flaws.append(
                f"line {number}: {text[:30]!r} is not Tucson format (id, year, up to ten whole "
                "numbers). Correct the line, or save the file as .rwl from your tree-ring program."
            )


def _cells(text: str) -> list[str] | None:
    """The cells of a line in fixed columns, where an id may touch its year, and a value the next."""
    if not (fixed := _FIXED.fullmatch(text)) or re.search(r"[\t;,]", fixed[1]):
        return None
    if not re.fullmatch(r" *-?\d+", fixed[2]) or not (
        "  " in fixed[3] or re.fullmatch(r"(.{5}\d)+", fixed[3])
    ):
        return None  # single spaces part its cells
    # Spaces part the values wherever there are any, so a number out of its column is read whole.
    values = [
        value
        for word in re.findall(r"-?\d+", fixed[3])
        for value in [word[max(0, end - 6) : end] for end in range(len(word) % 6 or 6, len(word) + 1, 6)]
    ]
    return [fixed[1].strip(), fixed[2], *values]


def _runs(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    """Lines that continue each other. A 999 at a line's end is a width if the next line goes on from it."""
    run: list[_Line] = []
    for line in lines:
        if run and (
            (line.name, line.year) != (run[-1].name, run[-1].year + len(run[-1].values))
            or -9999 in run[-1].values
        ):
            yield run
            run = []
        run.append(line)
    if run:
        yield run
