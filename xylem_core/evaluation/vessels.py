"""Vessels scored one by one, and by the figures that an anatomist takes from them."""

from dataclasses import dataclass

import numpy as np
import shapely

from xylem_core.anatomy.hydraulics import hydraulic_columns
from xylem_core.anatomy.shape import shape_columns
from xylem_core.evaluation.pixels import detection_scores, ratio

LEAST_IOU = 0.5


@dataclass
class Comparison:
    """Arrays of polygons. `true` and `right` are in matching order."""

    true: np.ndarray
    right: np.ndarray
    missed: np.ndarray
    invented: np.ndarray
    merges: int  # predicted vessels that cover most of two or more true ones
    splits: int  # true vessels that hold most of two or more predicted ones

    def scores(self) -> dict[str, float]:
        """Biases are shares of the true figure, over all vessels: 0.02 is 2% too high."""
        truth, predicted = (
            _totals(np.append(*pair)) for pair in ((self.true, self.missed), (self.right, self.invented))
        )
        return {
            "vessels": len(self.true) + len(self.missed),
            **detection_scores(len(self.right), len(self.invented), len(self.missed)),
            "errors": len(self.invented) + len(self.missed),
            "merges": self.merges,
            "splits": self.splits,
            **{f"{name}_bias": ratio(predicted[name], truth[name]) - 1 for name in truth},
        }

    def __add__(self, other: "Comparison") -> "Comparison":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Comparison(*(a + b if isinstance(a, int) else np.append(a, b) for a, b in pairs))  # type: ignore[arg-type]


def compare_vessels(
    truth: np.ndarray, predicted: np.ndarray, region: shapely.Geometry | None = None, least_width: float = 0
) -> Comparison:
    """Pair true and predicted vessels at an intersection over union of 0.5.

    Parameters
    ----------
    truth, predicted
        Arrays of polygons.
    region
        Only vessels centred in it count. A pair goes by its true vessel.
    least_width
        Only vessels with a minor axis of this length count. In the polygons' unit.

    Returns
    -------
    Comparison
        The pairs, and the vessels that were missed or invented.
    """
    truth, predicted = np.asarray(truth, object), np.asarray(predicted, object)
    true_counts, predicted_counts = (
        _counted(polygons, region, least_width) for polygons in (truth, predicted)
    )
    t, p = shapely.STRtree(predicted).query(truth, "intersects")
    shared = shapely.area(shapely.intersection(truth[t], predicted[p]))
    true_area, predicted_area = shapely.area(truth[t]), shapely.area(predicted[p])
    pairs = np.flatnonzero(shared >= LEAST_IOU * (true_area + predicted_area - shared))
    for side in (t, p):  # drawn vessels may overlap, and then compete for one partner
        pairs = pairs[np.unique(side[pairs], return_index=True)[1]]
    merges = np.bincount(p[(shared > true_area / 2) & true_counts[t]]) > 1
    splits = np.bincount(t[(shared > predicted_area / 2) & true_counts[t]]) > 1
    counted = pairs[true_counts[t[pairs]]]
    true_counts[t[pairs]] = predicted_counts[p[pairs]] = False
    return Comparison(
        truth[t[counted]],
        predicted[p[counted]],
        truth[true_counts],
        predicted[predicted_counts],
        int(merges.sum()),
        int(splits.sum()),
    )


def _counted(polygons: np.ndarray, region: shapely.Geometry | None, least_width: float) -> np.ndarray:
    shape = shape_columns(polygons)
    wide = shape["minor_axis_um"] / 1000 >= least_width
    return wide if region is None else wide & shapely.intersects_xy(region, shape["x_mm"], shape["y_mm"])


def _totals(polygons: np.ndarray) -> dict[str, float]:
    shape = shape_columns(polygons)
    return {
        "area": shape["area_um2"].sum(),
        "dh": ratio((shape["diameter_um"] ** 4).sum(), len(polygons)) ** 0.25,
        "ks": hydraulic_columns(shape["area_um2"], shape["aspect"])["kh"].sum(),
    }
