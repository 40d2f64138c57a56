"""Sample sheets, as people type them and spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas

from xylem_core.errors import InputError
from xylem_core.imaging.formats import IMAGE_SUFFIXES
from xylem_core.schema.names import folded
from xylem_core.schema.options import check_year
from xylem_core.study.samples import Sample

# Each column's headings, in lower case and without spaces or punctuation.
_MICRONS = "(um|microns?|micromet(er|re)s?)((per)?(px|pixel))?"
_HEADINGS = {
    "image": "images?|(image)?(file(name)?|path)|imagename|sectionfile",
    "pixel_size": f"(pixel|px)size((in)?{_MICRONS})?|um(per)?(px|pixel)",
    "last_year": "(last|outer|outermost|end)year",
    "pith": "pith(side)?",
    "mask": "mask(file)?",
    "site": "site(id|name|code)?",
    "tree": "tree(id|no|nr|number|name)?",
    "core": "core(id|no|nr|number|name)?",
}
_PITH = r"top|bottom|left|right|-?\d+(\.\d+)?,-?\d+(\.\d+)?"


class _Grid(NamedTuple):
    rows: list[list[str]]
    separator: str = ""


def read_sheet(path: Path) -> list[Sample]:
    """The samples of a CSV or xlsx file. Paths in it start from its own folder."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give a folder of images, or a sample sheet as CSV or xlsx.")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"{path} is one image. Give its folder or a sample sheet, or use `xylem analyze`.")
    grids = _workbook(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _text(path)
    headers = [
        (grid, top) for grid in grids for top, row in enumerate(grid.rows) if "image" in map(_role, row)
    ]
    if not headers:
        raise InputError(f"{path} has no column headed 'image'. Add one with the names of the image files.")
    # The header is the row, under the separator, that names most columns. Titles may stand above it.
    grid, top = max(headers, key=lambda place: _fit(place[0].rows[place[1]]))
    header = grid.rows[top]
    columns = _columns(header, path)
    rows = {
        number: row
        for number, row in enumerate(grid.rows[top + 1 :], top + 2)
        if any(row)
        and row != header
        and not (row[0].startswith("#") and not any(row[1:]) and "." not in row[0])
    }
    if not rows:
        raise InputError(f"{path} lists no images under its header.")
    samples = []
    for number, row in rows.items():
        try:
            samples.append(_sample(_cells(columns, row, grid.separator), path.resolve().parent))
        except (ValueError, InputError) as error:
            raise InputError(f"{path}, row {number}: {error}") from error
    return samples


def _text(path: Path) -> list[_Grid]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from error
    try:
        # Not pandas, which pads short rows, and so hides the row that a decimal comma made longer.
        readers = {s: csv.reader(io.StringIO(text), delimiter=s, skipinitialspace=True) for s in ",;\t|"}
        return [_Grid([[cell.strip() for cell in row] for row in rows], s) for s, rows in readers.items()]
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Save it as 'CSV UTF-8' or as xlsx.") from error


def _workbook(path: Path) -> list[_Grid]:
    try:
        book = pandas.ExcelFile(
            path, "openpyxl", engine_kwargs={"read_only": False}
        )  # or merged cells go unseen
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"{path} is not a readable workbook ({error}). Save it again as xlsx or CSV."
        ) from error
    grids = []
    for sheet in (sheet for sheet in book.book.worksheets if sheet.sheet_state == "visible"):
        cells = pandas.read_excel(book, sheet.title, header=None, dtype=str, keep_default_na=False).fillna("")
        for merged in sheet.merged_cells.ranges:  # such as one tree beside its several images
            block = np.s_[merged.min_row - 1 : merged.max_row, merged.min_col - 1 : merged.min_col]
            cells.iloc[block] = "".join(cells.iloc[block].to_numpy()[:1].ravel())
        grids.append(
            _Grid(cells.map(lambda cell: cell.strip().removesuffix(" 00:00:00")).to_numpy().tolist())
        )
    return grids


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading)).replace("μ", "u")


def _role(heading: str) -> str | None:
    plain = _plain(heading)
    return next((name for name, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain)), None)


def _fit(row: list[str]) -> tuple[int, int]:
    return sum(_role(cell) is not None for cell in row), sum(map(bool, row))


def _columns(header: list[str], path: Path) -> list[str]:
    columns = [_role(heading) or heading for heading in header]
    for heading in header:
        if _plain(heading).startswith("pixelsize") and not _role(heading):
            raise InputError(f"{path} has a column '{heading}'. Head it 'pixel size', and give µm per pixel.")
    name, count = Counter(filter(None, columns)).most_common(1)[0]
    if count > 1:
        twins = [repr(heading) for heading, column in zip(header, columns, strict=True) if column == name]
        raise InputError(f"{path} has the column {name} twice, as {' and '.join(twins)}. Rename one.")
    return columns


def _cells(columns: list[str], row: list[str], separator: str) -> dict[str, str]:
    if any("\n" in cell and cell.count(separator) >= len(columns) - 1 for cell in row if separator):
        raise ValueError("a cell swallows the rows after it. Close its quote.")
    if separator == "," and len(row) > len(columns):
        split = "pixel_size" in columns and re.fullmatch(
            r"\d+,\d+", ",".join(row[columns.index("pixel_size") :][:2])
        )
        if split or any(row[len(columns) :]):
            raise ValueError(
                "it has more cells than the header. Write 0.88, not 0,88, and quote text with commas."
            )
    if any(row[len(columns) :]):
        raise ValueError("it has more cells than the header. Give every column a heading.")
    if separator == ";":  # spreadsheets use semicolons where the comma is the decimal mark
        row = [
            cell.replace(",", ".") if re.fullmatch(r"-?\d+,\d+", cell) and column != "pith" else cell
            for column, cell in zip(columns, row, strict=False)
        ]
    return {column: cell for column, cell in zip(columns, row + [""] * len(columns), strict=False) if column}


def _sample(cells: dict[str, str], folder: Path) -> Sample:
    image, size, year, pith, mask = (
        "" if (cell := cells.pop(column, "")).lower() in ("na", "n/a", "#n/a", "-") else cell
        for column in ("image", "pixel_size", "last_year", "pith", "mask")
    )
    if not image:
        raise ValueError("it names no image. Fill that in, or delete the row.")
    return Sample(
        _find(folder, image),
        _pixel_size(size) if size else None,
        _year(year) if year else None,
        check_pith(pith),
        _find(folder, mask) if mask else None,
        cells,
    )


def check_pith(text: str) -> str | None:
    """The pith as typed, in its plain form, or None if it is empty."""
    pith = re.sub(r"\s", "", text.lower())
    if pith and not re.fullmatch(_PITH, pith):
        raise InputError(f"the pith is '{text}'. Give top, bottom, left, right, or COLUMN,ROW in pixels.")
    return pith or None


def _pixel_size(text: str) -> float:
    """No micrograph has pixels of a millimetre, so a comma is always the decimal mark."""
    number = re.fullmatch(r"\+?(\d*[.,]?\d+(e[-+]?\d+)?)\s*([uμ]m(\s*/\s*(px|pixel))?)?", folded(text))
    if not number or not 0 < (size := float(number[1].replace(",", "."))) < math.inf:
        raise ValueError(f"the pixel size is '{text}'. Give a positive number of µm per pixel.")
    return size


def _year(text: str) -> int:
    number = re.fullmatch(r"([-+]?\d{1,5})([.,]00?)?", text.replace("−", "-"))
    if not number:
        raise ValueError(f"the last year is '{text}'. Give a whole number, such as 2019.")
    return check_year(int(number[1]))


def _find(folder: Path, name: str) -> Path:
    """The file meant, though typed with backslashes, in another letter case or without its suffix."""
    path = folder / name.replace("\\", "/")
    try:
        if not path.is_file() and path.parent.is_dir():
            images = [file for file in path.parent.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES]
            found = [file for file in images if folded(path.name) in (folded(file.name), folded(file.stem))]
            path = found[0] if len(found) == 1 else path
        return path.resolve()
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{name[:60]!r} cannot be the name of a file. Look for an unclosed quote."
        ) from error
