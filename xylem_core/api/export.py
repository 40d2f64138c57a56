"""From sections to the files that other programs read."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from xylem_core.api.measure import measured
from xylem_core.api.sources import Source, as_section, cell_table, name_of
from xylem_core.atomic import together
from xylem_core.errors import InputError, XylemError
from xylem_core.formats.outputs import check_output
from xylem_core.formats.tables import Table, write_csv, write_xlsx
from xylem_core.formats.tucson import write_rwl
from xylem_core.progress import Progress, silent
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.names import distinct_names
from xylem_core.schema.tables import RING_COLUMNS, TABLES
from xylem_core.schema.vocabulary import FORMATS

_log = logging.getLogger(__name__)
_BY_SUFFIX = {suffix: name for name, kind in FORMATS.items() for suffix in kind["suffixes"]}
_WIDTHS = ("width_um", "min_width_um", "max_width_um")


@together()
def export(
    sections: Source | Iterable[Source],
    format: str | None = None,
    output: str | Path | None = None,
    *,
    variable: str = "width_um",
    scale: float | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write one or many sections for other programs.

    Each is measured as it now is, with its stored settings, and is not changed.

    Parameters
    ----------
    sections
        What `measure` takes, or several of those.
    format
        csv, xlsx, roxas, rwl or mask. By default it follows from the suffix of `output`.
    output
        A file, or a folder.
    variable, scale
        A .rwl holds this ring column times this scale. Widths, in µm, need no scale.
    progress
        As for `segment`.

    Returns
    -------
    list of Path
        The files written.
    """
    sources = [sections] if isinstance(sections, Source) else list(sections)
    if not sources or output is None:
        raise InputError("Give at least one section, and the file or folder to write.")
    output = Path(output)
    kind = (format or _BY_SUFFIX.get(output.suffix.lower(), "")).lower()
    if kind not in FORMATS:
        raise InputError(f"Give the format of {output}: {', '.join(FORMATS)}.")
    if _BY_SUFFIX.get(output.suffix.lower(), kind) != kind:
        raise InputError(f"{output} is not a name for the format {kind}. Give another name, or a folder.")
    check_output(output, (as_section(source).info for source in sources))
    names = distinct_names([_possible_names(*each) for each in enumerate(sources, 1)])
    named = dict(zip(names, sources, strict=True))

    @lru_cache(1)  # memory holds few sections' vessels at a time
    def get(name: str) -> Measurement:
        (progress or silent)("Exporting", names.index(name) / len(named))
        try:
            found = measured(named[name])
        except XylemError as error:
            error.args = (f"{name}: {error}",) if len(named) > 1 else error.args
            raise
        if kind in ("rwl", "roxas"):
            _warn_of_flags(name, found, kind)
        return found

    if kind == "mask":
        return [_mask(source, name, output, len(named)) for name, source in named.items()]
    if kind == "roxas":
        from xylem_core.formats.roxas.output import write_roxas

        return [path for name in named for path in write_roxas(get(name), name, output)]
    if kind == "csv":
        return _csv(_tables(named, get), output)
    if output.is_dir():
        output /= f"{next(iter(named)) if len(named) == 1 else 'sections'}.{kind}"
    if kind == "xlsx":
        write_xlsx(_tables(named, get), output)
    else:
        _check_variable(variable, scale)
        write_rwl(
            {name: _series(name, get(name), variable) for name in named},
            output,
            1 if scale is None else scale,
        )
    return [output]


def _warn_of_flags(name: str, measurement: Measurement, kind: str) -> None:
    rings = measurement.rings
    if flags := dict.fromkeys(" ".join(rings["flags"][rings["complete"]]).replace("missing", "").split()):
        _log.warning("%s has flags, which the format %s cannot hold: %s.", name, kind, ", ".join(flags))


def _possible_names(number: int, source: Source) -> list[str]:
    """Files of the same name are told apart by their folders, and anything else by a number."""
    folder = Path(os.path.abspath(source)).parent.name if isinstance(source, str | Path) else ""
    longer = f"{folder}_{name_of(source)}".lstrip("_")
    return [name_of(source), longer, f"{number}_{longer}"]


def _tables(names: Iterable[str], get: Callable[[str], Measurement]) -> dict[str, Table]:
    """The small tables whole, and the vessels section by section."""
    small: dict[str, list[pd.DataFrame]] = {
        name: [] for name in ("rings", "profiles", "summary", "exclusions")
    }
    fields: dict[str, None] = {}
    for name in names:
        measurement = get(name)
        exclusions = measurement.exclusions
        tables = {
            "rings": measurement.rings.drop(columns="geometry"),
            "profiles": measurement.profiles,
            "summary": measurement.summary.to_frame().T,
            "exclusions": pd.DataFrame({"reason": exclusions.get("reason"), "area_mm2": exclusions.area}),
        }
        for key, table in tables.items():
            small[key].append(_labelled(table, name))
        fields |= dict.fromkeys(measurement.vessel_table.columns)

    def vessels() -> Iterator[pd.DataFrame]:
        for name in names:
            yield _labelled(get(name).vessel_table.reindex(columns=list(fields)), name)

    legend = [
        (key, c.name, c.unit, c.label, c.meaning) for key, table in TABLES.items() for c in table.values()
    ]
    rings, *rest = ((key, pd.concat(parts, ignore_index=True)) for key, parts in small.items())
    columns = pd.DataFrame(legend, columns=["table", "column", "unit", "label", "meaning"])
    return dict([rings, ("vessels", vessels()), *rest, ("columns", columns)])


def _labelled(table: pd.DataFrame, name: str) -> pd.DataFrame:
    table = table.rename(columns={"section": "section_"})
    table.insert(0, "section", name)
    return table


def _csv(tables: dict[str, Table], output: Path) -> list[Path]:
    """In a folder each table has its own name. NAME.csv gets the rings, and NAME_vessels.csv the vessels."""
    paths = [output / f"{key}.csv" for key in tables]
    if output.suffix.lower() == ".csv":
        paths = [output if key == "rings" else output.with_stem(f"{output.stem}_{key}") for key in tables]
    for table, path in zip(tables.values(), paths, strict=True):
        write_csv(table, path)
    return paths


def _check_variable(variable: str, scale: float | None) -> None:
    numeric = [name for name, column in RING_COLUMNS.items() if column.dtype == "float64" or "count" in name]
    if variable not in numeric:
        raise InputError(f"There is no ring variable {variable}. Choose from {', '.join(numeric)}.")
    if scale is None and variable not in _WIDTHS:
        raise InputError(
            f"A .rwl holds whole numbers up to 99999. Give the scale to multiply {variable} by, such as 1 or "
            "1000, and keep it with the file."
        )


def _series(name: str, measurement: Measurement, variable: str) -> pd.Series:
    """By year. Only a missing ring is 0."""
    rings = measurement.rings
    absent = np.array([ring.missing for ring in measurement.layout.rings], bool)
    values = rings[variable].astype(float)
    if len(zeros := rings["year"][rings["complete"] & ~absent & (values == 0)].dropna()):
        raise InputError(
            f"{name} has {variable} 0 in {zeros.iloc[0]}, which would mean an absent ring. Export CSV."
        )
    return values.mask(absent, 0).set_axis(rings["year"])[rings["complete"].to_numpy()]


def _mask(source: Source, name: str, output: Path, count: int) -> Path:
    from xylem_core.formats.label_mask import write_label_mask

    if output.suffix.lower() not in _BY_SUFFIX:
        output /= f"{name}_labels.tif"
    elif count > 1:
        raise InputError("Each section has its own mask. Give a folder, not a file name.")
    check_output(output, [as_section(source).info])
    cells = cell_table(source)
    write_label_mask(cells.outlines, cells.columns["vessel_id"], as_section(source).info, output)
    return output
