"""The study's tables: every row carries its section's name and the sample sheet's columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas

from xylem_core.errors import InputError
from xylem_core.formats.tables import write_csv
from xylem_core.formats.tucson import write_rwl
from xylem_core.schema.columns import dtypes
from xylem_core.schema.tables import RING_COLUMNS, SUMMARY_COLUMNS, VESSEL_COLUMNS
from xylem_core.section import iter_vessels, read_table
from xylem_core.study.pipeline import CACHE, Outcome, Plan
from xylem_core.study.samples import Sample, series_names
from xylem_core.study.series import in_series, unbroken_widths, widths_differ

_FILES = ("sections.csv", "rings.csv", "vessels.csv", "series.csv", "widths.rwl", "index.html")
_TAKEN = {*RING_COLUMNS, *SUMMARY_COLUMNS, *VESSEL_COLUMNS}
_TAKEN |= {"section", "series", "status", "message", "pixel_size_um", "in_series", "rwl_id"}


@dataclass
class Study:
    """The tables of a batch. The vessels, which may not fit in memory, are in vessels.csv in its folder."""

    folder: Path
    sections: pandas.DataFrame  # one row for each image
    rings: pandas.DataFrame  # one for each ring of each image
    series: pandas.DataFrame  # one for each core and year

    @property
    def failed(self) -> pandas.DataFrame:
        """The rows of `sections` that are in no other table."""
        return self.sections[self.sections.status == "failed"]


def check_folder(folder: Path, source: Path) -> None:
    """A study's files are replaced at each run, so none may be a file of the user's own."""
    ours = [folder / name for name in _FILES]
    taken = [path for path in ours if path.exists() and not (folder / CACHE).is_dir()]
    if taken or source.resolve() in ours:
        raise InputError(f"The study would replace {[*taken, source][0]}. Give it a folder of its own.")
    (folder / CACHE).mkdir(parents=True, exist_ok=True)


def write_tables(samples: list[Sample], outcomes: list[Outcome], plan: Plan) -> Study:
    """Write the study's CSV and .rwl files."""
    labels = _labels(samples)
    paths = {n: samples[n].section for n, outcome in enumerate(outcomes) if outcome.status != "failed"}

    results = pandas.DataFrame([outcome.summary for outcome in outcomes], labels.index)
    sections = labels.assign(
        status=[outcome.status for outcome in outcomes],
        message=[outcome.error or " ".join(outcome.notes) for outcome in outcomes],
    ).join(_typed(results, {"pixel_size_um": "float64"} | dtypes(SUMMARY_COLUMNS)))

    def labelled(place: int | None, table: pandas.DataFrame, types: dict[str, str]) -> pandas.DataFrame:
        repeated = labels.loc[[place] * len(table)].reset_index(drop=True)
        return repeated.join(_typed(table, types).reset_index(drop=True))

    tables = {None: pandas.DataFrame()} | {
        n: read_table(path, "rings").dropna(subset="ring").sort_values("ring") for n, path in paths.items()
    }
    rings = pandas.concat(
        [labelled(n, table, dtypes(RING_COLUMNS)) for n, table in tables.items()], ignore_index=True
    )
    rings["in_series"] = in_series(rings, sections.set_index("section").pixel_size_um)
    of_sections = pandas.Series([" ".join(outcome.flags) for outcome in outcomes], sections.section)
    sections["flags"] = _with_flags(sections["flags"], of_sections.to_numpy())
    rings["flags"] = _with_flags(rings["flags"], rings.section.map(of_sections))
    rings["flags"] = _with_flags(rings["flags"], widths_differ(rings).map({True: "widths_differ", False: ""}))
    series = (
        rings[rings.in_series].drop(columns="in_series").sort_values(["series", "year"], ignore_index=True)
    )

    def vessels() -> Iterator[pandas.DataFrame]:
        yield labelled(None, pandas.DataFrame(), dtypes(VESSEL_COLUMNS)).assign(in_series=False)
        for place, path in paths.items():
            own = rings[rings.section == samples[place].name].set_index("ring")
            for chunk in iter_vessels(path):
                table = labelled(place, chunk, dtypes(VESSEL_COLUMNS))
                table["flags"] = own["flags"].reindex(table.ring).fillna(sections["flags"][place]).to_numpy()
                yield table.assign(in_series=table.ring.isin(own.index[own.in_series]) & ~table.excluded)

    for name, table in (("sections", sections), ("rings", rings), ("vessels", vessels())):
        write_csv(table, plan.folder / f"{name}.csv")
    series.insert(2, "rwl_id", _write_widths(series, plan.folder / "widths.rwl"))
    write_csv(series, plan.folder / "series.csv")
    return Study(plan.folder, sections, rings, series)


def _with_flags(flags: pandas.Series, more: Any) -> pandas.Series:
    return (flags.fillna("") + " " + pandas.array(more, "string")).str.strip()


def _labels(samples: list[Sample]) -> pandas.DataFrame:
    own = pandas.DataFrame([sample.labels for sample in samples], range(len(samples)), dtype="string")
    own = own.rename(columns=lambda name: f"sheet_{name}" if name in _TAKEN else name)
    first = {"section": [sample.name for sample in samples], "series": series_names(samples)}
    return pandas.DataFrame(first).join(own)


def _typed(table: pandas.DataFrame, types: dict[str, str]) -> pandas.DataFrame:
    """Exactly these columns, in types that can be empty."""
    nullable = {"int64": "Int64", "bool": "boolean"}
    return (
        pandas.DataFrame(table)
        .reindex(columns=list(types))
        .astype({n: nullable.get(t, t) for n, t in types.items()})
    )


def _write_widths(series: pandas.DataFrame, path: Path) -> list[str]:
    """Gives the id under which each row stands in the file."""
    if not (pieces := unbroken_widths(series)):
        path.unlink(missing_ok=True)
        return []
    ids = write_rwl(pieces, path)
    return [ids[name] for name, widths in pieces.items() for _ in widths]
