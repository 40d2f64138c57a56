"""From vessels, boundaries and exclusions to the statistics of each ring."""

from pathlib import Path

from xylem_core.anatomy.cells import CellTable
from xylem_core.api.drawing import changed_layers, draw
from xylem_core.api.sources import Source, as_section, cell_table, folder_of
from xylem_core.progress import Progress, silent
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import DrawingOptions, MeasureOptions
from xylem_core.schema.section import Section
from xylem_core.schema.tables import VESSEL_COLUMNS
from xylem_core.section.store import undisturbed
from xylem_core.section.writing import write_results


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

    def run() -> Measurement:
        progress("Reading", 0)
        before = as_section(source)
        progress("Measuring", 0)
        section = before.with_settings(measure=options.over(before.info.settings.measure))
        section, layout = draw(section, drawing, folder_of(source))
        table = cells or cell_table(source, progress)
        progress("Measuring", 0.6)
        measurement = Measurement(section, table, layout)
        if path:
            progress("Saving", 0)
            _save(path, before, measurement)
        return measurement

    path = source if isinstance(source, str | Path) and save else None
    return undisturbed(path, run) if path else run()


def measured(source: Source, progress: Progress | None = None) -> Measurement:
    """The measurement of a section as it now is, without changing it."""
    return source if isinstance(source, Measurement) else measure(source, save=False, progress=progress)


def _save(path: str | Path, before: Section, measurement: Measurement) -> None:
    section = measurement.drawn
    layers = {
        "vessels": measurement.vessel_table[list(VESSEL_COLUMNS)],
        "snapped_boundaries": section.snapped_boundaries,
        "rings": measurement.rings,
        "profiles": measurement.profiles,
        "summary": measurement.summary.to_frame().T.infer_objects(),
        **changed_layers(before, section),
    }
    write_results(
        path, layers, measure=section.info.settings.measure, imported_at=section.info.settings.imported_at
    )
