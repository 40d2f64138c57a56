"""Tucson files in and out, and the check of dating against them."""

import contextlib
import re

import numpy as np
import pandas as pd
import pytest
from figures import close, damaged, ellipses, level, real_table, section

import xylem_core
from xylem_core.errors import InputError
from xylem_core.formats.tucson import read_rwl, write_rwl
from xylem_core.rings.crossdating import verdict

CLEAN = """OAK01   1998   120    95
OAK01   2000     0   210   999
OAK02   1999  1500
OAK02   2000   999  2500 -9999
"""
EXPECTED = pd.DataFrame({"OAK01": [1.2, 0.95, 0, 2.1], "OAK02": [np.nan, 1.5, 0.999, 2.5]}, range(1998, 2002))


def read(text, tmp_path):
    (tmp_path / "in.rwl").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_rwl(tmp_path / "in.rwl").rename_axis(None)


def test_a_real_file_reads_as_its_table():
    expected = pd.read_csv(real_table("tucson/ca533.csv"), index_col=0)
    pd.testing.assert_frame_equal(read_rwl(real_table("tucson/ca533.rwl")), expected, check_names=False)


def test_real_files_with_headers_or_free_spacing():
    assert read_rwl(real_table("tucson/th001.rwl"))["DOIK06"][[1898, 2005]].tolist() == [7.62, 5.056]
    assert read_rwl(real_table("tucson/min.rwl")).loc[4].tolist() == [0.7, 0.8]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.replace("\n", "   \r\r"),
        (
            "SITE   1 Forêt de Chaux  QURO\nSITE   2 France  250M  4705 00541  1998 2001\nSITE   3 Someone\n"
            + CLEAN
        ).encode("latin-1"),
        "Oak chronology 2001\n\n# a comment\n"
        + CLEAN.replace("999\nOAK02   1", "999\n\nSITE   1 Second site\nOAK02   1"),
        *("\n".join(mark.join(line.split()) + mark * 3 for line in CLEAN.split("\n")) for mark in "\t;, "),
        CLEAN + CLEAN,
        CLEAN.replace("210   999", "210   999     0     0"),
        CLEAN.replace("-9999", "-9999" + " " * 44 + "OAK"),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    pd.testing.assert_frame_equal(read(text, tmp_path), EXPECTED)


def test_years_before_one_long_ids_gaps_and_999_at_the_end_of_a_line(tmp_path):
    found = read(
        "ABCDEFG-1002   100   200\nABCDEFG-1000   300   999\n"
        "LONGNAME  -2   100   999\nLONGNAME   0  -999100000 -9999\n",
        tmp_path,
    )
    assert found["ABCDEFG"].dropna().to_dict() == {-1002: 1, -1001: 2, -1000: 3}
    assert found["LONGNAME"].dropna().to_dict() == {-2: 0.1, -1: 0.999, 1: 100}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("OAK01   1998   120   210\n", "line 1: the series OAK01 breaks off"),
        ("OAK01   1998   120  2.10   300   400   999\n", "line 1: .* not Tucson"),
        ("OAK01;1998;1,20;0,95;999\n", "decimal commas"),
        ("Year,A\n1998,1.2\n", "no series in Tucson format"),
        ("", "no series"),
    ],
)
def test_ambiguous_files_are_refused_with_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(text, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("   999\n", "\n"), "line 2: the series OAK01 breaks off"),
        (CLEAN.replace("  210", " 2.10"), "line 2: .* not Tucson"),
    ],
)
def test_a_bad_series_is_named_and_costs_no_other(text, message, tmp_path, caplog):
    assert read(text, tmp_path).OAK02.dropna().to_dict() == EXPECTED.OAK02.dropna().to_dict()
    assert re.search(message, caplog.text)


def test_two_series_of_one_name_are_both_read(tmp_path):
    found = read(CLEAN.replace("OAK02", "OAK01"), tmp_path)
    pd.testing.assert_frame_equal(found, EXPECTED.set_axis(["OAK01", "OAK01 (2)"], axis=1))


@pytest.mark.parametrize("shifted", [("   210", " 210  "), ("   210", "     210"), (" -9999", "    -9999")])
def test_a_number_out_of_its_column_is_read(shifted, tmp_path):
    assert shifted[0] in CLEAN
    pd.testing.assert_frame_equal(read(CLEAN.replace(*shifted), tmp_path), EXPECTED)


def test_damaged_files_are_read_or_refused(tmp_path):
    random, outcomes = np.random.default_rng(0), []
    for _ in range(300):
        with contextlib.suppress(InputError):
            outcomes.append(read(damaged(CLEAN.encode(), random), tmp_path).min().min())
    assert 0 < len(outcomes) < 300 and min(outcomes) >= 0


SERIES = {
    "Eiche_Süd_core_1A": pd.Series([1234.4, 999, 0, 9990, 45], range(1995, 2000)),
    "Eiche_Süd_stem_1A": pd.Series(np.arange(1, 26) * 100.0, range(1988, 2013)),
    "=x": pd.Series([500.0, 999], [2008, 2009]),
}


def test_dplpy_reads_our_file_back(tmp_path):
    dplpy = pytest.importorskip("dplpy")
    ids = write_rwl(SERIES, tmp_path / "out.rwl")
    assert len(set(ids.values())) == 3
    for found in (dplpy.readers(str(tmp_path / "out.rwl")), read_rwl(tmp_path / "out.rwl")):
        for name, values in SERIES.items():
            assert found[ids[name]].dropna().to_dict() == close((values.round() / 1000).to_dict(), 1e-9)


@pytest.mark.parametrize("first", [-1003, -12, -3])
def test_early_years_are_written_and_read_back(first, tmp_path):
    write_rwl({"SUBFOSSIL": pd.Series(range(1, 9), range(first, first + 8))}, tmp_path / "out.rwl", 1000)
    assert read_rwl(tmp_path / "out.rwl").iloc[:, 0].to_dict() == dict(enumerate(range(1, 9), first))


def core(widths, last_year=2000, **parts):
    lines = [level(depth) for depth in 0.1 + np.cumsum([0, *widths])]
    return xylem_core.measure(
        section(lines, (2, sum(widths) + 0.2), **parts), pith="top", last_year=last_year
    )


def test_widths_and_other_variables_of_many_sections(tmp_path):
    first, second = (
        core([1, 0.5], missing=[0, 1, 0], vessels=ellipses([1, 1], [-0.5, -1.3], 0.02)),
        core([0.25], 1999),
    )
    xylem_core.export([first, second], "rwl", tmp_path / "w.rwl")
    assert (tmp_path / "w.rwl").read_text().splitlines() == [
        "1section1998  1000     0",
        "1section2000   500 -9999",
        "2section1999   250",
        "2section2000 -9999",
    ]
    xylem_core.export(first, output=tmp_path / "d.rwl", variable="density_mm2", scale=1000)
    assert read_rwl(tmp_path / "d.rwl")["section"].tolist() == [0.5, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": 1000}, "overflows five digits in 1999. .* such as 10"),
        ({"scale": 1e-3}, "rounds to 0, an absent ring, in 2000"),
        ({"variable": "dh_um", "scale": 10}, "no value for 2000"),
        ({"variable": "vessel_count", "scale": 1}, "vessel_count 0 in 2000"),
        ({"variable": "ks"}, "Give the scale"),
        ({"variable": "colour"}, "Choose from"),
    ],
)
def test_values_that_would_read_as_something_else_are_refused(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        xylem_core.export(
            core([1, 0.4], vessels=ellipses(1, -0.5, 0.02)), "rwl", tmp_path / "out.rwl", **options
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("slip", [0, -2])
def test_a_dating_slip_shows_against_a_reference(slip, tmp_path):
    widths = pd.Series(np.random.default_rng(0).integers(200, 900, 60), range(1951, 2011))
    write_rwl({"A": widths, "B": 2 * widths[10:]}, tmp_path / "reference.rwl")
    found = xylem_core.crossdate(
        core(list(widths.loc[1986:2000] / 1000), 2000 + slip), tmp_path / "reference.rwl"
    )
    best = found.loc[found.correlation.idxmax()]
    assert best.tolist() == close([-slip, 15, 1, 1], 1e-6)
    assert verdict(found)[0] == (slip == 0)
    assert ("+2 added" in verdict(found)[1]) == (slip != 0)
