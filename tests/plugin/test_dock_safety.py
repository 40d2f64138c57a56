"""Nothing is lost, whatever interrupts the work."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsPointXY,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from user import wait_until

from qgis_plugin.about import private_folder
from qgis_plugin.tools.vessels import at


def stored(section, layer):
    with closing(sqlite3.connect(section)) as db:
        return db.execute(f"SELECT count(*) FROM {layer}").fetchone()[0]


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def do_some_work(user, section):
    """Two unsaved edits: a loop, and one vessel fewer."""
    user.open(section)
    user.press("Rings", "Draw")
    user.drag((0.6, -0.6), (1.4, -0.6), (1.4, -1.0), (0.6, -1.0), (0.6, -0.6))
    user.press("Correct", "Delete")
    user.click((0.1, -0.1))
    assert_work_is_there(user)


def assert_work_is_there(user):
    assert [ring["vessel_count"] for ring in user.rings] == [8, 72]


def test_cancel_and_a_killed_engine_leave_the_work_and_its_undo(user, grid):
    do_some_work(user, grid)
    user.press("Vessels", "Segment the image", "Cancel")
    assert "Cancelled" in user.message
    user.press("Segment the image", wait=False)
    user.bench.jobs.engine.process.kill()
    user.settle()
    assert "stopped unexpectedly" in user.message
    assert_work_is_there(user)

    user.press("Undo", wait=False)
    wait_until(lambda: user.bench.helper.busy)
    user.bench.helper.process.kill()
    user.settle()
    assert not user.rings  # never stale numbers
    user.press("Measure again")
    assert [ring["vessel_count"] for ring in user.rings] == [8, 73]
    assert stored(grid, "boundaries") == 0


def test_segmenting_again_keeps_unsaved_corrections(user, sample):
    user.open(sample)
    user.type_into(user.dock.pages[0].pixel_size, "2.5")
    user.dock.pages[1].tta.setChecked(False)
    user.press("Vessels", "Segment the image", "Correct")
    found = len(user.features("vessels"))
    largest = max(user.features("vessels"), key=lambda vessel: vessel.geometry().area())
    x, y = largest.geometry().pointOnSurface().asPoint()
    user.press("Delete")
    user.click((x, y))
    user.press("Rings", "Draw")
    user.drag((0, -0.5), (1, -0.5))
    user.press("Vessels", "Segment the image")
    assert not at(user.bench.edits, QgsPointXY(x, y))
    assert len(user.features("vessels")) == stored(sample.with_suffix(".gpkg"), "vessels") == found - 1
    assert stored(sample.with_suffix(".gpkg"), "boundaries") == 1


@pytest.mark.parametrize(
    ("answer", "saved", "stays"), [("Save", 1, False), ("Discard", 0, False), ("Cancel", 0, True)]
)
def test_opening_another_file_asks_about_unsaved_edits(user, grid, answer, saved, stays):
    do_some_work(user, grid)
    user.open(grid.with_name("mask.png"), answers=[answer])
    assert stored(grid, "boundaries") == saved
    assert (user.bench.section is not None) == stays


def test_a_saved_project_reopens_with_its_section_after_a_move(user, grid, tmp_path):
    do_some_work(user, grid)
    titles, project = user.layer_titles(), QgsProject.instance()
    assert project.write(str(grid.with_name("study.qgs")))
    user.settle()
    project.clear()
    assert user.bench.section is None
    moved = shutil.move(grid.parent, tmp_path / "moved")
    shutil.rmtree(private_folder("images"))  # as on another computer
    assert project.read(str(moved / "study.qgs"))
    user.settle()
    assert all(layer.isValid() for layer in project.mapLayers().values())
    assert_work_is_there(user)
    assert user.layer_titles() == titles
    assert len(project.layerTreeRoot().findLayers()) == len(titles)


def test_a_moved_image_is_asked_for(user, grid, tmp_path):
    moved = grid.with_suffix(".png").rename(tmp_path / "renamed.png")
    user.open(grid, answers=[grid.with_name("mask.png"), "No"])
    assert "Where is the image grid.png" in user.asked[1]
    assert "not the file" in user.asked[2]
    assert "Image" not in user.layer_titles()
    assert user.rings[0]["vessel_count"] == 81  # the numbers need no image
    user.open(grid, answers=[moved])
    assert "Image" in user.layer_titles()
    user.open(grid)
    assert user.bench.image["image"] == str(moved)


def test_reopening_removes_each_layer_once(user, grid):
    """QGIS reads freed memory if a layer is named twice, which crashes it only now and then."""
    user.open(grid)
    project, removed = QgsProject.instance(), []
    before, note = list(project.mapLayers()), lambda ids: removed.extend(ids)
    project.layersWillBeRemoved["QStringList"].connect(note)
    user.open(grid)
    project.layersWillBeRemoved["QStringList"].disconnect(note)
    assert sorted(removed) == sorted(before)


def test_a_file_that_cannot_be_opened_leaves_the_open_section(user, grid):
    user.open(grid)
    grid.with_name("notes.png").write_text("not a picture")
    user.open(grid.with_name("notes.png"))
    assert "not an image" in user.message
    assert user.rings[0]["vessel_count"] == 81


def test_a_layer_that_was_deleted_from_the_file_is_made_again(user, grid):
    QgsProviderRegistry.instance().providerMetadata("ogr").createConnection(str(grid), {}).dropVectorTable(
        "", "boundaries"
    )
    do_some_work(user, grid)


def test_nothing_is_drawn_in_another_coordinate_system(user, grid):
    user.open(grid)
    user.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    user.press("Rings", "Pith")
    user.click(tuple(user.canvas.extent().center()))
    assert "coordinate system was changed" in user.message
    assert not user.features("pith")


def test_layers_that_were_on_the_map_are_taken_over_and_stay_readable(user, grid):
    earlier = [
        QgsProject.instance().addMapLayer(QgsVectorLayer(f"{grid}|layername={n}"))
        for n in ("vessels", "section")
    ]
    do_some_work(user, grid)
    assert user.bench.section.layers["vessels"] is earlier[0]
    assert user.bench.section.layers["exclusions"].labelsEnabled()
    assert earlier[1].uniqueValues(earlier[1].fields().indexOf("width_px")) == {1000}


def test_removing_a_layer_closes_the_section_and_keeps_the_other_edits(user, grid):
    do_some_work(user, grid)
    QgsProject.instance().removeMapLayer(user.bench.section.layers["pith"])
    assert user.bench.section is None
    user.open(grid)
    assert_work_is_there(user)
    assert user.layer_titles().count("Rings") == 1


def test_unloading_ends_the_processes_and_keeps_the_edits(plugin, load_plugin, grid, window):
    plugin.unload()
    children = len(window.children())
    second = load_plugin()
    user = second.user
    do_some_work(user, grid)
    user.press("Vessels", "Segment the image", wait=False)
    pids = [engine.process.processId() for engine in (user.bench.jobs.engine, user.bench.helper)]
    assert all(pids)
    second.unload()
    assert not any(map(is_alive, pids))
    assert QgsApplication.processingRegistry().providerById("xylem") is None
    assert len(window.children()) <= children + 1  # Qt's own tab bar or spacer

    third = load_plugin()
    third.user.open(grid)
    assert_work_is_there(third.user)
    third.user.key(Qt.Key.Key_B)  # a shortcut left behind would make this one ambiguous
    assert "A ring boundary" in third.user.message
    QgsProject.instance().clear()
    third.unload()
