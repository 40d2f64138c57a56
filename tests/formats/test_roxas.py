"""Agreement with ROXAS's real output, our files in its layout, and the import of its projects."""

import contextlib
import json
import shutil
import struct

import numpy as np
import pandas as pd
import pytest
import shapely
from figures import close, damaged, ellipses, level, real_table, section
from PIL import Image

import xylem_core
from xylem_core.anatomy.hydraulics import hydraulic_columns
from xylem_core.errors import InputError, XylemError
from xylem_core.formats.roxas import classic
from xylem_core.formats.roxas.output import plain_ring


def test_cell_kh_and_dh_match_classic_roxas_within_its_rounding():
    cells = pd.read_csv(real_table("roxas_beech/HOF_FASY_first6_cells.tsv"), sep="\t")
    low, high = (hydraulic_columns(cells.LA + step, cells.ASP - step) for step in (-0.005, 0.005))
    assert ((low["kh_roxas"] <= cells.KH) & (high["kh_roxas"] >= cells.KH)).all()
    assert ((low["dh_um"] - 0.005 <= cells.DH) & (high["dh_um"] + 0.005 >= cells.DH)).all()


def test_ring_formulas_match_roxas_ai():
    cells = pd.read_csv(real_table("roxas_ai_conifer/remeasured_cells.csv"))
    rings = pd.read_csv(real_table("roxas_ai_conifer/remeasured_rings.csv")).dropna(subset="RA")
    names = {
        "area_um2": "LA",
        "group": "cluster",
        "radial_diameter_um": "DRAD",
        "tangential_diameter_um": "DTAN",
    }
    assert len(rings) == 2
    for ring in rings.rename(columns={"DHW": "DH", "DHM": "DH2"}).to_dict("records"):
        own = cells[ring["YEAR"] == cells.YEAR]
        columns = {name: own[roxas].to_numpy() for name, roxas in names.items()}
        found = plain_ring(columns | hydraulic_columns(own.LA.to_numpy(), own.ASP.to_numpy()), ring["RA"])
        assert len(found) == 17
        assert {name: value / ring[name] for name, value in found.items()} == close(
            dict.fromkeys(found, 1), 1e-9
        )


@pytest.fixture
def exported(tmp_path):
    vessels = ellipses(
        [0.5, 0.545, 1.5, 0.01, 1.1], [-1.25, -1.25, -1.5, -1.5, -3.5], [0.02, 0.02, 0.04, 0.03, 0.02]
    )
    found = xylem_core.measure(
        section([level(1), level(2), level(3)], vessels=vessels, pixel_size=0.5), pith="top", last_year=2010
    )
    return xylem_core.export(found, "roxas", tmp_path)


def test_our_tables_have_the_layout_of_real_ones(exported):
    _, cells, rings = (path.read_bytes() for path in exported)
    real_cells, real_rings = (
        real_table(f"roxas_beech/HOF_FASY_{n}") for n in ("first6_cells.tsv", "Output_Rings.txt")
    )
    assert rings.split(b"\n")[0] == real_rings.read_bytes().split(b"\n")[0]
    assert cells.split(b"\r\n")[0] == real_cells.read_bytes().split(b"\n")[0]


def test_our_tables_keep_roxas_units_and_plain_ratios(exported):
    settings, cells, rings = (
        pd.read_csv(path, sep="\t", na_values=["NA"], keep_default_na=False) for path in exported
    )
    assert rings.YEAR.tolist() == [2008, 2009, 2010, 2011]
    assert rings.MRW.tolist() == close([np.nan, 1000, 1000, np.nan])
    ring = rings.iloc[1]
    assert ring[["RA", "CNO", "CD", "RCTA", "MLA", "RVGI", "RVSF"]].tolist() == [
        2,
        3,
        1.5,
        0.38,
        2513,
        1.5,
        33.33,
    ]
    assert close(1) == ring.KH / cells.KH[:3].sum()
    assert close(ring.KH / 2e-6) == ring.KS
    assert cells.CID.tolist() == [1, 2, 3, 5]
    assert cells.iloc[0][["RADDISTR", "RRADDISTR", "NBRNO", "NBRID", "NBRDST"]].tolist() == close(
        [250, 25, 1, 2, 5], 0.02
    )

    setting = settings.set_index("RNUM").SETTING
    assert {8, 9, 10, 12, 13, 17, 18, 19, 20, 31, 33, 166, *range(203, 209), 247} <= set(setting.index)
    assert setting[[12, 17, 18, 19, 20]].tolist() == ["2", "1", "179", "181", "2010"]
    origin = np.array(setting[13].split(" / "), int)
    assert (
        np.abs((cells[["XPIX", "YPIX"]].to_numpy() - origin) / 2 - cells[["XCAL", "YCAL"]]).max().max() < 0.3
    )
    assert (cells.ANGLE > 180).tolist() == (cells.XCAL < 0).tolist()


def test_real_roxas_output_is_not_overwritten(tmp_path):
    (tmp_path / "section_Output_Rings.txt").write_text("theirs")
    with pytest.raises(InputError, match="did not write"):
        xylem_core.export(section(), "roxas", tmp_path)


def test_a_real_roxas_ai_project(tmp_path):
    project = real_table("roxas_ai_conifer")
    found = xylem_core.read_section(xylem_core.import_roxas(project, tmp_path / "out.gpkg"))
    theirs = pd.read_csv(project / "remeasured_rings.csv")
    lumen = np.count_nonzero(np.asarray(Image.open(project / "conifer_sample.cells.png"))) / 2.2675**2
    assert found.vessels.area_um2.sum() == close(lumen, 0.01)
    assert found.rings.width_um[found.rings.complete].tolist() == close(theirs.MRW[1:].tolist(), 0.01)
    assert found.rings.year.isna().all()


def blank(path, width, height):
    Image.new("RGB", (width, height), "pink").save(path)


def test_a_roxas_ai_project_in_the_newer_layout(tmp_path):
    mask = np.zeros((400, 200), np.uint8)
    mask[140:160, 50:70] = mask[240:260, 50:70] = 255
    Image.fromarray(mask).save(tmp_path / "a.b.cells.png")
    blank(tmp_path / "a.b.scan.JPG", 200, 400)
    (tmp_path / "a.b.metadata.json").write_text(json.dumps({"spatial_resolution": 0.5}))
    rows = [
        f"{year};[[{row}, 0], [{row}, 199]];{on}"
        for year, row, on in ((2001, 100, False), (2002, 200, True), (2003, 350, False))
    ]
    (tmp_path / "a.b.rings_table.csv").write_text("\n".join(["YEAR;RBXY;enabled", *rows]))
    found = xylem_core.read_section(xylem_core.import_roxas(tmp_path / "a.b.scan.JPG", tmp_path / "out.gpkg"))
    assert found.rings.width_um.tolist() == close([np.nan, 200, 300, np.nan])
    assert found.vessels[["year", "excluded"]].to_numpy().tolist() == [[2002, False], [2003, True]]
    assert found.vessels.area_um2.tolist() == close([1600, 1600], 1e-6)

    (tmp_path / "a.b.rings_table.csv").write_text("YEAR;RBXY\n2001;__import__('os')")
    with pytest.raises(InputError, match="boundary 1 is not a list"):
        xylem_core.import_roxas(tmp_path, tmp_path / "other.gpkg")


@pytest.fixture
def project(tmp_path):
    """A classic project written from the description of its formats: 2 px per µm, with one missing ring."""
    folder = tmp_path / "classic"
    folder.mkdir()
    blank(folder / "s.jpg", 300, 600)
    squares = [(40, 150, 20), (100, 150, 30), (200, 400, 40)]
    runs = [[(x, x + side - 1) for x, y, side in squares if y <= row < y + side] for row in range(600)]
    words = [*map(len, runs), *(end for row in runs for run in row for end in run)]
    (folder / "s_Vessels.scl").write_bytes(
        struct.pack(f"<14s5H4x{len(words)}H", b"IpWin Scanlist", 2, 0, 0, 299, 599, *words)
    )
    cells = [f"{x + side // 2}\t{y + side // 2}\t{side**2 / 4}" for x, y, side in squares]
    (folder / "s_Output_Cells.txt").write_text("\n".join(["XPIX\tYPIX\tCA", *cells]))
    (folder / "s_Output_Rings.txt").write_text(
        "YEAR\tMRW\n2000\t50\n2001\t100\n2002\t0\n2003\t120\n2004\tNA\n"
    )
    values = {12: "2", 13: "150 / -10000", 17: "1", 118: "0.125"}
    rows = [f"{number}\t{values.get(number, '')}\tµ" for number in range(1, 200)]
    (folder / "s_ROXAS_Settings.txt").write_text("\n".join(["RNUM\tSETTING\tDESCRIPTION", *rows]), "latin-1")
    radii = np.tile([5050, 5150, 5150, 5270, 0], 17).astype("<f4")
    (folder / "s_RingTraces.txt").write_bytes(struct.pack("<2x4i", 1, 1432, 5, 1448) + radii.tobytes())
    return folder


def test_a_classic_project(project, tmp_path):
    found = xylem_core.read_section(xylem_core.import_roxas(project / "s.jpg", tmp_path / "out.gpkg"))
    assert found.rings.year.tolist() == [2000, 2001, 2002, 2003, 2004]
    assert found.rings.width_um.tolist() == close([np.nan, 100, 0, 120, np.nan])
    assert found.vessels.area_um2.tolist() == close([100, 225, 400], 1e-6)
    assert found.vessels.year.tolist() == [2001, 2001, 2003]
    assert found.vessels.centroid.iloc[0].distance(shapely.Point(0.025, -0.08)) < 1e-4


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("s_Vessels.scl", struct.pack("<H", 299), struct.pack("<H", 399), "400 × 600 px and the image"),
        ("s_Output_Cells.txt", b"220\t420", b"20\t420", "2 match the 3"),
        ("s_ROXAS_Settings.txt", b"\n12\t2", b"\n12\t3", "0 match the 3"),
        ("s_Output_Rings.txt", b"\t120", b"\t160", "2003 is 120 µm wide, and 160"),
        ("s_Output_Rings.txt", b"2004\tNA", b"2004\t30", "do not fit"),
        ("s_ROXAS_Settings.txt", b"0.125", b"0.2", "is not imported"),
    ],
)
def test_a_classic_project_that_disagrees_with_itself_is_refused(project, tmp_path, name, old, new, message):
    (project / name).write_bytes((project / name).read_bytes().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        xylem_core.import_roxas(project, tmp_path / "out.gpkg")
    assert not (tmp_path / "out.gpkg").exists()


@pytest.mark.parametrize(
    "name", ["s_Vessels.scl", "s_RingTraces.txt", "s_ROXAS_Settings.txt", "s_Output_Rings.txt"]
)
def test_damaged_classic_files_are_read_or_refused(project, name):
    random, whole, read = np.random.default_rng(0), shutil.copy(project / name, project / "whole"), 0
    for _ in range(15):
        (project / name).write_bytes(damaged(whole.read_bytes(), random))
        with contextlib.suppress(XylemError):
            read += len(classic.read_project(project / "s", None, lambda *_: None).vessels) > 0
    assert read < 15
