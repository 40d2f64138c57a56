"""One series for each core, from images that may overlap."""

import numpy as np
import pandas

MOST_DISAGREEMENT = 0.25


def in_series(rings: pandas.DataFrame) -> pandas.Series:
    """Which rings stand for their core and year: of the complete ones, that with the largest net area.

    Rings are not pooled, because where images overlap that would count the same vessels twice.
    On a tie, the image listed first wins.
    """
    chosen = _candidates(rings).sort_values("area_mm2", ascending=False, kind="stable")
    return pandas.Series(rings.index.isin(chosen.drop_duplicates(["series", "year"]).index), rings.index)


def series_notes(rings: pandas.DataFrame) -> dict[str, list[str]]:
    """Signs of a dating slip: years that are lacking, and images that disagree on a ring's width."""
    notes: dict[str, list[str]] = {}
    for name, own in _candidates(rings).groupby("series", sort=False):
        widths = own.groupby("year").width_um.agg(["min", "max"])
        clashes = widths.index[widths["min"] < (1 - MOST_DISAGREEMENT) * widths["max"]]
        lacking = sorted(set(range(own.year.min(), own.year.max())) - set(own.year))
        notes[name] = []
        if len(clashes):
            notes[name].append(
                f"The images' ring widths differ by over {MOST_DISAGREEMENT:.0%} in {_spans(clashes)}: "
                "check the dating."
            )
        if lacking:
            notes[name].append(f"No image has a complete ring for {_spans(lacking)}.")
    return notes


def unbroken_widths(series: pandas.DataFrame) -> dict[str, pandas.Series]:
    """Widths by year. The Tucson format has no gaps, so a series with one is cut into numbered pieces."""
    pieces = {}
    for name, own in series.groupby("series", sort=False):
        widths = pandas.Series(own.width_um.to_numpy(), own.year.to_numpy(int)).sort_index()
        runs = widths.groupby(widths.index - np.arange(len(widths)))
        for number, (_, run) in enumerate(runs, 1):
            pieces[name if len(runs) == 1 else f"{name} part {number}"] = run
    return pieces


def _candidates(rings: pandas.DataFrame) -> pandas.DataFrame:
    return rings[rings.complete.astype(bool) & rings.year.notna() & rings.width_um.notna()]


def _spans(years: pandas.Index | list[int]) -> str:
    values = pandas.Series(years, dtype=int)
    runs = values.groupby(values - values.index).agg(["min", "max"]).itertuples(index=False)
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in runs)
