"""The section file, checked through GDAL, which is what QGIS reads and edits it with."""

import sqlite3
import struct
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import geopandas
import numpy as np
import pandas
import pyogrio
import pytest
import shapely
from PIL import Image as Pillow

from xylem_core.anatomy.shape import shape_columns
from xylem_core.errors import ImageError, SectionError
from xylem_core.imaging.image import open_image, open_section_image
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.schema.layers import LAYERS
from xylem_core.schema.options import MeasureOptions
from xylem_core.schema.settings import Segmentation, Settings
from xylem_core.section import (
    Section,
    SectionInfo,
    iter_vessels,
    read_info,
    read_section,
    read_table,
    recalibrate,
    relink_image,
    store,
    update_section,
    write_section,
)
from xylem_core.section.store import editor_consents
from xylem_core.section.writing import write_segmentation

INFO = SectionInfo(None, "", 1000, 1000, 1.0, "test", Settings(Segmentation(tta=True)))
WOOD = shapely.box(0, -1, 0.85, 0)


def square(column, side=0.04, scale=1):
    x = 0.1 * column
    return shapely.box(x * scale, -0.5 * scale, (x + side) * scale, (side - 0.5) * scale)


def segment(path, polygons, info=INFO, wood=WOOD):
    chunks = [
        {
            "origin": np.full(len(part), "model", object),
            "confidence": np.full(len(part), 0.9),
            "geometry": part,
        }
        | shape_columns(part)
        for part in np.array_split(np.array(polygons, object), 3)
    ]
    return write_segmentation(path, info, chunks, lambda: wood, overwrite=True)


def layer(*geometries, **fields):
    return geopandas.GeoDataFrame(fields, geometry=list(geometries), crs=SLIDE_CRS)


def draw(path, name, *geometries, **fields):
    pyogrio.write_dataframe(layer(*geometries, **fields), path, layer=name, append=True)


def sql(path, *statements):
    with store.updating(path) as opened:
        for statement in statements:
            opened.db.execute(*([statement] if isinstance(statement, str) else statement))


def reshape(path, vessel_id, polygon):
    blob = b"GP\0\1" + (100_000).to_bytes(4, "little") + polygon.wkb
    sql(path, ("UPDATE vessels SET geom = ? WHERE vessel_id = ?", [blob, vessel_id]))


def areas(path):
    vessels = pyogrio.read_dataframe(path, layer="vessels")
    return vessels.sort_values("x_mm").area_um2.round(3).tolist()


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "forêt 木 #1?.gpkg"
    assert segment(path, [square(column) for column in range(1, 10)]) == 9
    return path


def test_gdal_reads_every_layer(path):
    assert {*LAYERS, "section", "layer_styles"} <= {name for name, _ in pyogrio.list_layers(path)}
    vessels = pyogrio.read_dataframe(path, layer="vessels")
    assert vessels.crs == SLIDE_CRS
    assert vessels.vessel_id.tolist() == list(range(1, 10))
    assert vessels.geometry[2].equals(square(3))
    assert vessels.excluded.tolist() == [False] * 8 + [True]
    assert pyogrio.read_dataframe(path, layer="wood").geometry[0].equals(WOOD)
    assert read_info(path) == INFO
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("count", [0, 1, 51, 52, 3000])
def test_spatial_index_finds_what_a_search_of_all_finds(count, tmp_path):
    x, y = np.random.default_rng(count).random((2, count))
    boxes, path = shapely.box(x, -y, x + 0.01, 0.01 - y), tmp_path / "a.gpkg"
    segment(path, boxes)
    draw(path, "vessels", square(4))
    sql(path, "DELETE FROM vessels WHERE fid % 7 = 3")
    everything = pyogrio.read_dataframe(path, layer="vessels", fid_as_index=True)
    found = pyogrio.read_dataframe(path, layer="vessels", bbox=(0.2, -0.7, 0.5, -0.3), fid_as_index=True)
    assert set(found.index) == set(everything.index[everything.intersects(shapely.box(0.2, -0.7, 0.5, -0.3))])
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT rtreecheck('rtree_vessels_geom')").fetchall() == [("ok",)]
        assert db.execute("SELECT count(*) FROM rtree_vessels_geom").fetchone() == (len(everything),)
    assert sum(map(len, iter_vessels(path, 17))) == len(everything)


def test_writing_a_segmentation_imports_no_data_frames(tmp_path):
    code = (
        "import sys; from xylem_core.section.writing import *\n"
        "for _ in 'ab': write_segmentation(sys.argv[1], SectionInfo(None, '', 9, 9, 1), [], overwrite=True)\n"
        "sys.exit(len({'pandas', 'pyogrio', 'pyproj'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.gpkg"], check=True)


def correct(path):
    """Delete 1, reshape 2, split 3 as QGIS does, and draw one more."""
    sql(path, "DELETE FROM vessels WHERE vessel_id = 1")
    reshape(path, 2, square(2, 0.05))
    reshape(path, 3, shapely.box(0.3, -0.5, 0.31, -0.46))
    draw(
        path,
        "vessels",
        shapely.box(0.31, -0.5, 0.34, -0.46),
        vessel_id=[3],
        origin=["model"],
        confidence=[0.9],
    )
    draw(path, "vessels", square(0.2, 0.01))


def test_corrections_are_recognised_on_reading(path):
    correct(path)
    vessels = read_section(path).vessels
    assert vessels.vessel_id.tolist() == list(range(2, 12))
    assert vessels.origin.tolist() == ["user"] * 2 + ["model"] * 6 + ["user"] * 2
    assert vessels.confidence.isna().tolist() == (vessels.origin == "user").tolist()
    assert vessels.area_um2.tolist() == pytest.approx([2500, 400, *[1600] * 6, 1200, 100])


@pytest.mark.parametrize("rewritten", [False, True])
def test_segmenting_again_replaces_only_untouched_vessels(path, rewritten):
    correct(path)
    if rewritten:
        pyogrio.write_dataframe(pyogrio.read_dataframe(path, layer="vessels")[::-1], path, layer="vessels")
    for side in (0.03, 0.035):
        segment(path, [square(column, side) for column in (0.2, 1, 2, 3, 4, 5, 9.5)])
        assert areas(path) == [100, 2500, 400, 1200, *[round(side**2 * 1e6)] * 3]
    ids = read_section(path).vessels.sort_values("x_mm").vessel_id
    assert ids.is_unique
    assert ids.tolist()[4:6] == [4, 5]


def test_own_fields_layers_and_styles_stay(path):
    sql(
        path,
        "ALTER TABLE vessels ADD COLUMN note TEXT",
        "UPDATE vessels SET note = 'tylosis ' || vessel_id WHERE vessel_id IN (4, 7)",
        "UPDATE layer_styles SET styleQML = 'mine'",
    )
    pyogrio.write_dataframe(layer(shapely.Point(0.2, -0.2), label=["ray"]), path, layer="rays")
    inode = path.stat().st_ino
    segment(path, [square(column, 0.03) for column in (4, 5)])
    vessels = read_section(path).vessels
    assert vessels.note.tolist() == ["tylosis 4", None, "tylosis 7"]
    assert areas(path) == [900, 900, 1600]
    assert read_table(path, "rays").label.tolist() == ["ray"]
    assert set(read_table(path, "layer_styles").styleQML) == {"mine"}
    assert path.stat().st_ino == inode


def test_a_reviewed_area_stays_as_it_was_checked(path):
    draw(path, "reviewed", shapely.box(0, -1, 0.28, 0))
    segment(path, [square(column, 0.03) for column in (0.3, 1, 5)])
    assert areas(path) == [1600, 1600, 900]


@pytest.mark.parametrize(("edit", "width"), [(None, 0.5), ("add", 0.85 + 0.1), ("delete", 0)])
def test_wood_is_replaced_only_if_untouched(path, edit, width):
    if edit == "add":
        draw(path, "wood", shapely.MultiPolygon([shapely.box(0.9, -1, 1, 0)]))
    elif edit == "delete":
        sql(path, "DELETE FROM wood")
    for _ in range(2):
        segment(path, [square(9)], wood=shapely.box(0, -1, 0.5, 0))
        section = read_section(path)
        assert section.wood.area.sum() == pytest.approx(width)
        assert section.vessels.excluded.tolist() == [edit is None]


@pytest.mark.parametrize("how", ["recalibrate", "segment"])
def test_a_new_pixel_size_rescales_drawn_work(path, how):
    correct(path)
    draw(path, "boundaries", shapely.LineString([(0, -0.2), (1, -0.2)]), year=[2019])
    pyogrio.write_dataframe(layer(shapely.Point(0.2, -0.2)), path, layer="rays")
    update_section(path, {"rings": layer(WOOD, width_um=[5.0])})
    if how == "recalibrate":
        recalibrate(path, 3)
    else:
        segment(path, [square(column, scale=3) for column in range(1, 10)], replace(INFO, pixel_size=3))
    section = read_section(path)
    assert areas(path) == [9 * area for area in (100, 2500, 400, 1200, *[1600] * 6)]
    assert (section.vessels.origin == "model").sum() == 6
    assert section.boundaries.total_bounds == pytest.approx([0, -0.6, 3, -0.6])
    assert read_table(path, "rays").total_bounds[:2] == pytest.approx([0.6, -0.6])
    assert (section.info.pixel_size, len(section.rings)) == (3, 0)


def test_drawn_work_is_not_carried_to_another_image(path):
    segment(path, [square(1)], replace(INFO, width=900))
    draw(path, "pith", shapely.Point(0, 0))
    with pytest.raises(SectionError, match="another image"):
        segment(path, [square(1)])


def test_updates_keep_what_they_do_not_name(path):
    rings = layer(shapely.box(0, -1, 1, -0.5), shapely.box(0, -0.5, 1, 0), ring=[1, 2])
    update_section(path, {"rings": rings})
    sql(path, "ALTER TABLE rings ADD COLUMN frost TEXT", "UPDATE rings SET frost = 'yes' WHERE ring = 1")
    years = pandas.DataFrame({"year": pandas.array([2001, None], "Int64")}, index=[2, 3])
    profile = pandas.DataFrame({"sector": [1, 2], "share": [0.5, np.nan]})
    update_section(
        path,
        {"vessels": years, "rings": rings[::-1], "profile": profile},
        measure=MeasureOptions(sectors=np.int8(2)),
    )
    section = read_section(path)
    assert section.vessels.year.fillna(0).tolist() == [0, 2001, *[0] * 7]
    assert section.rings.frost.tolist() == ["yes", None]
    assert section.info.settings == INFO.settings.changed(measure=MeasureOptions(sectors=2))
    pandas.testing.assert_frame_equal(pyogrio.read_dataframe(path, layer="profile"), profile)
    update_section(path, {"vessels": section.vessels.drop(index=[1, 9])})
    assert read_section(path).vessels.index.tolist() == list(range(2, 9))


def test_a_section_in_memory_is_saved_and_never_replaces_drawn_work(tmp_path):
    line = shapely.LineString([(0, -0.2), (1, -0.2)])
    section = Section(INFO, layer(square(1), square(2), origin=["mask", "user"]), layer(line, year=[2019]))
    write_section(tmp_path / "a.gpkg", section)
    write_section(tmp_path / "a.gpkg", replace(section, boundaries=layer(line, year=[1900])), overwrite=True)
    write_section(tmp_path / "b.gpkg", read_section(tmp_path / "a.gpkg"))
    saved = read_section(tmp_path / "b.gpkg")
    assert saved.vessels.origin.tolist() == ["mask", "user"]
    assert saved.vessels.area_um2.tolist() == pytest.approx([1600, 1600])
    assert saved.boundaries.year.tolist() == [2019]
    with pytest.raises(SectionError, match="--overwrite"):
        write_section(tmp_path / "a.gpkg", section)


def test_invalid_drawings_are_repaired_or_named(path, caplog):
    bow_tie = shapely.Polygon([(0, 0), (0.2, -0.2), (0.2, 0), (0, -0.2)])
    for name in ("vessels", "exclusions"):
        draw(path, name, bow_tie, None)
    section = read_section(path)
    assert section.vessels.area_um2.iloc[-1] == pytest.approx(20_000)
    assert section.exclusions.area.tolist() == pytest.approx([0.02])
    assert "vessels that have no shape: fid [11]" in caplog.text
    segment(path, [square(1)])
    recalibrate(path, 2)
    assert read_section(path).vessels.area_um2.tolist() == pytest.approx([6400, 80_000])


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_a_layer_without_crs_is_refused(path):
    pyogrio.write_dataframe(geopandas.GeoDataFrame(geometry=[shapely.Point(5, 5)]), path, layer="pith")
    with pytest.raises(SectionError, match="probably in pixels"):
        read_section(path)


def test_a_layer_of_arcs_is_named(path):
    pyogrio.write_dataframe(
        layer(shapely.LineString([(0, 0), (2, 0)])), path, layer="rays", SPATIAL_INDEX="NO"
    )
    circular_string = struct.pack("<BII6d", 1, 8, 3, 0, 0, 1, 1, 2, 0)
    sql(path, ("UPDATE rays SET geom = ?", [b"GP\0\1\0\0\0\0" + circular_string]))
    with pytest.raises(SectionError, match="rays has circular arcs"):
        recalibrate(path, 2)
    assert areas(path) == [1600] * 9


EDITOR = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("PRAGMA journal_mode = WAL")
db.execute("DELETE FROM vessels WHERE vessel_id = 1")
print(flush=True)
input()
"""


def test_a_live_editor_is_refused_and_a_crashed_one_recovered(path, monkeypatch):
    monkeypatch.setattr(store, "LOCK_SECONDS", 0.05)
    with subprocess.Popen([sys.executable, "-c", EDITOR, path], stdin=-1, stdout=-1) as editor:
        editor.stdout.readline()
        with pytest.raises(SectionError, match="being edited"):
            segment(path, [square(1), square(2)])
        assert len(read_section(path).vessels) == 8
        with editor_consents():
            update_section(path, imported_at={"a": 1})
        editor.kill()
    assert path.with_suffix(".gpkg-wal").exists()
    assert segment(path, [square(1), square(2)]) == 1
    assert read_info(path).settings.imported_at == {"a": 1}
    assert list(path.parent.iterdir()) == [path]


def test_the_image_is_found_after_moves(tmp_path):
    (tmp_path / "one").mkdir()
    for name, grey in (("one/a.png", 9), ("other.png", 10)):
        Pillow.new("L", (30, 20), grey).save(tmp_path / name)
    with open_image(tmp_path / "one/a.png") as image:
        write_section(tmp_path / "one/a.gpkg", Section(image.section_info(2)))
    (tmp_path / "one").rename(tmp_path / "two")
    path = tmp_path / "two/a.gpkg"
    assert read_info(path).image == tmp_path / "two/a.png"
    (tmp_path / "two/a.png").rename(tmp_path / "b.png")
    with pytest.raises(ImageError, match="relink"), open_section_image(read_info(path)):
        pass
    with pytest.raises(ImageError, match="not the file"):
        relink_image(path, tmp_path / "other.png")
    relink_image(path, tmp_path / "b.png")
    with open_section_image(read_info(path.rename(tmp_path / "a.gpkg"))) as image:
        assert image.read(0, 0, 1, 1).max() == 9
