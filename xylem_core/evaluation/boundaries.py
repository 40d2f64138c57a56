"""Ring boundaries scored as whole lines."""

import numpy as np
import shapely

from xylem_core.evaluation.pixels import detection_scores

WHOLE = 0.8


def boundary_scores(truth: np.ndarray, predicted: np.ndarray, tolerance: float) -> dict[str, float]:
    """Score ring boundaries as whole lines.

    Parameters
    ----------
    truth, predicted
        Arrays of lines.
    tolerance
        A line is found when one predicted line runs this near to 80% of it, and the reverse. In the lines'
        unit.

    Returns
    -------
    dict
        The counts `found`, `missed` and `invented`, and F1, precision and recall.
    """
    truth, predicted = np.asarray(truth, object), np.asarray(predicted, object)

    def followed(lines: np.ndarray, others: np.ndarray) -> np.ndarray:
        near = shapely.intersection(lines[:, None], shapely.buffer(others, tolerance))
        return shapely.length(near) >= WHOLE * shapely.length(lines)[:, None]

    same = followed(truth, predicted) & followed(predicted, truth).T
    found = int(min(same.any(axis=0).sum(), same.any(axis=1).sum()))
    counts = {"found": found, "missed": len(truth) - found, "invented": len(predicted) - found}
    return counts | detection_scores(found, counts["invented"], counts["missed"])
