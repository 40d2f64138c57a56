"""format_1.gpkg must open in every later release. Never write it again.

It holds nine squares of 40 µm from the model. The user deleted the first, enlarged the second to 50 µm and
noted a tylosis on the third. The fifth is under an exclusion, and the ninth outside the wood.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely

import xylem_core
from xylem_core.schema.layers import LAYERS
from xylem_core.section.geopackage import add_geometry_functions
from xylem_core.section.writing import write_segmentation


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("format_1.gpkg"), tmp_path))


def test_it_reads_and_measures(path):
    section = xylem_core.read_section(path)
    assert (section.info.image, section.info.pixel_size) == (path.with_name("absent.png"), 1)
    assert section.vessels.area_um2.tolist() == pytest.approx([2500, *[1600] * 7])
    assert section.vessels.vessel_id[section.vessels.excluded].tolist() == [5, 9]
    for rings in (section.rings, xylem_core.measure(path).rings):
        complete = rings[rings.complete]
        assert complete.year.tolist() == [2019, 2020]
        assert complete.width_um.tolist() == pytest.approx([300, 400])
        assert complete.area_mm2.tolist() == pytest.approx([0.3, 0.38])
        assert complete.vessel_count.tolist() == [2, 3]


def test_its_corrections_outlast_a_new_segmentation(path):
    x = np.arange(1, 5) / 10
    chunk = {"origin": np.full(4, "model"), "geometry": shapely.box(x, -0.5, x + 0.03, -0.47)}
    write_segmentation(path, xylem_core.read_section(path).info, [chunk], overwrite=True)
    vessels = xylem_core.read_section(path).vessels
    assert vessels.area_um2.tolist() == pytest.approx([2500, 900, 900])
    assert vessels.note.tolist() == [None, "tylosis", None]


def test_reading_leaves_it_as_it_is_and_writing_upgrades_it_whole(path):
    data, before = path.read_bytes(), xylem_core.read_section(path)
    xylem_core.export(path, "csv", path.parent / "tables")
    assert path.read_bytes() == data
    xylem_core.update_section(path)
    after = xylem_core.read_section(path)
    assert after.info == before.info
    assert all(getattr(after, name).equals(getattr(before, name)) for name in LAYERS)
    assert pyogrio.read_dataframe(path, layer="section").format_version.tolist() == [2]


def test_its_ticks_and_unseen_suggestions_are_carried_over(path):
    with closing(sqlite3.connect(path)) as db, db:
        add_geometry_functions(db)
        db.execute("UPDATE vessels SET excluded = 1 WHERE vessel_id = 4")
        db.execute("""UPDATE section SET settings = json_set(settings, '$.accepted_unseen.boundaries', 3)""")
    found = xylem_core.measure(path)
    assert found.vessels.excluded_by.dropna().tolist() == ["user", "area", "area"]
    assert found.rings["flags"].str.contains("unseen").all()
