"""CSV and Excel tables in which text stays text."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from xylem_core.atomic import atomic_path

Table: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]  # whole, or in parts with the same columns
_CHUNK = 20_000
_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_FORMULA = r"^(?![+-]?\d+([.,]\d+)?([eE][+-]?\d+)?\Z)(?=\s*[=+\-@]|[\t\r])"  # a signed number is no formula


def _chunks(table: Table) -> Iterable[pd.DataFrame]:
    for part in [table] if isinstance(table, pd.DataFrame) else table:
        for start in range(0, max(len(part), 1), _CHUNK):
            yield pd.DataFrame(part.iloc[start : start + _CHUNK]).drop(columns="geometry", errors="ignore")


def write_csv(table: Table, path: str | Path) -> None:
    """UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        for number, chunk in enumerate(_chunks(table)):
            texts = chunk.select_dtypes(["object", "string", "category"]).astype(object)
            chunk[texts.columns] = texts.replace(_FORMULA, "'", regex=True)
            header = [re.sub(_FORMULA, "'", str(name)) for name in chunk.columns]
            chunk.to_csv(file, index=False, header=not number and header)


def write_xlsx(sheets: Mapping[str, Table], path: str | Path) -> None:
    """A table that is too long for one sheet goes on in "name 2"."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"
        return text

    book = Workbook(write_only=True)
    for name, table in sheets.items():
        written, sheet = 0, None
        for chunk in _chunks(table):
            for row in chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist() or [None]:
                if sheet is None or (row and written and not written % _SHEET_ROWS):
                    sheet = book.create_sheet(f"{name} {written // _SHEET_ROWS + 1}" if written else name)
                    sheet.freeze_panes = "A2"
                    sheet.append([cell(str(column)) for column in chunk.columns])
                if row:
                    sheet.append([cell(value) for value in row])
                    written += 1
    with atomic_path(path) as temporary:
        book.save(temporary)
