"""Scores that are undefined, not zero, where nothing was counted."""


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def detection_scores(right: float, invented: float, missed: float) -> dict[str, float]:
    return {
        "f1": ratio(2 * right, 2 * right + invented + missed),
        "precision": ratio(right, right + invented),
        "recall": ratio(right, right + missed),
    }
