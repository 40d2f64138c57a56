"""docs/columns.md against the declarations. Run this file as a script to bring its tables up to date."""

import re
from pathlib import Path

from xylem_core.schema.flags import FLAGS
from xylem_core.schema.tables import RING_COLUMNS, TABLES

PAGE = Path(__file__).resolve().parents[2] / "docs/columns.md"


def generated(name):
    if name == "flags":
        header, rows = ["Flag", "Meaning"], [(f"`{flag}`", meaning) for flag, meaning in FLAGS.items()]
        shared = []
    else:
        columns = TABLES[name].values()
        shared = [c for c in columns if name in ("profiles", "summary") and RING_COLUMNS.get(c.name) == c]
        header = ["Column", "Unit", "Meaning", "ROXAS"]
        rows = [
            (f"`{c.name}`", c.unit, f"{c.label}. {c.meaning}", c.roxas) for c in columns if c not in shared
        ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
    return table + (f"\nAs for rings: {', '.join(f'`{c.name}`' for c in shared)}.\n" if shared else "")


def refreshed(text):
    return re.subn(
        r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
        lambda m: m[1] + generated(m[2]) + m[3],
        text,
        flags=re.S,
    )


def test_the_page_lists_every_column_and_flag_as_declared():
    text = PAGE.read_text("utf-8")
    assert refreshed(text) == (text, len(TABLES) + 1), f"run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text("utf-8"))[0], "utf-8")
