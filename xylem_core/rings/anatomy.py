"""The statistics of any set of vessels on a known area."""

from collections.abc import Mapping

import numpy as np

__all__ = ["USED", "anatomy", "weighted_quantiles"]

USED = ("area_um2", "dh_um", "kh", "kh_roxas", "group", "weight")


def anatomy(vessels: Mapping[str, np.ndarray], area_mm2: float) -> dict[str, float]:
    """From the columns `USED`, in which a cut vessel has weight 0. What cannot be known is left out.

    With all weights 1 these are ROXAS's plain sums and ratios.
    """
    count, whole = len(vessels["weight"]), vessels["weight"] > 0
    weight, area, dh, kh, kh_roxas = (
        vessels[n][whole] for n in ("weight", "area_um2", "dh_um", "kh", "kh_roxas")
    )
    dh, kh, kh_roxas = np.nan_to_num([dh, kh, kh_roxas])  # a speck has no ellipse, and conducts nothing
    found: dict[str, float] = {"vessel_count": count, "cut_count": count - len(weight)}
    if area_mm2 > 0 and (len(weight) or not count):
        found |= {
            "density_mm2": weight.sum() / area_mm2,
            "lumen_fraction": weight @ area / 1e6 / area_mm2,
            "kh": weight @ kh,
            "ks": weight @ kh / (area_mm2 * 1e-6),
            "kh_roxas": weight @ kh_roxas,
            "ks_roxas": weight @ kh_roxas / (area_mm2 * 1e-6),
        }
    if len(weight):
        median, p95 = weighted_quantiles(area, weight, [0.5, 0.95])
        diameter = np.average(2 * np.sqrt(area / np.pi), weights=weight)
        found |= {
            "mean_area_um2": np.average(area, weights=weight),
            "median_area_um2": median,
            "p95_area_um2": p95,
            "min_area_um2": area.min(),
            "max_area_um2": area.max(),
            "mean_diameter_um": diameter,
            "dh_um": weight @ dh**5 / (weight @ dh**4),
            "dh_mean_um": (weight @ dh**4 / (weight @ (dh > 0))) ** 0.25,
            "vulnerability_index": diameter / found.get("density_mm2", np.nan),
        }
    if count:
        sizes = np.unique(vessels["group"], return_counts=True)[1]
        found |= {"grouping_index": count / len(sizes), "solitary_fraction": (sizes == 1).sum() / count}
        found |= {"mean_group_size": sizes[sizes > 1].mean()} if sizes.max() > 1 else {}
    return found


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, quantiles: list[float]) -> np.ndarray:
    """With equal weights, the same as `numpy.quantile` and R's default."""
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(middles[0] + np.array(quantiles) * (middles[-1] - middles[0]), middles, values[order])
