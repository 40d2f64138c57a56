"""Scores from counts: the four pixel scores of semantic segmentation, and precision and recall."""

import numpy as np

from xylem_core.errors import InputError


def confusion_matrix(
    truth: np.ndarray, predicted: np.ndarray, classes: int, weight: np.ndarray | None = None
) -> np.ndarray:
    """Pixels of the row's true class that were given the column's class. `weight` may be a mask."""
    shapes = {np.shape(array) for array in (truth, predicted, weight) if array is not None}
    if len(shapes) > 1:
        raise InputError(f"The arrays have different shapes: {sorted(shapes)}. Give them all one shape.")
    if any(np.size(a) and not 0 <= np.min(a) <= np.max(a) < classes for a in (truth, predicted)):
        raise InputError(f"With {classes} classes, values must run from 0 to {classes - 1}.")
    pairs = np.ravel(truth).astype(np.intp) * classes + np.ravel(predicted)
    return np.bincount(pairs, None if weight is None else np.ravel(weight), classes**2).reshape(
        classes, classes
    )


def normalised(confusion: np.ndarray) -> np.ndarray:
    """Each row as shares of its true class."""
    with np.errstate(invalid="ignore"):
        return confusion / confusion.sum(axis=1, keepdims=True)


def pixel_scores(confusion: np.ndarray) -> dict[str, float]:
    """Pixel accuracy, its mean over classes, and mean and frequency-weighted intersection over union.

    A class that is absent is left out of the means.
    """
    right, true, predicted = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        iou = right / (true + predicted - right)
        return {
            "pa": float(right.sum() / true.sum()),
            "mpa": float(np.nanmean(right / true)),
            "miou": float(np.nanmean(iou)),
            "fwiou": float(np.nansum(true * iou) / true.sum()),
        }


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def detection_scores(right: float, invented: float, missed: float) -> dict[str, float]:
    return {
        "f1": ratio(2 * right, 2 * right + invented + missed),
        "precision": ratio(right, right + invented),
        "recall": ratio(right, right + missed),
    }
