"""Studies of masks with known discs, so that every number is known beforehand."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack

import cv2
import geopandas
import numpy as np
import pandas
import pytest
import shapely

import xylem_core
from xylem_core.errors import InputError
from xylem_core.schema.coordinates import SLIDE_CRS

HEADER = "image,mask,pixel size,site,tree,last year,pith,note\n"
TABLES = ["rings.csv", "vessels.csv", "series.csv", "widths.rwl"]
XYLEM = [sys.executable, "-m", "xylem_core"]


def make_image(folder, name, height=200):
    """A disc at every 50 px, so eight to a row."""
    mask = np.zeros((height, 400), np.uint8)
    for x in range(25, 400, 50):
        for y in range(25, height, 50):
            cv2.circle(mask, (x, y), 10, 255, -1)
    cv2.imwrite(str(folder / f"{name}.png"), mask)
    return f"{name}.png,{name}.png"


def draw_boundaries(section, *columns, pixel_size=2, bottom=-1):
    lines = [
        shapely.LineString([(x * pixel_size / 1000, 0.1), (x * pixel_size / 1000, bottom)]) for x in columns
    ]
    geopandas.GeoDataFrame(geometry=lines, crs=SLIDE_CRS).to_file(section, layer="boundaries", mode="a")


def statuses(study):
    return study.sections.status.tolist()


@pytest.fixture
def sheet(tmp_path):
    """Two overlapping images of one core: 2017 to 2019, and a narrower one of 2019 and 2020."""
    rows = [
        f"{make_image(tmp_path, 'inner')},2,Alp,7,2019,left,=cmd()",
        f"{make_image(tmp_path, 'outer', 100)},2,Alp,7,2020,left,<script>",
    ]
    (tmp_path / "sheet.csv").write_text(HEADER + "\n".join(rows))
    return tmp_path / "sheet.csv"


@pytest.fixture
def out(sheet):
    study = xylem_core.batch(sheet, sheet.parent / "out")
    assert statuses(study) == ["segmented"] * 2
    assert study.sections.vessel_count.tolist() == [32, 16]
    assert study.series.empty
    draw_boundaries(study.folder / "sections/inner.gpkg", 50, 100, 250, 350)
    draw_boundaries(study.folder / "sections/outer.gpkg", 100, 200, 350)
    return study.folder


def edit(sheet, old, new):
    sheet.write_text(sheet.read_text().replace(old, new))


def test_overlapping_images_become_one_series(sheet, out):
    study = xylem_core.batch(sheet, out)
    assert statuses(study) == ["measured"] * 2
    series, vessels = (pandas.read_csv(out / name) for name in ("series.csv", "vessels.csv"))
    assert series.year.tolist() == [2017, 2018, 2019, 2020]
    assert series.section.tolist() == ["inner", "inner", "inner", "outer"]
    assert series.width_um.tolist() == pytest.approx([100, 300, 200, 300])
    assert series.vessel_count.tolist() == [4, 12, 8, 6]
    assert vessels[vessels.in_series].groupby("year").size().tolist() == [4, 12, 8, 6]
    assert (len(vessels), set(vessels.site), set(vessels.tree)) == (48, {"Alp"}, {7})
    assert (out / "widths.rwl").read_text().split() == [
        *(series.rwl_id[0], "2017", "100", "300", "200"),
        *(series.rwl_id[0], "2020", "300", "-9999"),
    ]
    assert not vessels.note[0].startswith("=")
    page = (out / "index.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert page.count("data:image/jpeg") == 2


def test_a_missing_ring_has_width_zero_in_the_series(sheet, out):
    xylem_core.update_section(
        out / "sections/inner.gpkg", {"boundaries": pandas.DataFrame({"missing": [1]}, [2])}
    )
    study = xylem_core.batch(sheet, out)
    assert study.series.width_um.tolist() == pytest.approx([100, 0, 300, 200, 300])
    assert xylem_core.read_rwl(out / "widths.rwl").Alp_7.tolist() == pytest.approx([0.1, 0, 0.3, 0.2, 0.3])
    assert "2017: Marked as absent" in (out / "index.html").read_text("utf-8")


def test_a_second_run_does_only_what_is_stale(sheet, out):
    xylem_core.batch(sheet, out)
    files = [*out.glob("sections/*"), *(out / name for name in TABLES)]
    before = [path.read_bytes() for path in files]
    assert statuses(xylem_core.batch(sheet, out)) == ["up to date"] * 2
    assert [path.read_bytes() for path in files] == before

    edit(sheet, "Alp", "Jura")
    study = xylem_core.batch(sheet, out)
    assert (statuses(study), set(study.series.series)) == (["up to date"] * 2, {"Jura_7"})
    os.utime(sheet.parent / "inner.png")
    assert statuses(xylem_core.batch(sheet, out)) == ["measured", "up to date"]
    assert statuses(xylem_core.batch(sheet, out, group_distance=70)) == ["measured"] * 2

    edit(sheet, "inner.png,2,", "inner.png,4,")
    study = xylem_core.batch(sheet, out, group_distance=70)
    assert statuses(study) == ["segmented", "up to date"]
    assert study.series.width_um.tolist() == pytest.approx([200, 600, 400, 300])
    assert "differ by over 25% in 2019" in (out / "index.html").read_text("utf-8")


def test_the_later_of_sheet_and_section_has_its_way(sheet, out):
    xylem_core.batch(sheet, out)
    draw_boundaries(out / "sections/outer.gpkg", 390)
    xylem_core.recalibrate(out / "sections/outer.gpkg", 2.2)
    study = xylem_core.batch(sheet, out, min_area=1)
    assert study.sections.last_year.tolist() == [2019, 2021]
    assert study.sections.pixel_size_um.tolist() == [2, 2.2]
    assert "2021 by the section's dates, not 2020" in study.sections.message[1]

    edit(sheet, "2020", "2024")
    study = xylem_core.batch(sheet, out, min_area=1)
    assert study.series.year.tolist() == [2017, 2018, 2019, 2022, 2023, 2024]
    assert study.series.rwl_id.nunique() == 2
    assert "No image has a complete ring for 2020 to 2021" in (out / "index.html").read_text("utf-8")


def test_bad_images_stop_nothing_and_set_the_exit_status(sheet, tmp_path):
    (tmp_path / "torn.png").write_bytes((tmp_path / "inner.png").read_bytes()[:300])
    edit(sheet, "note\n", "note\ntorn.png,torn.png,2\nabsent.png,inner.png,2\n")
    run = subprocess.run([*XYLEM, "batch", sheet, "-o", tmp_path / "out"], capture_output=True, text=True)
    assert run.returncode == 1
    assert "2 of 4 images failed" in run.stderr
    sections = pandas.read_csv(tmp_path / "out/sections.csv")
    assert sections.status.tolist() == ["failed", "failed", "segmented", "segmented"]
    assert "truncated" in sections.message[0]
    assert "does not exist" in sections.message[1]
    assert sorted(path.name for path in (tmp_path / "out/sections").iterdir()) == ["inner.gpkg", "outer.gpkg"]


def test_a_folder_through_the_network(samples, tmp_path):
    (tmp_path / "images").mkdir()
    cv2.imwrite(str(tmp_path / "images/a.PNG"), cv2.imread(str(samples / "diffuse_porous.jpg"))[:256, :256])
    arguments = tmp_path / "images", tmp_path / "out"
    assert "--pixel-size" in xylem_core.batch(*arguments).failed.message[0]
    expected = xylem_core.segment(tmp_path / "images/a.PNG", 2.5, tta=False)
    assert statuses(xylem_core.batch(*arguments, pixel_size=2.5, tta=False)) == ["segmented"]
    areas = pandas.read_csv(tmp_path / "out/vessels.csv").area_um2
    assert len(areas) > 5
    assert areas.tolist() == pytest.approx(expected.area_um2.tolist(), rel=1e-5)
    assert statuses(xylem_core.batch(*arguments, pixel_size=2.5, tta=False, device="cpu")) == ["up to date"]
    assert statuses(xylem_core.batch(*arguments, pixel_size=2.5)) == ["segmented"]


def test_the_users_own_tables_are_not_replaced(sheet):
    (sheet.parent / "rings.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would replace .*rings\.csv"):
        xylem_core.batch(sheet, sheet.parent)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A sheet of six images, and the folder of its local run."""
    tmp_path = tmp_path_factory.mktemp("many")
    rows = [f"{make_image(tmp_path, f'core{n}', 400 + 50 * n)},2,Alp,{n},,," for n in range(6)]
    (tmp_path / "sheet.csv").write_text(HEADER + "\n".join(rows))
    return tmp_path / "sheet.csv", xylem_core.batch(tmp_path / "sheet.csv", tmp_path / "local").folder


def same_results(one, other):
    assert sorted(os.listdir(one / "sections")) == sorted(os.listdir(other / "sections"))
    assert (one / "vessels.csv").read_bytes() == (other / "vessels.csv").read_bytes()
    assert (one / "rings.csv").read_bytes() == (other / "rings.csv").read_bytes()


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_killed_batch_resumes(many, tmp_path):
    sheet, local = many
    with subprocess.Popen([*XYLEM, "batch", sheet, "-o", tmp_path / "out"]) as run:
        wait_for((tmp_path / "out/sections/core2.gpkg").exists)
        run.kill()
    resumed = statuses(xylem_core.batch(sheet, tmp_path / "out"))
    assert (resumed[:2], resumed[-1]) == (["up to date"] * 2, "segmented")
    same_results(tmp_path / "out", local)


def test_one_worker_for_each_device_and_none_outlives_a_kill(many, tmp_path):
    sheet, local = many
    command = [*XYLEM, "batch", sheet, "-o", tmp_path / "out", "--device", "cpu,cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        assert b"segmented" in run.stderr.readline()
        run.kill()
        run.communicate(timeout=60)  # the workers share this pipe, so it ends only when they do
    same_results(xylem_core.batch(sheet, tmp_path / "out", device="cpu,cpu").folder, local)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(many, tmp_path):
    distributed = pytest.importorskip("distributed")
    sheet, local = many
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        dask = sys.executable, "-m", "dask"
        loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        start(*dask, "scheduler", *loopback, "--port", "0", "--scheduler-file", "scheduler.json")
        client = stack.enter_context(
            distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=180)
        )
        address = client.scheduler.address
        workers = {
            name: start(*dask, "worker", address, *loopback, "--name", name, "--nthreads", "1", "--no-nanny")
            for name in "ab"
        }
        client.wait_for_workers(2, 180)
        doomed = next(
            at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a"
        )
        run = start(*XYLEM, "batch", sheet, "-o", "out", "--scheduler", address)
        wait_for(lambda: any(tmp_path.glob("out/sections/*.gpkg")) and client.processing()[doomed])
        workers["a"].kill()
        assert run.wait(180) == 0
        assert len(client.nthreads()) == 1
    same_results(tmp_path / "out", local)


def test_an_image_keeps_its_section_whatever_else_has_its_name(tmp_path):
    rows = []
    for tree, height in (("A", 200), ("B", 250)):
        (tmp_path / tree).mkdir()
        make_image(tmp_path / tree, "Image1", height)
        rows.append(f"{tree}/Image1.png,{tree}/Image1.png,2,Alp,{tree},2020,left,-41.2")

    def run(*rows):
        (tmp_path / "sheet.csv").write_text(HEADER + "\n".join(rows))
        series = xylem_core.batch(tmp_path / "sheet.csv", tmp_path / "out").series
        return list(zip(series.tree, series.year, strict=True))

    run(rows[0])
    draw_boundaries(tmp_path / "out/sections/Image1.gpkg", 50, 250)
    assert run(rows[1]) == []
    assert run(*rows) == [("A", 2020)]
    assert pandas.read_csv(tmp_path / "out/sections.csv").note.tolist() == [-41.2] * 2
    (tmp_path / "A").rename(tmp_path / "moved")
    assert run(rows[0].replace("A/", "moved/")) == [("A", 2020)]


@pytest.mark.parametrize("listed", ["inner.png,inner.png", "inner.gpkg,"])
def test_a_section_that_was_finished_elsewhere_is_taken_as_it_is(sheet, listed):
    section = sheet.with_name("inner.gpkg")
    xylem_core.segment(sheet.with_name("inner.png"), 2.2, section, mask=sheet.with_name("inner.png"))
    draw_boundaries(section, 50, 250, pixel_size=2.2)
    xylem_core.measure(section, pith="left", last_year=2010, group_distance=80)
    edit(sheet, "inner.png,inner.png", listed)
    study = xylem_core.batch(sheet, sheet.parent / "out")
    assert statuses(study) == ["measured", "segmented"]
    assert (study.series.year.tolist(), study.series.width_um.tolist()) == ([2010], pytest.approx([440]))
    assert (study.series.grouping_index[0], study.series["flags"][0]) == (16, "sheet_differs")
    assert statuses(xylem_core.batch(sheet, sheet.parent / "out")) == ["up to date"] * 2


def test_work_in_two_places_is_not_chosen_between(sheet, out):
    xylem_core.segment(
        sheet.with_name("inner.png"), 2, sheet.with_name("inner.gpkg"), mask=sheet.with_name("inner.png")
    )
    draw_boundaries(sheet.with_name("inner.gpkg"), 50)
    assert "hold work on this image" in xylem_core.batch(sheet, out).failed.message[0]


def test_the_series_takes_the_finer_image_and_every_table_has_the_flags(sheet, out):
    """At 8 µm per pixel the inner image shows far more of 2019, but its vessels are 5 px wide."""
    coarse = cv2.resize(
        np.tile(cv2.imread(str(sheet.with_name("inner.png"))), (8, 2, 1)), None, fx=0.25, fy=0.25
    )
    cv2.imwrite(str(sheet.with_name("coarse.png")), coarse)
    edit(sheet, "inner.png,inner.png,2", "coarse.png,coarse.png,8")
    xylem_core.batch(sheet, out)
    draw_boundaries(out / "sections/coarse.gpkg", 100, 200, bottom=-4)
    study = xylem_core.batch(sheet, out)
    assert study.series.section.tolist() == ["outer"] * 2
    for name in ("sections", "rings", "vessels"):
        table = pandas.read_csv(out / f"{name}.csv")
        assert (
            table["flags"].fillna("").str.contains("few_pixels").tolist()
            == (table.section == "coarse").tolist()
        )


def test_two_batches_in_one_folder_take_turns(many, tmp_path):
    sheet, local = many
    runs = [subprocess.Popen([*XYLEM, "batch", sheet, "-o", tmp_path / "out"]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    same_results(tmp_path / "out", local)
