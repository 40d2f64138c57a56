"""The statistics of any set of cells on a known area."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from xylem_core.schema.columns import Columns, Summary

# These take the values and weights of the cells that are seen.
_SIZES: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "mean": lambda values, weights: np.average(values, weights=weights),
    "median": lambda values, weights: weighted_quantiles(values, weights, [0.5])[0],
    "95th percentile": lambda values, weights: weighted_quantiles(values, weights, [0.95])[0],
    "mean diameter": lambda areas, weights: np.average(2 * np.sqrt(areas / np.pi), weights=weights),
    "conductance-weighted mean": lambda values, weights: weights @ values**5 / (weights @ values**4),
    "fourth-power mean": lambda values, weights: (weights @ values**4 / (weights @ (values > 0))) ** 0.25,
}
# These also take the area in mm², and are 0 where there are no cells.
_TOTALS: dict[str, Callable[[np.ndarray, np.ndarray, float], Any]] = {
    "density": lambda _, weights, area: weights.sum() / area,
    "sum": lambda values, weights, _: weights @ values,
    "sum per m²": lambda values, weights, area: weights @ values / (area * 1e-6),
}
# These take the size of each group.
_GROUPS: dict[str, Callable[[np.ndarray], Any]] = {
    "cells per group": np.mean,
    "solitary share": lambda sizes: (sizes == 1).sum() / sizes.sum(),
    "cells per multiple": lambda sizes: sizes[sizes > 1].mean() if sizes.max() > 1 else np.nan,
}


def summarise(statistics: Columns, cells: Mapping[str, np.ndarray], area_mm2: float) -> dict[str, float]:
    """Sum up cells. With all weights 1, these are ROXAS's plain sums and ratios.

    Parameters
    ----------
    statistics
        The figures wanted, as a cell type declares them.
    cells
        An array for `weight`, `cut`, `excluded` and each column that the statistics read. `lumen_um2` lists
        the pieces of lumen in the area, which may belong to cells centred elsewhere.
    area_mm2
        The net area that the cells lie in.

    Returns
    -------
    dict
        Each figure in its column's unit, or NaN where it cannot be known.

    Examples
    --------
    >>> from xylem_core.schema.vessels import VESSEL
    >>> cells = {"weight": np.ones(3), "completed_area_um2": np.array([100, 200, 600])}
    >>> summarise({name: VESSEL.statistics[name] for name in ("density_mm2", "mean_area_um2")}, cells, 2)
    {'density_mm2': 1.5, 'mean_area_um2': 300.0}
    """
    return {name: float(_figure(c.summary, cells, area_mm2)) for name, c in statistics.items() if c.summary}


def _figure(summary: Summary, cells: Mapping[str, np.ndarray], area: float) -> Any:
    rule, seen = summary.rule, cells["weight"] > 0
    if rule == "cover":
        return cells[summary.of].sum() / 1e6 / area if area > 0 else np.nan
    # A speck has no ellipse, and conducts nothing.
    values, weights = np.nan_to_num(cells[summary.of][seen]), cells["weight"][seen]
    if rule in _SIZES:
        return _SIZES[rule](values, weights) if values.any() else np.nan
    if rule in _TOTALS:
        return _TOTALS[rule](values, weights, area) if area > 0 else np.nan
    if rule == "mean diameter over density":
        mean, density = (_figure(Summary(part), cells, area) for part in ("mean diameter", "density"))
        return mean / (density or np.nan)
    counted = ~cells["excluded"]
    if rule in _GROUPS:
        return (
            _GROUPS[rule](np.unique(cells[summary.of][counted], return_counts=True)[1])
            if counted.any()
            else np.nan
        )
    if rule in ("least", "greatest"):
        whole = cells[summary.of][counted & ~cells["cut"]]
        return (whole.min() if rule == "least" else whole.max()) if len(whole) else np.nan
    return {"count": counted.sum(), "cut count": (counted & cells["cut"]).sum()}[rule]


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, quantiles: list[float]) -> np.ndarray:
    """Quantiles of weighted values. With equal weights they are NumPy's, and R's default.

    Parameters
    ----------
    values, weights
        Arrays of one length.
    quantiles
        From 0 to 1.

    Returns
    -------
    ndarray
        In the unit of the values.

    Examples
    --------
    >>> weighted_quantiles(np.array([1, 2, 4]), np.ones(3), [0.75]).tolist()
    [3.0]
    """
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(middles[0] + np.array(quantiles) * (middles[-1] - middles[0]), middles, values[order])
