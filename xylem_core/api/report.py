"""From a section to one page that shows all about it."""

from pathlib import Path

import pandas as pd

from xylem_core.api.measure import measured
from xylem_core.api.sources import Source, as_section, name_of
from xylem_core.atomic import atomic_path
from xylem_core.errors import InputError
from xylem_core.formats.outputs import check_output
from xylem_core.formats.tucson import read_rwl
from xylem_core.progress import Progress, silent
from xylem_core.rings.crossdating import compare


def report(
    section: Source,
    output: str | Path | None = None,
    *,
    reference: str | Path | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write one self-contained HTML page about a section.

    Parameters
    ----------
    section
        What `measure` takes.
    output
        The page. By default it goes beside the section file.
    reference
        A .rwl file to check the dating against.
    progress
        As for `segment`.

    Returns
    -------
    Path
        The page.
    """
    from xylem_core.formats.report.page import page

    if output is None and not isinstance(section, str | Path):
        raise InputError("Give the name of the report, since this section has no file.")
    output = Path(str(section)).with_suffix(".html") if output is None else Path(output)
    check_output(output, [as_section(section).info], [reference])
    measurement = measured(section, progress)
    (progress or silent)("Drawing", 0)
    comparison = None if reference is None else crossdate(measurement, reference)
    text = page(measurement, name_of(section), comparison)
    with atomic_path(output) as temporary:
        temporary.write_text(text, "utf-8")
    return output


def crossdate(section: Source, reference: str | Path, lags: int = 10) -> pd.DataFrame:
    """Compare a section's ring widths with a chronology.

    Parameters
    ----------
    section
        What `measure` takes.
    reference
        A .rwl file.
    lags
        The greatest number of years to add to the dating, or to take from it.

    Returns
    -------
    DataFrame
        For each `lag`, the `years` compared, the `correlation`, and the `gleichlaeufigkeit` from 0 to 1.
    """
    series, rings = read_rwl(reference), measured(section).rings
    widths = rings[rings["complete"] & rings["year"].notna()].set_index("year")["width_um"]
    if widths.empty:
        raise InputError(
            "There are no dated rings to compare with the reference. Give a last year, if only a guess."
        )
    return compare(widths, series, lags)
