import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xylem_core.errors import InputError
from xylem_core.study.samples import Sample, folder_samples, named, series_names
from xylem_core.study.sheet import read_sheet

CLEAN = """image,pixel_size,tree,site,last_year,pith,dbh
img/a.jpg,0.88,007,Zürich,2019,top,31.5
img/b.jpg,2,8,,,,
"""
SEMICOLONS = CLEAN.replace(",", ";").replace("0.88", "0,88").replace("31.5", "31,5")
SAVED = {
    "clean": CLEAN,
    "excel in europe": "\ufeff" + SEMICOLONS.replace("\n", "\r\n"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Images,,,\nBeech, spring campaign\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "short rows": CLEAN.replace("8,,,,", "8"),
    "spaces": CLEAN.replace(",", " , "),
    "headings": "File name,Pixel size (µm/px),Tree ID,SITE,Last Year,Pith side,dbh\n"
    + CLEAN.split("\n", 1)[1],
    "typed": CLEAN.replace("0.88", '"0,88 µm"').replace("2019,top", "2019.0,Top").replace("8,,,", "8,,NA,-"),
    "windows paths": CLEAN.replace("img/a.jpg", "img\\A.JPG").replace("b.jpg", "b"),
    "comment and repeated header": CLEAN + "# checked twice\n" + CLEAN.split("\n")[0],
}


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "img").mkdir()
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / "img" / name).touch()
    return [
        Sample(
            tmp_path / "img/a.jpg", 0.88, 2019, "top", labels={"tree": "007", "site": "Zürich", "dbh": "31.5"}
        ),
        Sample(tmp_path / "img/b.jpg", 2, labels={"tree": "8", "site": "", "dbh": ""}),
    ]


def read(text, folder):
    (folder / "sheet.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheet(folder / "sheet.csv")


@pytest.mark.parametrize("form", SAVED)
def test_every_form_reads_as_the_clean_one(form, expected, tmp_path):
    assert read(SAVED[form], tmp_path) == expected


def test_a_workbook_with_notes_in_front(expected, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Spring campaign"],
        [],
        CLEAN.split("\n")[0].upper().replace("DBH", "dbh").split(","),
        ["img/a.jpg", 0.88, "007", "Zürich", 2019, "top", 31.5],
        ["img/b.jpg", 2, 8],
    ):
        sheet.append(row)
    book.save(tmp_path / "sheet.XLSX")
    assert read_sheet(tmp_path / "sheet.XLSX") == expected
    sheet.merge_cells("C4:C5")
    book.save(tmp_path / "merged.xlsx")
    assert [sample.labels["tree"] for sample in read_sheet(tmp_path / "merged.xlsx")] == ["007", "007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("", "no column headed 'image'"),
        ("image,tree\n\n", "lists no images"),
        (CLEAN.replace("2,8", "2,5,8"), "row 3: it has more cells"),
        (CLEAN.replace("0.88", "880 nm"), "row 2: the pixel size is '880 nm'"),
        (CLEAN.replace("0.88", "0"), "row 2: the pixel size"),
        (CLEAN.replace("2019", "2.019"), "row 2: the last year"),
        (CLEAN.replace("top", "north"), "row 2: the pith is 'north'"),
        (CLEAN.replace("img/b.jpg", ""), "row 3: it names no image"),
        (CLEAN.replace("pixel_size", "pixel size (mm)"), "give µm"),
        (CLEAN.replace("dbh", "File"), "column image twice"),
        (CLEAN.replace("Zürich", '"Zürich'), "row 2: .*quote"),
    ],
)
def test_an_unclear_sheet_names_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(text, tmp_path)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(0, len(CLEAN)), st.text(',;"\n\r\t\0 .-e9#/\\µ²', max_size=3)), max_size=4)
)
def test_a_mangled_sheet_is_read_or_refused(tmp_path_factory, edits):
    text = CLEAN
    for place, insert in edits:
        text = text[:place] + insert + text[place + 1 :]
    try:
        samples = named(read(text, tmp_path_factory.getbasetemp()))
    except InputError:
        return
    assert all(sample.pixel_size is None or sample.pixel_size > 0 for sample in samples)


def test_images_of_the_same_name_get_their_own_sections(tmp_path):
    paths = ["north/1.jpg", "south/1.jpg", "north/2.jpg", "north/2.tif", "north/3.jpg"]
    names = [sample.name for sample in named([Sample(tmp_path / path) for path in paths])]
    assert names == ["north_1", "south_1", "north_2.jpg", "north_2.tif", "3"]
    with pytest.raises(InputError, match="each image once"):
        named([Sample(tmp_path / "a.jpg")] * 2)


def test_a_folder_gives_its_images_only(tmp_path):
    for name in (
        "B.TIF",
        "a.jpg",
        "._a.jpg",
        "a.jpg.aux.xml",
        "Thumbs.db",
        "c.czi",
        "a_annotated.jpg",
        "a.cells.png",
        "b_mask.png",
    ):
        (tmp_path / name).touch()
    assert [sample.image.name for sample in folder_samples(tmp_path)] == ["B.TIF", "a.jpg", "c.czi"]


def test_cores_are_told_apart_by_site_tree_and_core(tmp_path):
    rows = ["a,Alp,1,", "b,ALP,1,", "c,Alp,1,2", "d,Alp,1_2,", "e,Jura,1,", "f,Alp,,", "g,Alp,,"]
    samples = named(read("\n".join(["image,site,tree,core", *rows]), tmp_path))
    assert series_names(samples) == ["Alp_1", "Alp_1", "Alp_1_2", "Alp_1_2+", "Jura_1", "f", "g"]
