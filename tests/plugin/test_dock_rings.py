"""From an image to exported rings with the mouse."""

import math

import pytest
from qgis.core import QgsDistanceArea, QgsPointXY, QgsProject, QgsUnitTypes
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest

SCREEN_UM = 4  # about one pixel of the test's map


def draw_three_boundaries(user):
    user.press("Rings", "Draw")
    user.click((0, -0.4), (1, -0.4), (2, -0.4), finish=True)
    user.drag(*[(x / 10, -1.2) for x in range(21)])
    user.drag((2, -0.8), (0, -0.8))


def test_the_whole_flow_gives_the_numbers_of_the_command_line(user, sample, xylem, read_csv, tmp_path):
    user.open(sample)
    assert user.bench.section is None
    user.type_into(user.dock.pages[0].pixel_size, "2,5")
    assert user.bench.image["pixel_size"] == 2.5
    frame = user.bench.frame.boundingBox()
    width, height = frame.width(), frame.height()

    user.dock.pages[1].tta.setChecked(False)
    user.canvas.setExtent(frame.scaled(0.3))
    user.press("Vessels", "Preview this view")
    (preview,) = QgsProject.instance().mapLayersByName("Preview (not saved)")
    assert preview.featureCount() > 0
    assert not user.features("vessels")
    user.canvas.setExtent(frame.scaled(1.05))

    user.press("Segment the image", "Rings", "Draw", wait=False)
    user.drag((0, -0.25 * height), (width, -0.3 * height))  # while it runs
    assert "Preview (not saved)" not in user.layer_titles()
    xylem("segment", sample, "--pixel-size", 2.5, "--no-tta", "-o", tmp_path / "cli.gpkg")
    assert "Which way" in user.status
    user.drag((0, -0.5 * height), (width, -0.55 * height))
    user.drag((0, -0.8 * height), (width, -0.8 * height))
    user.key(Qt.Key.Key_P)
    user.click((width / 2, -0.95 * height))
    user.dock.pages[2].reason.setEditText("<b>=cmd()</b>")
    user.key(Qt.Key.Key_X)
    user.drag(*[(x * width, -y * height) for x, y in ((0.2, 0.4), (0.4, 0.4), (0.4, 0.6), (0.2, 0.6))])
    user.type_into(user.dock.pages[2].last_year, "2019")
    assert [ring["year"] for ring in user.rings] == [2017, 2018, 2019, 2020]
    assert user.features("exclusions")[0]["reason"] == "<b>=cmd()</b>"
    assert not user.bench.section.layers["exclusions"].labeling().settings().format().allowHtmlFormatting()

    def assert_same(rings, exported):
        for ring, row in zip(rings, read_csv(exported), strict=True):
            for name, value in ring.items():
                if isinstance(value, (int, float)) and not isinstance(value, bool):
                    assert float(row[name]) == pytest.approx(value, rel=1e-5), name

    # The command line, on its own segmentation and the lines drawn here.
    user.press("Save")
    section, x, y = sample.with_suffix(".gpkg"), *user.features("pith")[0].geometry().asPoint()
    drawn = ["--boundaries", section, "--exclusions", section, "--pith", f"{x / 0.0025},{-y / 0.0025}"]
    xylem("measure", tmp_path / "cli.gpkg", *drawn, "--last-year", 2019)
    xylem("export", tmp_path / "cli.gpkg", "--format", "csv", "-o", tmp_path / "cli.csv")
    assert sum(ring["vessel_count"] for ring in user.rings) > 50
    assert_same(user.rings, tmp_path / "cli.csv")

    # Unsaved corrections give the numbers that the export then has.
    before = sum(ring["vessel_count"] for ring in user.rings)
    user.key(Qt.Key.Key_D)
    user.drag(*[(x * width, -y * height) for x, y in ((0.6, 0.35), (0.9, 0.35), (0.9, 0.7), (0.6, 0.7))])
    user.key(Qt.Key.Key_V)
    user.drag(*[(x * width, -y * height) for x, y in ((0.7, 0.4), (0.74, 0.4), (0.74, 0.45), (0.7, 0.45))])
    unsaved = user.rings
    assert sum(ring["vessel_count"] for ring in unsaved) < before
    user.press("Export", "CSV tables…", answers=[tmp_path / "dock.csv"])
    assert_same(unsaved, tmp_path / "dock.csv")
    user.press("Write the report…", answers=[tmp_path / "report.html"])
    assert "2019" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_rings_are_measured_labelled_and_selected(user, grid):
    user.open(grid.with_suffix(".png"))  # its section lies beside it
    draw_three_boundaries(user)
    assert not user.rings
    user.press("Date a boundary")
    user.click((1, -0.8), answers=[1999])
    user.click((1, -1.2), answers=[2000])  # two dates give the direction
    assert [ring["year"] for ring in user.rings] == [1998, 1999, 2000, 2001]
    assert [ring["vessel_count"] for ring in user.rings] == [20, 21, 20, 20]
    assert [ring["width_um"] for ring in user.rings[1:3]] == pytest.approx([400, 400], abs=SCREEN_UM)
    rings = user.bench.section.live.rings
    assert sorted(f["label"] for f in rings.getFeatures()) == [
        "1998 (partial)",
        "1999",
        "2000",
        "2001 (partial)",
    ]

    table = user.dock.rings.view
    QTest.mouseClick(
        table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(table.model().index(2, 0)).center()
    )
    assert [f["label"] for f in rings.selectedFeatures()] == ["2000"]
    assert [point.value for point in user.dock.rings.chart.points] == [r["width_um"] for r in user.rings]

    user.press("Missing ring")
    user.click((1, -0.4), answers=[1])
    assert [(ring["year"], ring["width_um"]) for ring in user.rings[:2]] == [(1997, None), (1998, 0)]
    user.press("Erase")
    user.click((1, -0.4))
    assert [ring["year"] for ring in user.rings] == [1999, 2000, 2001]


def test_closed_boundaries_need_no_pith(user, grid):
    user.open(grid)
    user.press("Rings", "Draw")
    for radius in (0.3, 0.7):
        turns = [math.tau * step / 60 for step in range(61)]
        user.drag(*[(1 + radius * math.cos(t), -0.8 + radius * math.sin(t)) for t in turns])
    assert [ring["complete"] for ring in user.rings] == [False, True, False]
    assert user.rings[1]["width_um"] == pytest.approx(400, abs=SCREEN_UM)


def test_crossing_boundaries_clear_the_table_and_are_pointed_out(user, grid):
    user.open(grid)
    user.press("Rings", "Pith")
    user.click((1, -1.55))
    user.press("Draw")
    user.drag((0, -0.3), (2, -0.9))
    assert user.rings
    user.drag((0, -0.9), (2, -0.3))
    assert "cross" in user.status
    assert not user.rings
    user.press("Show me where")
    assert user.canvas.extent().center().distance(1, -0.6) < 0.02
    user.press("Undo")
    assert len(user.rings) == 2


def test_vessels_leave_and_come_back_with_the_wood_outline(user, grid):
    user.open(grid)
    user.press("Rings", "Redraw")
    user.drag((-0.02, 0.02), (0.4, 0.02), (0.4, -0.4), (-0.02, -0.4))
    assert user.rings[0]["vessel_count"] == 4
    user.press("Extend")
    user.drag((0.3, 0.02), (0.8, 0.02), (0.8, -0.2), (0.3, -0.2))
    assert user.rings[0]["vessel_count"] == 6
    user.press("Trim")
    user.drag((-0.02, 0.02), (0.2, 0.02), (0.2, -0.6), (-0.02, -0.6))
    assert user.rings[0]["vessel_count"] == 4
    assert user.rings[0]["area_mm2"] == pytest.approx(0.16, rel=0.03)


def test_a_scale_bar_recalibrates_all_work_and_qgis_measures_true_lengths(user, grid):
    user.open(grid)
    draw_three_boundaries(user)
    user.press("Pith")
    user.click((1, -1.55))
    user.press("Image", "Draw along a scale bar")
    user.click((0.1, -0.1), (1.9, -0.1), answers=[900])  # 900 px
    assert user.bench.image["pixel_size"] == pytest.approx(1, rel=0.003)
    assert [ring["width_um"] for ring in user.rings[1:3]] == pytest.approx([200, 200], abs=SCREEN_UM)
    assert [ring["vessel_count"] for ring in user.rings] == [20, 20, 21, 20]

    project = QgsProject.instance()
    (image,) = project.mapLayersByName("Image")
    assert image.crs() == project.crs() == user.bench.section.crs
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(project.crs(), project.transformContext())
    ruler.setEllipsoid(project.ellipsoid())
    length = ruler.measureLine(QgsPointXY(0, 0), QgsPointXY(image.extent().xMaximum(), 0))
    assert ruler.lengthUnits() == project.distanceUnits() == QgsUnitTypes.DistanceUnit.DistanceMillimeters
    assert length == pytest.approx(1, rel=0.003)
    pixels, label = user.dock.scale_bar.bar()
    assert label == f"{pixels * user.canvas.mapUnitsPerPixel() * 1000:.0f} µm"


@pytest.mark.parametrize("typed", ["", "0", "-1", "nan", "<b>1</b>"])
def test_a_pixel_size_that_is_none_is_refused(user, grid, typed):
    user.open(grid.with_name("mask.png"))
    user.type_into(user.dock.pages[0].pixel_size, typed)
    assert f"“{typed}” is no pixel size" in user.message
    assert user.dock.footer.message.textFormat() == Qt.TextFormat.PlainText
    assert not grid.with_name("mask.gpkg").exists()
