"""Teaching, on drawn wood: vessels have dark walls, and the mask also takes in cells with pale ones."""

import shutil
import sqlite3
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
from figures import layer
from typer.testing import CliRunner

import xylem_core
from xylem_core import read_section, segment, teach, update_section
from xylem_core.cli import app
from xylem_core.errors import XylemError
from xylem_core.section.pupil import Pupil
from xylem_core.section.store import updating

TRUE, FALSE = 100, 300


def draw(name, seed=0, zoom=1):
    """2 × 2 mm. Cells are centred on a grid of 0.1 mm, and every fourth column of them are vessels."""
    random = np.random.default_rng(seed)
    picture, mask = (
        np.full((1000 * zoom, 1000 * zoom, 3), 170, np.uint8),
        np.zeros((1000 * zoom,) * 2, np.uint8),
    )
    for column, row in product(range(20), repeat=2):
        centre, radius = (
            ((25 + 50 * column) * zoom, (25 + 50 * row) * zoom),
            int(random.integers(9, 15)) * zoom,
        )
        wall = (200, 150, 190) if column % 4 else (70, 20, 110)
        cv2.circle(picture, centre, radius + 4 * zoom, wall, -1)
        cv2.circle(picture, centre, radius, (245, 245, 245), -1)
        cv2.circle(mask, centre, radius, 255, -1)
    cv2.imwrite(f"{name}.png", (picture + random.normal(0, 6, picture.shape)).clip(0, 255).astype(np.uint8))
    cv2.imwrite(f"{name}_mask.png", mask)
    return again(name, 2 / zoom)


def again(name="a", size=None):
    return segment(f"{name}.png", size, f"{name}.gpkg", mask=f"{name}_mask.png", overwrite=True)


def is_vessel(shape):
    return shape.centroid.x // 0.1 % 4 == 0


def kinds(name="a"):
    verdicts = read_section(f"{name}.gpkg").vessels.geometry.map(is_vessel)
    return verdicts.sum(), (~verdicts).sum()


def delete(chosen):
    vessels = read_section("a.gpkg").vessels
    update_section("a.gpkg", {"vessels": vessels[~chosen(vessels)]})


def review_top_row():
    delete(lambda v: (v.y_mm > -0.1) & ~v.geometry.map(is_vessel))
    update_section("a.gpkg", {"reviewed": layer([shapely.box(0, -0.1, 2, 0)])})


@pytest.fixture(autouse=True)
def _a_section(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw("a")
    assert kinds() == (TRUE, FALSE)


def test_a_reviewed_row_teaches_the_rest_and_the_command_forgets_it():
    review_top_row()
    before = read_section("a.gpkg").vessels.set_index("vessel_id").sort_index()
    assert teach("a.gpkg") == {Path("a.gpkg"): (FALSE - 15, 0, TRUE)}
    assert kinds() == (TRUE, 0)
    assert xylem_core.measure("a.gpkg").summary.density_mm2 == pytest.approx(TRUE / 4)
    xylem_core.report("a.gpkg", "a.html")
    assert "5 vessels and 15 other cells" in Path("a.html").read_text()

    assert CliRunner().invoke(app, ["teach", "a.gpkg", "--forget"]).exit_code == 0
    after = read_section("a.gpkg").vessels.set_index("vessel_id").sort_index()
    assert after.index.equals(before.index)
    assert (after.origin == "mask").all()
    assert after.area_um2.tolist() == pytest.approx(before.area_um2.tolist(), rel=1e-4)


def test_twelve_answers_are_enough_and_one_can_be_taken_back():
    teach("a.gpkg", ask=is_vessel, questions=12)
    assert kinds() == (TRUE, 0)
    pupil = Pupil("a.gpkg")
    outline = next(filter(is_vessel, read_section("a.gpkg").vessels.geometry[::-1]))
    assert pupil.answer(outline, False).vessels < TRUE
    assert pupil.take_back().vessels == TRUE


def test_two_deleted_vessels_do_not_condemn_their_kind():
    delete(lambda v: (v.y_mm > -0.2) & (v.x_mm < 0.1))
    teach("a.gpkg")
    assert kinds() == (TRUE - 2, FALSE)


def test_deletions_alone_teach():
    delete(lambda v: (v.y_mm > -0.1) & ~v.geometry.map(is_vessel))
    teach("a.gpkg")
    assert kinds() == (TRUE, 0)


def test_the_lesson_outlasts_segmenting_and_a_new_pixel_size():
    teach("a.gpkg", ask=is_vessel, questions=12)
    numbers = read_section("a.gpkg").vessels.vessel_id.sort_values().tolist()
    assert again().vessel_id.sort_values().tolist() == numbers
    assert len(again(size=3)) == TRUE
    assert teach("a.gpkg", forget=True)[Path("a.gpkg")].vessels == TRUE + FALSE


def test_a_study_learns_from_one_section_and_keeps_that():
    review_top_row()
    draw("b", seed=1)
    teach(["a.gpkg", "b.gpkg"])
    assert kinds("b") == (TRUE, 0)
    teach("b.gpkg", ask=is_vessel, questions=1)
    assert kinds("b") == (TRUE, 0)


def test_what_the_user_wrote_on_ticked_or_reshaped_stays():
    pupil = Pupil("a.gpkg")
    pupil.learn()  # it must notice what is written after this
    vessels = read_section("a.gpkg").vessels
    noted, ticked = vessels.index[(vessels.y_mm < -1.9) & ~vessels.geometry.map(is_vessel)][:2]
    update_section("a.gpkg", {"vessels": vessels.loc[[noted], []].assign(note="odd")})
    update_section("a.gpkg", {"vessels": vessels.loc[[ticked], []].assign(excluded=True)})
    for _ in range(12):
        outline = pupil.question()
        pupil.answer(outline, is_vessel(outline))
    assert kinds() == (TRUE, 2)
    assert read_section("a.gpkg").vessels.note[noted] == "odd"


def test_doubtful_candidates_come_in_only_where_there_is_room():
    """The lower half's vessels are made doubtful. One of them lies where the user has drawn another."""
    vessels = read_section("a.gpkg").vessels
    doubted = vessels[(vessels.y_mm < -1) & vessels.geometry.map(is_vessel)]
    with updating("a.gpkg") as store:
        store.writable("vessels").delete(doubted.index.to_numpy())
        store.model_output.remove(doubted.vessel_id.to_numpy(int))
        store.spare_output.add_doubtful(
            {"geometry": doubted.geometry.to_numpy(), "confidence": np.full(50, 0.7)}
        )
        store.writable("vessels").write({"geometry": doubted.geometry[:1].buffer(0.002).to_numpy()})
    review_top_row()
    assert teach("a.gpkg")[Path("a.gpkg")] == (FALSE - 15, 49, TRUE)
    vessels = read_section("a.gpkg").vessels
    assert vessels.vessel_id.is_unique
    assert (vessels.origin == "user").sum() == 1
    with sqlite3.connect("a.gpkg") as db:
        assert db.execute("SELECT count(*) FROM rtree_vessels_geom").fetchone() == (TRUE,)
    assert teach("a.gpkg", forget=True)[Path("a.gpkg")] == (0, 0, TRUE - 49 + FALSE - 15)


def test_segmenting_keeps_the_networks_doubts_out_of_the_vessels(samples):
    shutil.copy(samples / "ring_porous.jpg", "oak.jpg")
    for _ in range(2):
        vessels = segment("oak.jpg", 3.6, "oak.gpkg", tta=False, overwrite=True)
        with updating("oak.gpkg") as store:
            spare = store.spare_output.rows()
        assert 0.5 < spare["confidence"].max() < vessels.confidence.min()
        assert vessels.vessel_id.tolist() == list(range(1, len(vessels) + 1))


def test_with_nothing_to_learn_from_it_says_so():
    with pytest.raises(XylemError, match="nothing to learn"):
        teach("a.gpkg")
    assert kinds() == (TRUE, FALSE)


def test_saying_no_brings_nothing_in():
    vessels = read_section("a.gpkg").vessels
    with updating("a.gpkg") as store:
        store.writable("vessels").delete(vessels.index[200:].to_numpy())
        store.model_output.remove(vessels.vessel_id[200:].to_numpy(int))
        doubted = {"geometry": vessels.geometry[200:].to_numpy(), "confidence": np.full(200, 0.79)}
        store.spare_output.add_doubtful(doubted)
    assert Pupil("a.gpkg").answer(vessels.geometry.iloc[0], False).brought_in == 0
