"""The commands that export, import and repair section files."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import xylem_core
from xylem_core.cli.arguments import Overwrite, PixelSize, Reference, SectionPath, output_option
from xylem_core.cli.console import progress_bar
from xylem_core.schema.vocabulary import FORMATS

_log = logging.getLogger(__name__)


def export(
    sections: Annotated[list[Path], Argument(help="One or more section files (.gpkg).")],
    output: Annotated[Path, output_option("A file, or a folder.")],
    format: Annotated[
        str | None, Option(metavar="KIND", help=f"{', '.join(FORMATS)}. Default: by suffix.")
    ] = None,
    variable: Annotated[str, Option(help="The ring column that a .rwl holds.")] = "width_um",
    scale: Annotated[float | None, Option(help="Multiply by this for a .rwl. Widths need none.")] = None,
) -> None:
    """Write tables, ROXAS files, a Tucson .rwl or a label mask."""
    with progress_bar() as progress:
        paths = xylem_core.export(sections, format, output, variable=variable, scale=scale, progress=progress)
    written = ", ".join(map(str, paths)) if len(paths) < 10 else f"{len(paths)} files to {output}"
    _log.info("Wrote %s.", written)


def report(
    section: SectionPath,
    output: Annotated[Path | None, output_option("Default: SECTION.html.")] = None,
    reference: Reference = None,
) -> None:
    """Write one self-contained HTML page about a section."""
    with progress_bar() as progress:
        output = xylem_core.report(section, output, reference=reference, progress=progress)
    _log.info("Wrote %s.", output)


def import_project(
    project: Annotated[Path, Argument(help="Any file of the project, or a folder that holds only it.")],
    output: Annotated[Path | None, output_option("Default: NAME.gpkg in this folder.")] = None,
    pixel_size: PixelSize = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a ROXAS AI or classic ROXAS project into a section file."""
    with progress_bar() as bar:
        output = xylem_core.import_roxas(
            project, output, pixel_size=pixel_size, overwrite=overwrite, progress=bar
        )
    _log.info("Wrote %s.", output)


def recalibrate(
    section: SectionPath, pixel_size: Annotated[float, Option(metavar="UM", help="The right µm per pixel.")]
) -> None:
    """Correct a section's pixel size, keeping all drawn work."""
    xylem_core.recalibrate(section, pixel_size)
    _log.info("%s now has %g µm per pixel. Run `xylem measure` for its ring statistics.", section, pixel_size)


def relink(
    section: SectionPath,
    image: Annotated[Path, Argument(help="Where its image is now.")],
    force: Annotated[bool, Option("--force", help="Accept the same picture saved as another file.")] = False,
) -> None:
    """Tell a section where its image has moved."""
    xylem_core.relink_image(section, image, force)
    _log.info("%s now refers to %s.", section, image)
