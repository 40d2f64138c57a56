"""Checking the dating of measured widths against reference series."""

import numpy as np
import pandas as pd

from xylem_core.errors import InputError

LEAST_OVERLAP = 5  # changes from one year to the next


def compare(widths: pd.Series, reference: pd.DataFrame, lags: int = 10) -> pd.DataFrame:
    """How well widths agree with a reference when their years are shifted.

    Relative changes from year to year are compared, so that age trends and units do not matter.

    Parameters
    ----------
    widths
        By year.
    reference
        By year, with a column for each series. Their changes are averaged.
    lags
        The greatest shift in years.

    Returns
    -------
    DataFrame
        For each `lag` added to the years of `widths`, the `years` compared, the `correlation` and the
        `gleichlaeufigkeit`.
    """
    own, master = _changes(widths.to_frame()), _changes(reference)
    rows = []
    for lag in range(-lags, lags + 1):
        pairs = pd.concat([own.set_axis(own.index + lag), master], axis=1, join="inner").to_numpy()
        if len(pairs) >= LEAST_OVERLAP:
            correlation = np.corrcoef(pairs.T)[0, 1] if np.ptp(pairs, axis=0).all() else np.nan
            same_way = 1 - np.abs(np.diff(np.sign(pairs))).mean() / 2
            rows.append((lag, len(pairs) + 1, correlation, same_way))
    if not rows:
        raise InputError(
            f"The rings and the reference ({reference.index.min()}-{reference.index.max()}) share fewer than "
            f"{LEAST_OVERLAP + 1} years, even when shifted by {lags}. Check the last year and the reference."
        )
    return pd.DataFrame(rows, columns=["lag", "years", "correlation", "gleichlaeufigkeit"])


def _changes(widths: pd.DataFrame) -> pd.Series:
    widths = widths.set_axis(widths.index.astype(int)).astype(float).round(6)
    widths = widths.reindex(range(widths.index.min(), widths.index.max() + 1))
    return (2 * widths.diff() / (widths + widths.shift())).mean(axis=1).dropna()


def verdict(comparison: pd.DataFrame) -> tuple[bool, str]:
    """Whether the dating as it stands fits best, and that in words. Lags are ranked by Student's t."""
    r = comparison["correlation"].fillna(0).clip(-0.999999, 0.999999)
    best = comparison.loc[(r * np.sqrt((comparison["years"] - 3) / (1 - r**2))).idxmax()]
    fit = (
        f"r = {best['correlation']:.2f}, Gleichläufigkeit {best['gleichlaeufigkeit']:.0%}, "
        f"{best['years']:.0f} years"
    )
    caution = " With under 30 years, a good fit may be chance." * bool(best["years"] < 30)
    if not best["correlation"] > 0:
        return False, "The widths do not fit the reference at any lag. Check the dating and the reference."
    if best["lag"]:
        return (
            False,
            f"The widths fit the reference best with {best['lag']:+.0f} added to the years ({fit}).{caution}",
        )
    return True, f"The widths fit the reference best as they are dated ({fit}).{caution}"
