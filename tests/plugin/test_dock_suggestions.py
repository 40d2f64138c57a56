"""Suggestions, assisted drawing and fine-tuning. What they find is the core's to test."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from qgis.core import QgsGeometry

SAMPLES = Path(__file__).parents[2] / "data_samples"


@pytest.fixture
def truth(sample):
    """The sample with its true vessels, five boundaries and pith."""
    return shutil.copy(SAMPLES / "diffuse_porous_truth.gpkg", sample.parent)


def test_suggestions_count_only_once_accepted(user, grid):
    user.open(grid)
    edits = user.bench.edits
    with edits.command("As if suggested", "suggested_boundaries", "suggested_exclusions", "suggested_pith"):
        for y, confidence in ((-0.4, 0.7), (-0.8, 0.9), (-1.2, 0.8)):
            line = QgsGeometry.fromWkt(f"LineString (0 {y}, 2 {y})")
            edits.add("suggested_boundaries", line, confidence=confidence)
        edits.add("suggested_pith", QgsGeometry.fromWkt("Point (1 3)"), confidence=0.5)
        square = QgsGeometry.fromWkt("Polygon ((0 0, 0.4 0, 0.4 -0.2, 0 -0.2, 0 0))")
        edits.add("suggested_exclusions", square, confidence=0.6, reason="fold")
    user.press("Rings")
    assert [ring["vessel_count"] for ring in user.rings] == [81]
    question = user.dock.pages[2].suggestions.question
    assert "90%; 5 to decide" in question.text()

    user.press("Accept", "Reject")
    assert [line.geometry().boundingBox().yMaximum() for line in user.features("boundaries")] == [-0.8]
    user.press("Accept all")
    assert [ring["vessel_count"] for ring in user.rings] == [18, 21, 40]
    assert [area["reason"] for area in user.features("exclusions")] == ["fold"]
    assert not question.isVisible()

    user.press("Undo")
    assert "70%; 3 to decide" in question.text()
    user.press("Reject all")
    assert [len(user.features(name)) for name in ("boundaries", "pith", "exclusions")] == [1, 0, 0]


def test_a_missing_boundary_is_suggested_or_followed_from_three_clicks(user, truth):
    user.open(truth)
    middle = sorted(user.features("boundaries"), key=lambda line: line.geometry().centroid().asPoint().x())[2]
    line = middle.geometry()
    start, centre, end = (tuple(line.interpolate(f * line.length()).asPoint()) for f in (0.02, 0.5, 0.98))
    user.press("Rings", "Erase")
    user.click(centre)
    drawn = [boundary.geometry().asWkt() for boundary in user.features("boundaries")]
    assert len(drawn) == 4

    user.press("Suggest boundaries and damage")
    assert user.features("suggested_boundaries"), user.message
    assert min(line.hausdorffDistance(f.geometry()) for f in user.features("suggested_boundaries")) < 0.1
    user.press("Reject all")
    assert [boundary.geometry().asWkt() for boundary in user.features("boundaries")] == drawn

    user.press("Follow")
    user.click(start, centre, end, finish=True)
    (followed,) = (f.geometry() for f in user.features("boundaries") if f.geometry().asWkt() not in drawn)
    assert followed.constGet().nCoordinates() > 3
    assert line.hausdorffDistance(followed) < 0.06
    assert len(user.rings) == 6


def test_fine_tuning_compares_the_models(user, truth, xylem):
    user.open(truth)
    user.press("Correct")
    user.bench.edits.start("reviewed")
    user.bench.edits.clear("reviewed")
    user.press("Fine-tune")
    assert "mark that area as reviewed" in user.message
    user.press("Mark reviewed")
    user.drag((0.1, -0.5), (1.4, -0.5), (1.4, -1.5), (0.1, -1.5))
    page = user.dock.pages[3]
    page.minutes.setValue(0.1)
    user.press("Fine-tune")
    assert re.match(r"On \d+ vessels that were held out: \d+ errors before and", page.scores.text()), (
        user.message
    )
    assert Path(truth).with_name("diffuse_porous_truth_model1.onnx").exists()


def test_what_was_accepted_unseen_is_flagged_until_it_is_looked_at(user, truth, xylem):
    with closing(sqlite3.connect(truth)) as db, db:
        db.execute("DELETE FROM boundaries")
    xylem("suggest", truth, "--accept")
    user.open(truth)
    user.press("Rings")
    assert all("unseen" in ring["flags"] for ring in user.rings)
    assert "Accepted unseen" in user.dock.pages[2].suggestions.question.text()
    assert user.bench.section.live.snapped.featureCount() == len(user.features("boundaries")) == 5
    user.press("Accept all")
    assert not any("unseen" in ring["flags"] for ring in user.rings)
    assert len(user.features("boundaries")) == 5


def test_the_last_year_follows_the_pith_and_a_tick_counts_at_once(user, grid):
    user.open(grid)
    user.press("Rings", "Draw")
    for y in (-0.4, -0.8, -1.4):
        user.drag((0, y), (1, y), (2, y))
    user.press("Pith")
    user.click((1, -0.05))
    user.type_into(user.dock.pages[2].last_year, "2020")
    user.click((1, -1.95))
    user.press("Save")
    widths = {ring["label"]: ring["width_um"] for ring in user.rings if ring["complete"]}
    assert widths == pytest.approx({"2019": 600, "2020": 400}, abs=10)
    with user.bench.edits.command("Tick", "vessels"):
        user.bench.edits.set("vessels", user.features("vessels")[0].id(), excluded=True)
    user.settle()
    assert sum(ring["vessel_count"] for ring in user.rings) == 80
