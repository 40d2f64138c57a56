"""Measuring section files: what is written, what is kept, and drawings from other files."""

import sqlite3

import geopandas
import numpy as np
import pytest
import shapely
from figures import close, ellipses, layer, level, section
from PIL import Image
from typer.testing import CliRunner

import xylem_core
from xylem_core.cli import app
from xylem_core.errors import InputError, RingError
from xylem_core.section import read_section, read_table, update_section, write_section

LINES = [level(1), level(2), level(3.5)]


@pytest.fixture
def path(tmp_path):
    write_section(tmp_path / "s.gpkg", section(vessels=ellipses([0.5, 1, 1.5], [-1.5, -1.6, -3], 0.03)))
    return tmp_path / "s.gpkg"


@pytest.fixture
def picture(tmp_path):
    """A blank image of 2 × 4 mm at 5 µm per pixel, and a mask with a square vessel in each of two rings."""
    mask = np.zeros((800, 400), np.uint8)
    mask[290:310, 100:120] = mask[500:530, 200:230] = 255
    Image.fromarray(mask).save(tmp_path / "mask.png")
    Image.new("RGB", (400, 800), "pink").save(tmp_path / "wood.png")
    return tmp_path / "wood.png", tmp_path / "mask.png"


def saved(shapes, path, **fields):
    layer(shapes, **fields).to_file(path, index=False)
    return path


def xylem(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_command_writes_layers_that_other_programs_read(path, tmp_path):
    lines = saved(LINES, tmp_path / "lines.gpkg")
    crack = saved([shapely.box(0.9, -2, 1.1, -1)], tmp_path / "crack.gpkg", reason=["crack"])
    printed = xylem(
        "measure", path, "--boundaries", lines, "--exclusions", crack, "--pith", "Top", "--last-year", 2019
    )
    assert "Complete rings 2018-2019; the partial zone outside is 2020." in printed
    rings, vessels = (geopandas.read_file(path, layer=name) for name in ("rings", "vessels"))
    assert rings.width_um.tolist() == close([np.nan, 1000, 1500, np.nan])
    assert rings.area_mm2.tolist() == close([2, 1.8, 3, 1])
    assert rings.vessel_count.tolist() == [0, 1, 1, 0]
    assert (vessels.year.tolist(), vessels.excluded.tolist()) == ([2018, 2018, 2019], [False, True, False])
    assert geopandas.read_file(path, layer="exclusions").reason.tolist() == ["crack"]
    assert len(read_table(path, "profiles")) == 10
    assert read_table(path, "summary").vessel_count.tolist() == [2]
    assert xylem("measure", path) == printed


@pytest.mark.parametrize("name", ["lines.shp", "lines.geojson", "lines.fgb"])
def test_boundaries_from_other_formats_with_years_as_typed(path, tmp_path, name):
    shapes = [shapely.force_3d(LINES[0]), shapely.force_3d(LINES[1]), shapely.force_3d(LINES[2])]
    found = xylem_core.measure(path, boundaries=saved(shapes, tmp_path / name, Year=["2000", "", " 2002 "]))
    assert found.rings.year.tolist() == [2000, 2001, 2002, 2003]


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        (layer(LINES).set_crs(None, allow_override=True), "no coordinate system"),
        (layer(LINES).set_crs(32632, allow_override=True), "another coordinate system"),
        (layer([level(1000, 0, 2000)]), "Feature 1 .* misses the image"),
        (layer([LINES[0], shapely.Point(1, -1)]), "Feature 2 .* Point"),
    ],
)
def test_drawings_that_may_be_in_pixels_are_refused(path, tmp_path, drawing, message):
    drawing.to_file(tmp_path / "lines.gpkg", index=False)
    with pytest.raises(InputError, match=message):
        xylem_core.measure(path, boundaries=tmp_path / "lines.gpkg", pith="top")


def test_a_refusal_leaves_the_file_as_it_was(path):
    xylem_core.measure(path, boundaries=LINES, pith="top", last_year=2000)
    before = path.read_bytes()
    with pytest.raises(RingError, match="cross"):
        xylem_core.measure(path, boundaries=[level(1.5, slope=0.5)], pith="bottom")
    assert path.read_bytes() == before


def test_a_file_given_again_replaces_only_what_it_brought(path, tmp_path):
    update_section(path, {"boundaries": layer([level(0.5)], note=["mine"])})
    lines = saved(LINES, tmp_path / "lines.gpkg")
    for _ in range(2):
        assert len(xylem_core.measure(path, boundaries=lines, pith="top", last_year=2000).boundaries) == 4
    saved([LINES[0], level(2.2), LINES[2]], lines)
    found = xylem_core.measure(path, boundaries=lines)
    assert found.rings.width_um[1:4].tolist() == close([500, 1200, 1300])
    assert found.summary.last_year == 2000
    assert read_section(path).boundaries.note.dropna().tolist() == ["mine"]


def test_options_are_kept_for_the_next_time(path):
    xylem_core.measure(path, boundaries=LINES, pith="top", sectors=2, earlywood_area=100)
    assert xylem_core.measure(path).rings.ew_vessel_count.tolist() == [0, 2, 1, 0]
    assert len(read_table(path, "profiles")) == 4
    assert xylem_core.measure(path, earlywood_position=0.55).rings.ew_vessel_count[1] == 1


def test_analyzing_again_keeps_all_that_was_drawn_or_corrected(picture, tmp_path):
    image, mask = picture
    path, lines = tmp_path / "out.gpkg", saved(LINES, tmp_path / "lines.gpkg")
    common = ["analyze", image, "--pixel-size", 5, "--mask", mask, "-o", path]
    xylem(*common, "--boundaries", lines, "--pith", "200,10", "--last-year", 2019)
    assert (tmp_path / "out.html").exists()
    vessels = read_section(path).vessels
    assert vessels.area_um2.tolist() == close([100**2, 150**2], 1e-6)

    vessels.loc[vessels.index[0], "geometry"] = shapely.box(0.5, -1.55, 0.7, -1.45)
    update_section(
        path, {"vessels": vessels[:1], "exclusions": layer([shapely.box(1.5, -2, 2, -1)], reason=["fold"])}
    )
    with sqlite3.connect(path) as database:
        database.execute("ALTER TABLE rings ADD COLUMN remark TEXT DEFAULT 'frost'")
    database.close()
    assert "2018-2019" in xylem(*common, "--overwrite")
    after = read_section(path)
    assert (after.vessels.origin.tolist(), after.exclusions.reason.tolist()) == (["user"], ["fold"])
    assert after.rings.mean_area_um2.tolist() == close([np.nan, 20_000, np.nan, np.nan], 1e-6)
    assert after.rings.area_mm2.tolist() == close([2, 1.5, 3, 1], 1e-6)
    assert after.boundaries.geometry.tolist() == LINES
    assert set(after.rings.remark) == {"frost"}


def test_the_library_works_in_memory(picture, tmp_path):
    image, mask = (np.asarray(Image.open(each)) for each in picture)
    drawn = {"boundaries": layer(LINES), "pith": "top", "last_year": 2019}
    vessels = xylem_core.segment(image, 5, mask=mask)
    for found in (xylem_core.measure(vessels, **drawn), xylem_core.analyze(image, 5, mask=mask, **drawn)):
        assert isinstance(found.rings, geopandas.GeoDataFrame)
        assert found.vessels.year.tolist() == [2018, 2019]
    assert "position_um" not in vessels
    assert sorted(each.name for each in tmp_path.iterdir()) == ["mask.png", "wood.png"]


def test_a_slip_in_the_options_is_found_before_segmenting(picture, tmp_path):
    for slip in ({"pith": "up"}, {"boundaries": tmp_path / "absent.gpkg"}, {"sectors": 0}):
        with pytest.raises(InputError):
            xylem_core.analyze(picture[0], 5, tmp_path / "out.gpkg", mask=picture[1], **slip)
    assert not (tmp_path / "out.gpkg").exists()
