"""One series for each core, from images that may overlap."""

import numpy as np
import pandas

MOST_DISAGREEMENT = 0.25
_NO_DOUBT = {
    "wedging",
    "many_cut",
    "sheet_differs",
}  # these make no ring worse than its copy in another image


def in_series(rings: pandas.DataFrame, pixel_sizes: pandas.Series) -> pandas.Series:
    """Which rings stand for their core and year: of the complete ones, the best founded.

    That is the one with the fewest flags of doubt, and then with the most pixels in its net area. On a tie,
    the image listed first wins. Rings are not pooled, because where images overlap that would count vessels
    twice.
    """
    own = _candidates(rings)
    flags = own["flags"].fillna("").map(lambda text: set(text.split()))
    ranks = own.assign(
        absent=["missing" in raised for raised in flags],
        doubts=[len(raised - _NO_DOUBT) for raised in flags],
        fewer_pixels=-(own.area_mm2 / own.section.map(pixel_sizes) ** 2).round(12),
    )
    chosen = ranks.sort_values(["absent", "doubts", "fewer_pixels"], kind="stable").drop_duplicates(
        ["series", "year"]
    )
    return pandas.Series(rings.index.isin(chosen.index), rings.index)


def widths_differ(rings: pandas.DataFrame) -> pandas.Series:
    """Which rings are shown by images that disagree on their width, which is a sign of a dating slip."""
    widths = _candidates(rings).groupby(["series", "year"]).width_um
    clash = widths.transform("min") < (1 - MOST_DISAGREEMENT) * widths.transform("max")
    return clash.reindex(rings.index, fill_value=False)


def series_notes(rings: pandas.DataFrame) -> dict[str, list[str]]:
    """Signs of a dating slip: years that are lacking, and images that disagree on a ring's width."""
    notes: dict[str, list[str]] = {}
    for name, own in _candidates(rings).groupby("series", sort=False):
        clashes = sorted(set(own.year[widths_differ(own)]))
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
