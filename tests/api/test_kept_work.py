"""What Xylem derived follows its source, and what the user did outlasts every command."""

import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
import roifile
import shapely
from figures import arc, close, layer, level

import xylem_core
from xylem_core import export, measure, read_section, recalibrate, segment, update_section
from xylem_core.atomic import atomic_path
from xylem_core.errors import XylemError
from xylem_core.section import read_table
from xylem_core.section.store import updating

LINES = [level(0.5), level(1.5), level(3)]


def picture(name, radius=10):
    """2 × 4 mm at 2 µm per pixel, with 100 vessels to the mm²."""
    mask = np.zeros((2000, 1000), np.uint8)
    for x, y in product(range(25, 1000, 50), range(25, 2000, 50)):
        cv2.circle(mask, (x, y), radius, 255, -1)
    Path(name).parent.mkdir(exist_ok=True)
    cv2.imwrite(f"{name}.png", mask // 2 + 100)
    cv2.imwrite(f"{name}_mask.png", mask)


def again(**options):
    return segment("a.png", options.pop("size", None), "a.gpkg", mask="a_mask.png", overwrite=True, **options)


@pytest.fixture(autouse=True)
def _a_section(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture("a")
    again(size=2)


def widths(**options):
    rings = measure("a.gpkg", **options).rings
    return rings[rings.complete].set_index("year").width_um.round().to_dict()


def save(name, shapes):
    Path(name).parent.mkdir(exist_ok=True)
    layer(shapes).to_file(name, index=False)
    return name


def sql(*statements):
    with updating("a.gpkg") as store:
        for statement in statements:
            store.db.execute(statement)


def command(*words, room=-1):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    return subprocess.run(
        [sys.executable, "-m", "xylem_core", *words], capture_output=True, text=True, preexec_fn=limit
    )


def test_the_last_year_follows_the_pith_and_the_file_but_not_a_later_line():
    assert widths(boundaries=save("b.gpkg", LINES), pith="top", last_year=2020) == {2019: 1000, 2020: 1500}
    assert widths(pith="bottom") == {2019: 1500, 2020: 1000}
    assert widths(pith="top", boundaries=save("b.gpkg", [*LINES[:2], level(3.2)])) == {2019: 1000, 2020: 1700}
    assert widths(boundaries=[level(3.7)]) == {2019: 1000, 2020: 1700, 2021: 500}
    assert widths(last_year=1999) == {1997: 1000, 1998: 1700, 1999: 500}
    with pytest.raises(XylemError, match="20240"):
        widths(last_year=20240)


def test_a_year_that_the_user_typed_stays_on_its_boundary():
    widths(boundaries=LINES, pith="top", last_year=2020)
    sql("UPDATE boundaries SET year = 2010 WHERE year = 2020")
    assert widths(pith="bottom") == {2011: 1500, 2012: 1000}


def test_the_cambium_follows_the_wood_until_it_is_reshaped():
    def wood(radius):
        update_section("a.gpkg", {"wood": layer([shapely.Polygon(arc(radius, (1, -2)))])})

    wood(0.9)
    assert widths(boundaries=[arc(0.3, (1, -2))], cambium=True, last_year=2020) == {2020: 600}
    wood(0.7)
    assert widths() == widths(cambium=True) == {2020: 400}
    boundaries = read_section("a.gpkg").boundaries
    update_section(
        "a.gpkg",
        {"boundaries": boundaries.set_geometry([arc(0.3, (1, -2)), arc(0.6, (1, -2))], crs=boundaries.crs)},
    )
    assert widths() == {2020: 300}


def test_a_file_given_again_after_recalibrating_keeps_its_place_on_the_image():
    widths(boundaries=save("b.gpkg", LINES), pith="top", last_year=2020)
    recalibrate("a.gpkg", 2.2)
    assert widths(boundaries="b.gpkg") == {2019: 1100, 2020: 1650}
    assert widths(boundaries=save("b.gpkg", [*LINES[:2], level(2)])) == {2019: 1100, 2020: 550}
    with pytest.raises(XylemError, match="scale is in doubt"):
        widths(boundaries=save("b.gpkg", [level(0.7), level(1.7)]))


def test_files_of_one_name_in_two_folders_are_two_files():
    for folder, depth in (("first", 1), ("second", 3)):
        found = measure(
            "a.gpkg", exclusions=save(f"{folder}/ex.gpkg", [shapely.box(0, -depth, 1, 0.5 - depth)])
        )
    assert found.summary.excluded_area_mm2 == close(1, 1e-9)


def test_drawings_in_pixels():
    rows = [np.array([[0, y], [1000, y]]) for y in (250, 750, 1500)]
    rois = [roifile.ImagejRoi.frompoints(points) for points in rows]
    for roi in rois:
        roi.roitype = roifile.ROI_TYPE.POLYLINE
    roifile.roiwrite("RoiSet.zip", rois)
    box = shapely.box(-3, -3, 500, 250).__geo_interface__
    Path("qupath.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": box}]})
    )
    for drawing in ({"boundaries": "RoiSet.zip"}, {"exclusions": "qupath.geojson"}):
        with pytest.raises(XylemError, match="--pixels"):
            measure("a.gpkg", **drawing)
    drawn = {"boundaries": "RoiSet.zip", "exclusions": "qupath.geojson", "pixels": True}
    assert widths(**drawn, pith="top", last_year=2020) == {2019: 1000, 2020: 1500}
    assert measure("a.gpkg").summary.excluded_area_mm2 == close(0.5, 1e-9)


def test_segmenting_again_remembers_the_areas_and_the_scale():
    assert len(again(min_area=2000)) == 0
    recalibrate("a.gpkg", 1)
    assert (len(again()), read_section("a.gpkg").info.pixel_size) == (0, 1)
    assert len(again(min_area=0)) == 800


def test_neither_a_window_nor_another_image_of_the_same_name_takes_the_work():
    with pytest.raises(XylemError, match="outside the window"):
        again(window=(0, 0, 200, 200))
    measure("a.gpkg", boundaries=LINES, pith="top")
    picture("a", radius=15)
    with pytest.raises(XylemError, match="another image"):
        again(size=2)
    with pytest.raises(XylemError, match="not the file"):
        xylem_core.suggest("a.gpkg")
    xylem_core.relink_image("a.gpkg", "a.png", force=True)
    assert len(again()) == 800


def test_a_tick_excludes_a_vessel_until_it_is_taken_off():
    measure("a.gpkg", exclusions=[shapely.box(0, -0.1, 2, 0)])
    sql("UPDATE vessels SET excluded = 1 WHERE y_mm < -3.9", "DELETE FROM exclusions")
    assert measure("a.gpkg").summary.vessel_count == 780
    again()
    assert measure("a.gpkg").summary.density_mm2 == close(780 / 8, 1e-9)
    sql("UPDATE vessels SET excluded = 0")
    assert measure("a.gpkg").summary.vessel_count == 800


def test_notes_on_missing_rings_profiles_and_the_summary_stay():
    measure("a.gpkg", boundaries=layer(LINES, missing=[0, 1, 0]), pith="top", last_year=2020)
    for table, rows in (
        ("rings", "year = 2019"),
        ("profiles", "year = 2020 AND sector = 2"),
        ("summary", "1"),
    ):
        sql(f"ALTER TABLE {table} ADD COLUMN note TEXT", f"UPDATE {table} SET note = 'frost' WHERE {rows}")
    again()
    measure("a.gpkg", boundaries=[level(0.2)], last_year=2000)
    rings, profiles, summary = (
        read_table("a.gpkg", name).dropna(subset="note") for name in ("rings", "profiles", "summary")
    )
    assert (rings.year.tolist(), rings.width_um.tolist()) == ([1999], [0])
    assert (profiles.year.tolist(), profiles.sector.tolist()) == ([2000], [2])
    assert summary.vessel_count.tolist() == [800]


def test_what_is_saved_during_a_measurement_stays_and_is_measured():
    def meanwhile(stage, _):
        if stage == "Saving" and not len(read_section("a.gpkg", vessels=False).boundaries):
            with ThreadPoolExecutor() as other_program:
                other_program.submit(update_section, "a.gpkg", {"boundaries": layer([level(2)])}).result()

    assert widths(boundaries=LINES, pith="top", last_year=2020, progress=meanwhile) == {
        2018: 1000,
        2019: 500,
        2020: 1000,
    }


@pytest.mark.parametrize("name", ["a.png", "a_mask.png"])
def test_no_output_replaces_an_input(name):
    before = Path(name).read_bytes()
    assert (
        command(
            "segment", "a.png", "--pixel-size", "2", "--mask", "a_mask.png", "-o", "b.gpkg", "--overlay", name
        ).returncode
        == 1
    )
    for write in (
        partial(xylem_core.write_overlay, "a.gpkg"),
        partial(export, "a.gpkg", "mask"),
        partial(xylem_core.report, "a.gpkg"),
    ):
        with pytest.raises(XylemError, match="another name"):
            write(name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["out/m.tif", "out/m.png", "out/m.xlsx", "out/m.csv"])
def test_a_full_disk_keeps_all_of_the_earlier_export(name):
    before = {path: path.read_bytes() for path in export("a.gpkg", output=name)}
    recalibrate("a.gpkg", 4)
    done = command("export", "a.gpkg", "-o", name, room=max(map(len, before.values())) // 2)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_two_writers_of_one_file_leave_each_other_alone():
    def other():
        with atomic_path("t.csv") as temporary:
            temporary.write_text("second")

    with atomic_path("t.csv") as temporary, ThreadPoolExecutor() as pool:
        temporary.write_text("first")
        pool.submit(other).result()
    assert Path("t.csv").read_text() == "first"
