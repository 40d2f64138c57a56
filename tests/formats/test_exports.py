"""Tables, masks and the report."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely
from figures import close, ellipses, layer, level, section
from PIL import Image

import xylem_core
from xylem_core.errors import InputError
from xylem_core.formats import tables
from xylem_core.imaging import tiled
from xylem_core.section import update_section, write_section

SCRIPT = "<script>document.title='ran'</script>"


@pytest.fixture
def path(tmp_path):
    """A section whose name and texts look like code."""
    vessels = [*ellipses([0.5, 1.5], [-1.5, -2.5], 0.05), shapely.box(1, -2.1, 1.1, -2.02)]
    drawn = section([level(1), level(2), level(3)], vessels=vessels, pixel_size=5, year=[2000, None, 2002])
    drawn.vessels["note"] = ["=cmd()", "fine\x07", None]
    drawn.exclusions = layer(
        [shapely.box(0, -4, 0.2, 0), shapely.box(1.9, -4, 2, 0)], reason=[SCRIPT, "@SUM(1)"]
    )
    write_section(tmp_path / "=oak.gpkg", drawn)
    return tmp_path / "=oak.gpkg"


def test_csv_of_many_sections_with_units(path, tmp_path):
    (tmp_path / "b").mkdir()
    write_section(tmp_path / "b/plain.gpkg", section(vessels=ellipses(1, -1, 0.02)))
    xylem_core.export([path, tmp_path / "b/plain.gpkg"], "csv", tmp_path / "out")
    read = {each.stem: pd.read_csv(each) for each in (tmp_path / "out").iterdir()}
    assert read["rings"].width_um.tolist() == close([np.nan, 1000, 1000, np.nan])
    assert read["vessels"].section.tolist() == ["'=oak"] * 3 + ["plain"]
    assert read["vessels"].y_mm.tolist() == close([-1.5, -2.5, -2.06, -1])
    assert (read["vessels"].note[0], read["exclusions"].reason[1]) == ("'=cmd()", "'@SUM(1)")
    assert read["summary"].vessel_count.tolist() == [3, 1]
    assert read["columns"].set_index(["table", "column"]).unit["rings", "ks"] == "m² MPa⁻¹ s⁻¹"


def test_an_export_measures_the_geometry_as_it_now_is(path, tmp_path):
    xylem_core.measure(path)
    update_section(path, {"boundaries": layer([level(1), level(1.7)], year=[2000, 2001])})
    before = path.read_bytes()
    written = xylem_core.export(path, output=tmp_path / "t.csv")
    assert [each.name for each in written[:2]] == ["t.csv", "t_vessels.csv"]
    assert pd.read_csv(written[0]).width_um[1] == close(700)
    assert path.read_bytes() == before


def test_xlsx_has_numbers_as_numbers_and_no_formula(path, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_SHEET_ROWS", 6)
    book = openpyxl.load_workbook(xylem_core.export(path, "xlsx", tmp_path / "out.xlsx")[0])
    assert book.sheetnames[:4] == ["rings", "vessels", "profiles", "profiles 2"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    vessels = pd.read_excel(tmp_path / "out.xlsx", "vessels")
    assert (vessels.section[0], vessels.note[0], vessels.year.tolist()) == (
        "=oak",
        "=cmd()",
        [2001, 2002, 2002],
    )
    assert vessels.area_um2[2] == close(8000, 1e-9)


@pytest.mark.parametrize("name", ["labels.tif", "labels.png"])
def test_a_label_mask_across_tiles(path, tmp_path, name, monkeypatch):
    monkeypatch.setattr(tiled, "TILE", 16)
    labels = np.asarray(Image.open(xylem_core.export(path, "mask", tmp_path / name)[0]))
    assert labels.shape == (800, 400)
    assert (labels[404:420, 200:220] == 3).all()
    assert np.bincount(labels.ravel())[1:].tolist() == close([100 * np.pi, 100 * np.pi, 320], 0.01)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["=oak.gpkg", name]


def test_no_output_replaces_the_section_or_its_image(path, tmp_path):
    Image.new("RGB", (400, 800)).save(tmp_path / "wood.tif")
    drawn = xylem_core.read_section(path)
    drawn.info = replace(drawn.info, image=tmp_path / "wood.tif")
    with pytest.raises(InputError, match="section's image"):
        xylem_core.export(drawn, "mask", tmp_path / "wood.tif")
    with pytest.raises(InputError, match="section file"):
        xylem_core.export(path, "xlsx", path)
    with pytest.raises(InputError, match="section file"):
        xylem_core.report(path, path)


def test_the_report_is_self_contained_and_keeps_text_as_text(path):
    page = xylem_core.report(path).read_text("utf-8")
    assert "Complete rings 2001-2002" in page and "&lt;script&gt;" in page and "<script" not in page
    assert [link[:10] for link in re.findall(r'(?:src|href)="([^"]*)"', page)] == ["data:image"] * 4


@pytest.mark.parametrize("lines", [[], [level(1)], [level(1), level(2)]])
def test_a_report_with_no_vessels_or_dates(lines, tmp_path):
    found = xylem_core.measure(section(lines, pixel_size=20), pith="top")
    assert found.statement in xylem_core.report(found, tmp_path / "r.html").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_every_picture_of_the_report(path, tmp_path):
    report, probe = xylem_core.report(path), tmp_path / "probe.html"
    probe.write_text(
        f'<iframe src="{report.as_uri()}" onload="const page = this.contentDocument; document.title = '
        "[page.title, [...page.images].filter(i => i.naturalWidth).length, "
        "page.querySelectorAll('#rings tr').length].join('|')\"></iframe>"
    )
    flags = [
        "--headless",
        "--no-sandbox",
        "--allow-file-access-from-files",
        "--disable-background-networking",
    ]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", probe.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True).stdout
    assert "<title>=oak – Xylem|4|5</title>" in shown
