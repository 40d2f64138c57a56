"""Correcting vessels with the mouse, on discs of known size."""

import math

import pytest
from qgis.core import QgsExpressionContext, QgsPointXY, QgsRenderContext, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, Qt

from qgis_plugin.section.edits import values_of
from qgis_plugin.tools.vessels import at

DISC_MM2 = math.pi * 0.04**2
IN_MASK = 81  # 80 discs, less one missing, and one more for the halves and for the false one

OWN_FIELDS = {"Note ä": "string(0)", "code": "string(3)", "tyloses": "integer", "seen": "date"}
DAY = QDate(2020, 5, 17)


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


def add_own_fields(user, name, fields=OWN_FIELDS):
    """The fields come from a layer in memory, since QgsField's constructor differs between versions."""
    uri = "None?" + "&".join(f"field={field}:{kind}" for field, kind in fields.items())
    user.bench.edits.start(name)
    for field in QgsVectorLayer(uri, "", "memory").fields().toList():
        assert user.bench.edits.layers[name].addAttribute(field)


def feature_at(user, name, x, y):
    (feature,) = (f for f in user.features(name) if f.geometry().contains(QgsPointXY(x, y)))
    return feature


def write_at(user, name, x, y, values):
    """As in QGIS's attribute table."""
    with user.bench.edits.command("Type", name):
        user.bench.edits.set(name, feature_at(user, name, x, y).id(), **values)


def values_at(user, name, x, y, fields=OWN_FIELDS):
    """The values that are not empty: those of these fields, or with None all."""
    values = values_of(feature_at(user, name, x, y))
    return {field: value for field, value in values.items() if fields is None or field in fields}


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


def test_both_halves_of_a_split_keep_the_users_values_and_no_computed_ones(correcting):
    user = correcting
    add_own_fields(user, "vessels")
    own = {"Note ä": "pair", "tyloses": 0, "seen": DAY}
    write_at(user, "vessels", 1.1, -0.5, own)
    write_at(user, "vessels", 1.1, -0.7, {"Note ä": "below"})
    user.press("Save", "Split")
    assert {"area_um2", "vessel_id", "weight"} <= values_at(user, "vessels", 1.1, -0.5, None).keys()
    user.drag((1.135, -0.42), (1.135, -0.58), (1.1, -0.62), (1.1, -0.78))
    for x in (1.1, 1.17):
        assert values_at(user, "vessels", x, -0.5, None) == {**own, "origin": "user", "excluded": False}
    user.press("Save")
    assert count(user) == IN_MASK + 2
    assert [values_at(user, "vessels", x, -0.5) for x in (1.1, 1.17)] == [own] * 2
    assert [values_at(user, "vessels", x, -0.7) for x in (1.08, 1.12)] == [{"Note ä": "below"}] * 2


def test_a_merge_and_a_redraw_keep_every_value_that_fits(correcting):
    user = correcting
    add_own_fields(user, "vessels")
    write_at(user, "vessels", 0.68, -0.5, {"Note ä": "torn", "code": "ab", "tyloses": 2})
    write_at(user, "vessels", 0.72, -0.5, {"Note ä": "gum", "code": "", "tyloses": 2, "seen": DAY})
    write_at(user, "vessels", 0.9, -0.5, {"Note ä": "gum", "code": "cd", "tyloses": 1})
    write_at(user, "vessels", 1.1, -0.5, {"Note ä": "pair", "code": "ef", "tyloses": 3})
    user.press("Merge")
    user.drag((0.675, -0.5), (0.725, -0.5))
    merged = values_at(user, "vessels", 0.7, -0.5)
    assert merged.pop("Note ä") in ("torn; gum", "gum; torn")  # the halves are of one size
    assert merged == {"code": "ab", "tyloses": 2, "seen": DAY}
    assert "differed" not in user.message

    user.press("Outline")
    user.drag((0.62, -0.42), (1.24, -0.42), (1.24, -0.58), (0.62, -0.58))
    assert "“tyloses” differed" in user.message
    assert "“code” differed" in user.message  # three characters cannot hold them all
    assert "Note" not in user.message
    user.press("Save")
    drawn = values_at(user, "vessels", 0.8, -0.5)
    assert drawn.pop("Note ä") in ("pair; torn; gum", "pair; gum; torn")
    assert drawn == {"code": "ef", "tyloses": 3, "seen": DAY}


def test_a_tick_in_excluded_carries_over(correcting):
    user, tick = correcting, {"excluded": True, "excluded_by": "user"}

    write_at(user, "vessels", 0.9, -0.5, tick)
    user.press("Split")
    user.drag((0.9, -0.42), (0.9, -0.58))
    assert [values_at(user, "vessels", x, -0.5, tick) for x in (0.88, 0.92)] == [tick] * 2
    user.press("Outline")
    user.drag((0.82, -0.42), (1.24, -0.42), (1.24, -0.58), (0.82, -0.58))  # the largest piece has no tick
    assert values_at(user, "vessels", 1, -0.5, tick) == tick
    assert "marked as excluded" in user.message


def test_each_part_of_the_wood_outline_keeps_its_values(correcting):
    user = correcting
    user.press("Rings", "Redraw")
    user.drag((0.2, -0.2), (1.8, -0.2), (1.8, -0.8), (0.2, -0.8))
    add_own_fields(user, "wood")
    own = {"Note ä": "stem", "tyloses": 1}
    write_at(user, "wood", 1, -0.5, own)
    user.press("Trim")
    user.drag((1.2, -0.1), (1.4, -0.1), (1.4, -0.9), (1.2, -0.9))
    assert [values_at(user, "wood", x, -0.5) for x in (1, 1.6)] == [own] * 2

    branch = {"Note ä": "branch", "tyloses": 5}
    write_at(user, "wood", 1.6, -0.5, branch)
    user.press("Extend")
    user.drag((0.4, -0.7), (0.6, -0.7), (0.6, -1), (0.4, -1))
    assert [values_at(user, "wood", x, -0.5) for x in (1, 1.6)] == [own, branch]

    user.press("Redraw")
    user.drag((0.2, -1.2), (1.8, -1.2), (1.8, -1.5), (0.2, -1.5))
    assert "“tyloses” differed" in user.message
    user.press("Save")
    assert values_at(user, "wood", 1, -1.3) == {"Note ä": "stem; branch", "tyloses": 1}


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
