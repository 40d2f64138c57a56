"""What a column of a table is. Writers, QGIS aliases and the docs are made from such declarations."""

from typing import Any, NamedTuple


class Summary(NamedTuple):
    """How a ring's figure follows from its cells: a rule of `anatomy.statistics`, and the column it reads."""

    rule: str
    of: str = "completed_area_um2"


class Column(NamedTuple):
    """`dtype` is a pandas dtype; `roxas` names the classic ROXAS column that corresponds."""

    name: str
    label: str
    unit: str
    meaning: str
    dtype: str = "float64"
    roxas: str = ""
    summary: Summary | None = None

    @property
    def title(self) -> str:
        """The label with its unit, for aliases, table headers and chart axes."""
        return f"{self.label} ({self.unit})" if self.unit else self.label


Columns = dict[str, Column]


def by_name(*columns: Column) -> Columns:
    """The columns of one table, in order."""
    return {column.name: column for column in columns}


def dtypes(columns: Columns) -> dict[str, str]:
    """The pandas type of each column."""
    return {name: column.dtype for name, column in columns.items()}


def printed(value: Any) -> str:
    """Four significant digits, for reading."""
    import pandas

    if pandas.isna(value):
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
