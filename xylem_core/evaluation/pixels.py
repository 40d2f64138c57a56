"""Scores from counts: the four pixel scores of semantic segmentation, and precision and recall."""

import numpy as np

from xylem_core.errors import InputError


def confusion_matrix(
    truth: np.ndarray, predicted: np.ndarray, classes: int, weight: np.ndarray | None = None
) -> np.ndarray:
    """Count pixels by their true and their predicted class.

    Parameters
    ----------
    truth, predicted
        Class numbers from 0, in arrays of one shape.
    classes
        How many there are.
    weight
        Of each pixel. It may be a mask.

    Returns
    -------
    ndarray
        A row for each true class, and a column for each predicted one.

    Examples
    --------
    >>> confusion_matrix([0, 0, 1], [0, 1, 1], 2).tolist()
    [[1, 1], [0, 1]]
    """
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
    """A confusion matrix in shares.

    Parameters
    ----------
    confusion
        As from `confusion_matrix`.

    Returns
    -------
    ndarray
        Each row sums to 1, or is NaN for a class that is absent.
    """
    with np.errstate(invalid="ignore"):
        return confusion / confusion.sum(axis=1, keepdims=True)


def pixel_scores(confusion: np.ndarray) -> dict[str, float]:
    """The four pixel scores. A class that is absent is left out of the means.

    Parameters
    ----------
    confusion
        As from `confusion_matrix`.

    Returns
    -------
    dict
        Pixel accuracy `pa`, its mean over classes `mpa`, and mean and frequency-weighted intersection over
        union, `miou` and `fwiou`.

    Examples
    --------
    >>> pixel_scores(np.array([[1, 1], [0, 2]]))["pa"]
    0.75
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
    """The quotient, or NaN where nothing was counted."""
    return float(part / whole) if whole else float("nan")


def detection_scores(right: float, invented: float, missed: float) -> dict[str, float]:
    """F1, precision and recall from counts."""
    return {
        "f1": ratio(2 * right, 2 * right + invented + missed),
        "precision": ratio(right, right + invented),
        "recall": ratio(right, right + missed),
    }
