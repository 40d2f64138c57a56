"""From vessels, boundaries and exclusions to the statistics of each ring."""

from pathlib import Path

from xylem_core.anatomy.cells import CellTable
from xylem_core.api.drawing import changed_layers, draw
from xylem_core.api.sources import Source, as_section, cell_table
from xylem_core.progress import Progress, silent
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import DrawingOptions, MeasureOptions
from xylem_core.schema.section import Section
from xylem_core.schema.tables import VESSEL_COLUMNS
from xylem_core.section.store import check_writable
from xylem_core.section.writing import update_section


@takes(drawing=DrawingOptions, options=MeasureOptions)
def measure(
    source: Source,
    *,
    drawing: DrawingOptions,
    options: MeasureOptions,
    save: bool = True,
    cells: CellTable | None = None,
    progress: Progress | None = None,
) -> Measurement:
    """Compute the statistics of each ring.

    Parameters
    ----------
    source
        A section file, a `Section`, the vessels that `segment` gave, or an earlier measurement.
    save
        Store the results and any new drawing in the file.
    cells
        An earlier measurement's `cells`, which saves time if no vessel has changed.
    progress
        Called with the name of a stage and the fraction of it that is done.

    Returns
    -------
    Measurement
        The tables `vessels`, `rings`, `profiles` and `summary`. Each column's name ends in its unit.

    Raises
    ------
    RingError
        If the boundaries, the pith and the dates describe no series of rings.
    """
    progress = progress or silent
    path = source if isinstance(source, str | Path) and save else None
    progress("Reading", 0)
    before = as_section(source)
    if path:
        check_writable(path, overwrite=True)
    progress("Measuring", 0)
    section, layout = draw(before.with_settings(measure=options.over(before.info.settings.measure)), drawing)
    cells = cells or cell_table(source, progress)
    progress("Measuring", 0.6)
    measurement = Measurement(section, cells, layout)
    if path:
        progress("Saving", 0)
        _save(path, before, measurement)
    return measurement


def measured(source: Source, progress: Progress | None = None) -> Measurement:
    """The measurement of a section as it now is, without changing it."""
    return source if isinstance(source, Measurement) else measure(source, save=False, progress=progress)


def _save(path: str | Path, before: Section, measurement: Measurement) -> None:
    section = measurement.drawn
    layers = {
        "vessels": measurement.vessel_table[list(VESSEL_COLUMNS)],
        "rings": measurement.rings,
        "profiles": measurement.profiles,
        "summary": measurement.summary.to_frame().T.infer_objects(),
        **changed_layers(before, section),
    }
    update_section(
        path, layers, measure=section.info.settings.measure, imported=section.info.settings.imported
    )
