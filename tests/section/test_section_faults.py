"""Whatever interrupts a write, the earlier file stays whole."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely

from xylem_core.atomic import atomic_path
from xylem_core.errors import SectionError
from xylem_core.section import SectionInfo, read_section
from xylem_core.section.store import check_writable
from xylem_core.section.writing import write_segmentation

# Enough vessels to overflow SQLite's cache, so that the file is half written when the fault comes.
WRITER = """
import os, resource, signal, sys
import numpy as np, shapely
from xylem_core.errors import SectionError
from xylem_core.section.writing import SectionInfo, write_segmentation

path, fault, moment = sys.argv[1:]
if fault == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(moment), int(moment)))

def strike(now):
    if now == moment:
        os.kill(os.getpid(), getattr(signal, fault))

def chunks():
    discs = shapely.buffer(shapely.points(np.arange(700) / 700, -0.5), 0.0005, quad_segs=64)
    yield {"origin": np.full(700, "model"), "geometry": discs}
    strike("streaming")

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    write_segmentation(path, SectionInfo(None, "", 500, 500, 2), chunks(), lambda: strike("ending"), True)
except SectionError as error:
    sys.exit(str(error))
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def write(path, count=3):
    squares = shapely.box(np.arange(count) / count, -0.1, (np.arange(count) + 0.5) / count, 0)
    chunk = {"origin": np.full(count, "model"), "geometry": squares}
    return write_segmentation(path, SectionInfo(None, "", 1000, 1000, 1), [chunk], overwrite=True)


def interrupted(path, fault, moment):
    return subprocess.run(
        [sys.executable, "-c", WRITER, path, fault, str(moment)], capture_output=True, text=True
    )


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(db.iterdump())


@posix
@pytest.mark.parametrize("fault", ["SIGKILL", "SIGINT"])
@pytest.mark.parametrize("exists", [True, False])
def test_a_signal_during_a_write(fault, exists, tmp_path):
    path = tmp_path / "a.gpkg"
    before = exists and write(path) and dump(path)
    assert interrupted(path, fault, "ending" if exists else "streaming").returncode == -getattr(signal, fault)
    if exists:
        assert (tmp_path / "a.gpkg-journal").exists() == (fault == "SIGKILL")
        assert read_section(path).info.pixel_size == 1
    assert before == (path.exists() and dump(path))
    assert write(path) == 3
    assert list(tmp_path.iterdir()) == [path]


@posix
@pytest.mark.parametrize("room", [1_000_000, 6_500_000], ids=["in the scratch file", "in the section"])
def test_a_full_disk(room, tmp_path):
    path = tmp_path / "a.gpkg"
    write(path)
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE photos AS SELECT zeroblob(4000000)")
    before = dump(path)
    assert "a.gpkg was not written: the disk is full" in interrupted(path, "full", room).stderr
    assert dump(path) == before
    assert list(tmp_path.iterdir()) == [path]


def test_any_other_output_appears_whole_or_not_at_all(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "a.csv") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def changed(statement):
    def make(path):
        write(path)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(statement)

    return make


def truncated(path):
    write(path, 300)
    os.truncate(path, path.stat().st_size // 2)


def foreign(path):
    geopandas.GeoDataFrame(geometry=[shapely.Point(8, 47)], crs=4326).to_file(path, layer="vessels")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (foreign, "not a Xylem section"),
        (lambda path: path.write_text("year,width\n" * 99), "not a Xylem section"),
        (truncated, "truncated or damaged"),
        (changed("UPDATE section SET format_version = 99"), "newer Xylem"),
        (changed("UPDATE section SET pixel_size_um = 0"), "`section` of .* is damaged"),
        (changed("UPDATE section SET settings = '{'"), "`section` of .* is damaged"),
    ],
)
def test_other_files_are_named_and_left_alone(make, message, tmp_path):
    make(path := tmp_path / "a.gpkg")
    before = path.read_bytes()
    for use in (read_section, write):
        with pytest.raises(SectionError, match=message):
            use(path)
    assert path.read_bytes() == before


def test_a_removed_layer_is_made_again(tmp_path):
    changed("DROP TABLE vessels")(path := tmp_path / "a.gpkg")
    assert read_section(path).vessels.empty
    assert write(path, 40) == len(geopandas.read_file(path, layer="vessels")) > 0


def test_the_journal_of_a_deleted_file_is_not_replayed_into_a_new_one(tmp_path):
    write(old := tmp_path / "old.gpkg")
    with closing(sqlite3.connect(old, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("DELETE FROM vessels")
        shutil.copy(f"{old}-wal", tmp_path / "a.gpkg-wal")
    write(tmp_path / "a.gpkg")
    assert len(read_section(tmp_path / "a.gpkg").vessels) == 3


@pytest.mark.parametrize("name", ["image.tif", "image.tif/a.gpkg", "."])
def test_an_impossible_output_is_refused_before_the_work(name, tmp_path):
    (tmp_path / "image.tif").write_text("pixels")
    with pytest.raises(SectionError, match=r"\.gpkg"):
        check_writable(tmp_path / name, overwrite=True)


def test_without_the_record_no_vessel_is_replaced(tmp_path):
    changed("DROP TABLE xylem_model_output")(path := tmp_path / "a.gpkg")
    assert read_section(path).vessels.origin.tolist() == ["user"] * 3
    assert write(path, 0) == 3


def test_a_file_with_flipped_bytes_is_read_or_refused(tmp_path):
    whole = np.fromfile(Path(__file__).with_name("format_1.gpkg"), np.uint8)
    random, refused = np.random.default_rng(0), 0
    for _ in range(60):
        data = whole.copy()
        data[random.choice(np.flatnonzero(whole), 3)] = random.integers(0, 256, 3)
        data.tofile(tmp_path / "a.gpkg")
        try:
            assert read_section(tmp_path / "a.gpkg").vessels.is_valid.all()
        except SectionError:
            refused += 1
    assert 0 < refused < 60
