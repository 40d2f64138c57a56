"""`xylem batch`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from xylem_core.cli import measure, segment
from xylem_core.cli.console import progress_bar
from xylem_core.errors import XylemError

_log = logging.getLogger(__name__)


def batch(
    source: Annotated[Path, typer.Argument(help="A folder of images, or a sample sheet as CSV or xlsx.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The study's folder.")],
    pixel_size: segment.PixelSizeOption = None,
    last_year: measure.LastYearOption = None,
    pith: measure.PithOption = None,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Propose boundaries and damage, to confirm in QGIS.")
    ] = False,
    accept_suggestions: Annotated[
        bool, typer.Option("--accept-suggestions", help="Take them unchecked, where no boundary is drawn.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask scheduler's workers.")
    ] = None,
    device: Annotated[
        str, typer.Option(help="auto, cpu, cuda, cuda:N or mps. A list such as cuda:0,cuda:1 uses them all.")
    ] = "auto",
    model: segment.ModelOption = None,
    tta: segment.TtaOption = True,
    scale: segment.ScaleOption = None,
    tile_size: segment.TileSizeOption = None,
    overlap: segment.OverlapOption = None,
    min_area: segment.MinAreaOption = None,
    max_area: segment.MaxAreaOption = None,
    group_distance: measure.GroupDistanceOption = None,
    sectors: measure.SectorsOption = None,
    earlywood_area: measure.EarlywoodAreaOption = None,
    earlywood_position: measure.EarlywoodPositionOption = None,
) -> None:
    """Segment and measure a whole study into one set of tables.

    Run it again after edits or a kill: it does only what is stale, and keeps what you drew. The sheet's
    columns are image, pixel size, site, tree, core, last year, pith, mask, and any of your own.
    """
    options = dict(locals())
    from xylem_core.jobs import batch as job

    with progress_bar() as progress:
        study = job.batch(**options, progress=progress)
    failed, count, page = len(study.failed), len(study.sections), output / "index.html"
    if failed:
        raise XylemError(f"{failed} of {count} images failed, and are left out of the tables. See {page}.")
    _log.info("The tables are in %s. Open %s for an overview.", output, page)
