"""`xylem export`, `xylem report` and `xylem import`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from xylem_core.cli.console import progress_bar
from xylem_core.cli.measure import ReferenceOption, SectionArgument
from xylem_core.cli.segment import OverwriteOption

_log = logging.getLogger(__name__)


def export(
    sections: Annotated[list[Path], typer.Argument(help="One or more section files (.gpkg).")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A file, or a folder.")],
    format: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="csv, xlsx, roxas, rwl or mask. Default: by the suffix."),
    ] = None,
    variable: Annotated[str, typer.Option(help="The ring column that a .rwl holds.")] = "width_um",
    scale: Annotated[
        float | None, typer.Option(help="Multiply by this for a .rwl. Needed for all but widths.")
    ] = None,
) -> None:
    """Write tables, ROXAS files, a Tucson .rwl or a label mask."""
    from xylem_core.jobs import export as job

    with progress_bar() as progress:
        paths = job.export(sections, format, output, variable=variable, scale=scale, progress=progress)
    _log.info(
        "Wrote %s.", ", ".join(map(str, paths)) if len(paths) < 10 else f"{len(paths)} files to {output}"
    )


def report(
    section: SectionArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: SECTION.html.")] = None,
    reference: ReferenceOption = None,
) -> None:
    """Write one self-contained HTML page about a section."""
    from xylem_core.jobs import report as job

    with progress_bar() as progress:
        output = job.report(section, output, reference=reference, progress=progress)
    _log.info("Wrote %s.", output)


def import_project(
    project: Annotated[Path, typer.Argument(help="Any file of the project, or a folder that holds only it.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: NAME.gpkg in this folder.")
    ] = None,
    pixel_size: Annotated[
        float | None, typer.Option(metavar="UM", help="µm per pixel, in place of a ROXAS AI project's own.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Turn a ROXAS AI or classic ROXAS project into a section file."""
    from xylem_core.jobs.importing import import_roxas

    with progress_bar() as progress:
        output = import_roxas(project, output, pixel_size=pixel_size, overwrite=overwrite, progress=progress)
    _log.info("Wrote %s.", output)
