"""`xylem suggest`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from xylem_core.cli.console import progress_bar
from xylem_core.cli.segment import DeviceOption

_log = logging.getLogger(__name__)


def suggest(
    section: Annotated[Path, typer.Argument(help="A section file from 'xylem segment'.")],
    accept: Annotated[
        bool, typer.Option("--accept", help="Accept them all unseen. The section file records that.")
    ] = False,
    device: DeviceOption = "auto",
) -> None:
    """Propose ring boundaries, the pith and damaged areas."""
    from xylem_core.jobs.suggest import suggest

    with progress_bar() as progress:
        found = suggest(section, accept, progress, device)
    _log.info(
        "%s %d boundaries, %d damaged areas and %s pith.%s",
        "Accepted" if accept else "Suggested",
        len(found.boundaries),
        len(found.exclusions),
        "the" if len(found.pith) else "no",
        "" if accept else " They count once you accept them, in QGIS or with --accept.",
    )
