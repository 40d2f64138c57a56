"""Scores against scikit-learn and against cases worked by hand."""

import numpy as np
import pytest
import shapely
from sklearn import metrics

from xylem_core.errors import InputError
from xylem_core.evaluation import (
    boundary_scores,
    compare_vessels,
    confusion_matrix,
    disc_region,
    filament_scores,
    normalised,
    pixel_scores,
)


@pytest.mark.parametrize("seed", range(5))
def test_pixel_scores_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth = random.choice(3, 900, p=[0.6, 0.3, 0.1])
    given = np.where(random.random(900) < 0.7, truth, random.integers(3, size=900))
    confusion = confusion_matrix(truth.reshape(30, 30), given.reshape(30, 30), 3)
    assert normalised(confusion) == pytest.approx(metrics.confusion_matrix(truth, given, normalize="true"))
    assert pixel_scores(confusion) == pytest.approx(
        {
            "pa": metrics.accuracy_score(truth, given),
            "mpa": metrics.balanced_accuracy_score(truth, given),
            "miou": metrics.jaccard_score(truth, given, average="macro"),
            "fwiou": metrics.jaccard_score(truth, given, average="weighted"),
        }
    )


@pytest.mark.parametrize("shape", [(40, 50), (9, 12, 14)])
def test_filament_scores_equal_scikit_learns(shape):
    truth, given, region = np.random.default_rng(0).random((3, *shape)) < 0.4
    t, g = truth[region], given[region]
    assert filament_scores(truth, given, region) == pytest.approx(
        {
            "f1": metrics.f1_score(t, g),
            "precision": metrics.precision_score(t, g),
            "recall": metrics.recall_score(t, g),
            "specificity": metrics.recall_score(t, g, pos_label=False),
            "mcc": metrics.matthews_corrcoef(t, g),
        }
    )


@pytest.mark.parametrize(("rule", "false", "true_negative"), [("ignore", 1, 3), ("weight", 2.5, 4.5)])
def test_tolerance_rules_by_hand(rule, false, true_negative):
    truth, given = np.array([[0, 0, 0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1, 0]])[:, None, :]
    scores = filament_scores(truth, given, tolerance=2, rule=rule)
    assert scores["precision"] == pytest.approx(1 / (1 + false))
    assert scores["specificity"] == pytest.approx(true_negative / (true_negative + false))


def test_a_disc_is_cut_to_the_valid_area():
    valid = np.ones((9, 9))
    valid[:, 5:] = 0
    assert disc_region(valid, (4, 4), 2).sum() == 9  # of the 13 pixels within 2 of the centre
    assert disc_region(np.ones((5, 5, 5)), (2, 2, 2), 1).sum() == 7


def test_unlike_arrays_are_refused():
    with pytest.raises(InputError, match="shapes"):
        filament_scores(np.ones((3, 3)), np.ones((3, 4)))
    with pytest.raises(InputError, match="0 to 2"):
        confusion_matrix(np.array([255]), np.array([1]), 3)


def test_vessel_errors_by_hand():
    box = shapely.box
    truth = [
        box(0, 0, 10, 10),
        box(20, 0, 30, 10),
        box(31, 0, 41, 10),
        box(50, 0, 71, 10),
        box(80, 0, 90, 10),
    ]
    given = [box(1, 0, 11, 10), box(20, 0, 41, 10), box(50, 0, 60, 10), box(61, 0, 71, 10), box(0, 50, 3, 53)]
    scores = compare_vessels(truth, given).scores()
    assert [scores[key] for key in ("precision", "recall", "merges", "splits")] == [0.2, 0.2, 1, 1]
    assert scores["area_bias"] == pytest.approx(519 / 610 - 1)
    assert compare_vessels(truth, given, least_width=6).scores()["precision"] == 0.25
    assert compare_vessels(truth, given, box(0, 0, 15, 15)).scores()["f1"] == 1


def test_biases_follow_the_powers_of_the_diameter():
    truth, given = (shapely.buffer(shapely.points([0, 50], 0), np.array([5, 9]) * k) for k in (1, 1.1))
    scores = (compare_vessels(truth[:1], given[:1]) + compare_vessels(truth[1:], given[1:])).scores()
    assert [scores[f"{name}_bias"] for name in ("dh", "area", "ks")] == pytest.approx([0.1, 0.21, 0.4641])


def test_boundaries_count_only_when_whole():
    def line(x, length=100):
        return shapely.LineString([(x, 0), (x, length)])

    scores = boundary_scores([line(0), line(50), line(100)], [line(2), line(50, 40), line(75)], 3)
    assert (scores["found"], scores["missed"], scores["invented"]) == (1, 2, 2)
    assert boundary_scores([line(0)], [], 3)["missed"] == 1
