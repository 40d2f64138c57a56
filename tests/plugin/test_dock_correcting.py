"""Correcting vessels with the mouse, on discs of known size."""

import math

import pytest
from qgis.core import QgsExpressionContext, QgsPointXY, QgsRenderContext
from qgis.PyQt.QtCore import Qt

from qgis_plugin.tools.vessels import at

DISC_MM2 = math.pi * 0.04**2
IN_MASK = 81  # 80 discs, less one missing, and one more for the halves and for the false one


def areas_at(user, x, y):
    return [vessel.geometry().area() for vessel in at(user.bench.edits, QgsPointXY(x, y))]


def count(user):
    (whole,) = user.rings
    return whole["vessel_count"]


def legend_at(user, x, y):
    """The legend entry that QGIS draws the vessel there with."""
    layer, context = user.bench.section.layers["vessels"], QgsRenderContext()
    (vessel,) = at(user.bench.edits, QgsPointXY(x, y))
    expressions = QgsExpressionContext()
    expressions.setFeature(vessel)
    context.setExpressionContext(expressions)
    renderer = layer.renderer().clone()
    renderer.startRender(context, layer.fields())
    (key,) = renderer.legendKeysForFeature(vessel, context)
    renderer.stopRender(context)
    return next(item.label() for item in renderer.legendSymbolItems() if item.ruleKey() == key)


@pytest.fixture
def correcting(user, grid):
    user.open(grid)
    user.press("Correct")
    assert count(user) == IN_MASK
    return user


def test_one_click_adds_a_missed_vessel(correcting):
    user = correcting
    user.press("Add")
    user.click((0.31, -0.49))
    assert areas_at(user, 0.3, -0.5) == [pytest.approx(DISC_MM2, rel=0.03)]
    assert legend_at(user, 0.3, -0.5) == "corrected or drawn"
    assert legend_at(user, 0.5, -0.5) == "found"
    user.click((0.3, -0.5))
    assert "already" in user.message
    user.click((0.2, -0.2))
    assert "No wall" in user.message
    assert count(user) == IN_MASK + 1


def test_delete_split_merge_and_draw_then_undo_them_all(correcting):
    user = correcting
    user.key(Qt.Key.Key_D)
    user.click((1.6, -0.5))
    assert count(user) == IN_MASK - 1
    user.drag((0.02, -1.0), (0.4, -1.0), (0.4, -1.4), (0.02, -1.4))
    assert count(user) == IN_MASK - 5

    user.key(Qt.Key.Key_C)
    user.drag((1.135, -0.42), (1.135, -0.5), (1.135, -0.58))
    assert areas_at(user, 1.1, -0.5) + areas_at(user, 1.17, -0.5) == pytest.approx([DISC_MM2] * 2, rel=0.06)

    user.key(Qt.Key.Key_M)
    user.drag((0.675, -0.5), (0.725, -0.5))
    assert areas_at(user, 0.7, -0.5) == [pytest.approx(DISC_MM2, rel=0.03)]

    user.key(Qt.Key.Key_V)
    user.click((0.85, -0.85), (0.95, -0.85), (0.95, -0.95), (0.85, -0.95), finish=True)
    assert areas_at(user, 0.9, -0.9) == [pytest.approx(0.01, rel=0.05)]
    assert count(user) == IN_MASK - 5

    for _ in range(5):
        user.press("Undo")
    assert count(user) == IN_MASK
    assert not user.bench.edits.modified


def test_a_stroke_that_splits_nothing_says_why(correcting):
    user = correcting
    user.press("Split")
    user.drag((0.5, -0.5), (0.5, -0.58))
    assert "must start and end outside" in user.message
    assert not user.bench.edits.modified


def test_the_review_list_zooms_to_the_worst_and_removes_it(correcting):
    user = correcting
    review = user.dock.pages[3].review
    review.order.setCurrentText("Largest")
    user.press("Next")
    view = user.canvas.extent()
    assert (view.center().x(), view.center().y()) == pytest.approx((1.135, -0.5), abs=0.005)
    assert view.height() < 1.2
    user.press("Remove")
    assert not areas_at(user, 1.1, -0.5)
    assert review.list.count() == count(user) == IN_MASK - 1

    review.order.setCurrentText("Oddest shape")
    user.press("Next")
    assert user.canvas.extent().center().x() == pytest.approx(0.7, abs=0.03)


def test_vessels_are_coloured_by_unsaved_rings(correcting):
    user = correcting
    user.press("Rings", "Pith")
    user.click((1, -1.55))
    user.press("Draw")
    for y in (-0.4, -0.8):
        user.drag((0, y), (2, y))
    user.type_into(user.dock.pages[2].last_year, "2020")
    user.press("Set year", "Results")
    colour_by = user.dock.pages[4].colour_by
    expected = {"Year": "2020", "Group size": "solitary", "Confidence": "not from the model"}
    for scheme, label in expected.items():
        colour_by.setCurrentText(scheme)
        user.settle()
        assert legend_at(user, 0.1, -0.5) == label
    colour_by.setCurrentText("Size")
    user.settle()
    assert legend_at(user, 0.68, -0.5).startswith("under")
    assert legend_at(user, 1.1, -0.5).startswith("over")
    colour_by.setCurrentIndex(0)
