"""A colour class for every vessel, the unsaved ones included."""

from itertools import cycle, pairwise
from typing import Any

import numpy as np
from pandas import DataFrame

from xylem_core.schema.vocabulary import COLOURS

_RAMP = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"]  # viridis
_DISTINCT = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#f0e442", "#7b3fbf"]  # Okabe and Ito's
_HEX = {name: "#" + bytes(rgb).hex() for name, rgb in COLOURS.items()}
_FIRST_CODE = 0x100  # past the characters that an expression would have to escape

Classes = tuple[np.ndarray, list[tuple[str, str]]]  # each vessel's class, and each class's label and colour


def colour_classes(vessels: DataFrame, by: str) -> dict[str, Any]:
    """`codes` has one character for each feature id from `first_fid` on."""
    numbers, legend = _SCHEMES[by](vessels)
    numbers = np.where(vessels["excluded"].to_numpy(bool), len(legend), numbers)
    legend.append(("excluded, or outside the wood", _HEX["excluded"]))
    fids = vessels.index.to_numpy(np.int64)
    first = int(fids.min(initial=0))
    codes = np.full(fids.max(initial=0) - first + 1, ord(" "), "<u2")
    codes[fids - first] = _FIRST_CODE + numbers
    return {
        "codes": codes.tobytes().decode("utf-16-le"),
        "first_fid": first,
        "opacity": 70 if by == "outline" else 210,
        "classes": [(chr(_FIRST_CODE + n), *legend[n]) for n in np.unique(numbers).tolist()],
    }


def _by_origin(vessels: DataFrame) -> Classes:
    corrected = (vessels["origin"] == "user").to_numpy(int)
    return corrected, [("found", _HEX["vessels"]), ("corrected or drawn", _HEX["corrected"])]


def _by_size(vessels: DataFrame) -> Classes:
    diameters = vessels["diameter_um"].to_numpy(float)
    least, most = np.maximum(np.nanpercentile(diameters, [1, 99]), 1) if len(diameters) else (1, 2)
    limits = np.unique(np.round(np.geomspace(least, most, len(_RAMP) + 1)[1:-1]))
    return _graded(diameters, limits.tolist(), "{:.0f}", " µm across")


def _by_confidence(vessels: DataFrame) -> Classes:
    confidence = vessels["confidence"].to_numpy(float)
    numbers, legend = _graded(confidence, [0.6, 0.7, 0.8, 0.9, 0.95], "{:.0%}", "")
    return np.where(np.isnan(confidence), len(legend), numbers), [*legend, ("not from the model", "#ff7ad9")]


def _by_group(vessels: DataFrame) -> Classes:
    labels = ["solitary", "in a pair", "in a group of 3", "in a group of 4", "in a group of 5 or more"]
    sizes = vessels["group_size"].fillna(1).to_numpy(int).clip(1, len(labels))
    return sizes - 1, list(zip(labels, _DISTINCT, strict=False))


def _by_year(vessels: DataFrame) -> Classes:
    dated = vessels["year"].notna().any()
    numbers, years = vessels["year" if dated else "ring"].factorize(sort=True)
    legend = [(f"{'' if dated else 'ring '}{year}", colour) for year, colour in zip(years, cycle(_DISTINCT))]
    return np.where(numbers < 0, len(legend), numbers), [*legend, ("in no ring", "#ffffff")]


def _graded(values: np.ndarray, limits: list[float], style: str, unit: str) -> Classes:
    names = [style.format(limit) for limit in limits]
    labels = [f"under {names[0]}", *(f"{a} to {b}" for a, b in pairwise(names)), f"over {names[-1]}"]
    return np.digitize(values, limits), [(text + unit, c) for text, c in zip(labels, _RAMP, strict=False)]


_SCHEMES = {
    "outline": _by_origin,
    "size": _by_size,
    "year": _by_year,
    "group": _by_group,
    "confidence": _by_confidence,
}
