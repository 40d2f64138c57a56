"""CSV and Excel tables in which text stays text."""

import io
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
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with atomic_path(path) as temporary:
        packed = io.BytesIO()  # a zip file that fails on a full disk would complain again when it is freed
        book = Workbook(
            packed,
            {
                "constant_memory": True,
                "tmpdir": temporary.parent,
                "nan_inf_to_errors": True,
                "use_zip64": True,
            },
        )
        for name, table in sheets.items():
            _add_sheets(book, name, table)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        temporary.write_bytes(packed.getbuffer())


def _add_sheets(book: Any, name: str, table: Table) -> None:
    written, sheet = 0, None
    for chunk in _chunks(table):
        for row in chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist() or [None]:
            if sheet is None or (row and written and not written % _SHEET_ROWS):
                sheet = book.add_worksheet(f"{name} {written // _SHEET_ROWS + 1}" if written else name)
                sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, map(str, chunk.columns))
            if row:
                sheet.write_row(written % _SHEET_ROWS + 1, 0, row)
                written += 1
