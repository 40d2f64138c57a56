"""The commands that lead from images to ring statistics."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import xylem_core
from xylem_core.cli.arguments import (
    ImagePath,
    Overlay,
    Overwrite,
    PixelSize,
    Reference,
    SectionPath,
    flags,
    output_option,
)
from xylem_core.cli.console import progress_bar
from xylem_core.errors import XylemError
from xylem_core.schema.columns import printed
from xylem_core.schema.options import (
    DetectOptions,
    DeviceOptions,
    DrawingOptions,
    MeasureOptions,
    SegmentOptions,
    StudyOptions,
)

_log = logging.getLogger(__name__)

NewSection = Annotated[Path | None, output_option("The section file. Default: IMAGE.gpkg in this folder.")]
_SHOWN = ["ring", "year", "width_um", "area_mm2", "vessel_count", "density_mm2", "mean_area_um2", "dh_um"]


@flags(options=SegmentOptions)
def segment(
    image: ImagePath,
    *,
    options: SegmentOptions,
    pixel_size: PixelSize = None,
    output: NewSection = None,
    overlay: Overlay = None,
    overwrite: Overwrite = False,
) -> None:
    """Find and measure the vessels of an image."""
    from xylem_core.api.segment import segment_to_file

    output = output or Path(f"{image.stem}.gpkg")
    with _overlaid(output, overlay, image, options.mask), progress_bar() as progress:
        count = segment_to_file(image, output, pixel_size, options, overwrite, progress)
    _log.info("Wrote %s vessels to %s.", f"{count:,}", output)


@flags(options=DeviceOptions)
def suggest(
    section: SectionPath,
    *,
    options: DeviceOptions,
    accept: Annotated[bool, Option("--accept", help="Accept them all unseen, which is recorded.")] = False,
) -> None:
    """Propose ring boundaries, the pith and damaged areas."""
    with progress_bar() as progress:
        found = xylem_core.suggest(section, accept, progress, options.device)
    pith = "the" if len(found.pith) else "no"
    what = f"{len(found.boundaries)} boundaries, {len(found.exclusions)} damaged areas and {pith} pith."
    later = " They count once you accept them, in QGIS or with --accept."
    _log.info(f"Accepted {what}" if accept else f"Suggested {what}{later}")


@flags(drawing=DrawingOptions, options=MeasureOptions)
def measure(section: SectionPath, *, reference: Reference = None, **options: Any) -> None:
    """Compute the statistics of each ring. Options are kept in the file for the next time."""
    with progress_bar() as progress:
        measurement = xylem_core.measure(section, **options, progress=progress)
    _show(measurement, reference)


@flags(segmenting=SegmentOptions, drawing=DrawingOptions, measuring=MeasureOptions)
def analyze(
    image: ImagePath,
    *,
    pixel_size: PixelSize = None,
    output: NewSection = None,
    accept_suggestions: Annotated[
        bool, Option("--accept-suggestions", help="Find boundaries and damage, and take them unchecked.")
    ] = False,
    reference: Reference = None,
    report: Annotated[Path | None, Option(help="The HTML report. Default: beside the section.")] = None,
    overlay: Overlay = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Segment an image, measure its rings and write a report."""
    output = output or Path(f"{image.stem}.gpkg")
    report = report or output.with_suffix(".html")
    options |= {"accept_suggestions": accept_suggestions, "report": report, "reference": reference}
    with _overlaid(output, overlay, image, options["segmenting"].mask), progress_bar() as progress:
        measurement = xylem_core.analyze(
            image, pixel_size, output, overwrite=overwrite, progress=progress, **options
        )
    _show(measurement, reference)
    _log.info("Wrote %s and %s.", output, report)


@flags(options=StudyOptions, segmenting=DetectOptions, measuring=MeasureOptions)
def batch(
    source: Annotated[Path, Argument(help="A folder of images, or a sample sheet as CSV or xlsx.")],
    *,
    output: Annotated[Path, output_option("The study's folder.")],
    pixel_size: PixelSize = None,
    **options: Any,
) -> None:
    """Segment and measure a whole study into one set of tables.

    Run it again after edits or a kill: it does only what is stale, and keeps what you drew. The sheet's
    columns are image, pixel size, site, tree, core, last year, pith, mask, and any of your own. A list such
    as --device cuda:0,cuda:1 uses all those devices.
    """
    with progress_bar() as progress:
        study = xylem_core.batch(source, output, pixel_size=pixel_size, **options, progress=progress)
    failed, count, page = len(study.failed), len(study.sections), output / "index.html"
    if failed:
        raise XylemError(f"{failed} of {count} images failed, and are left out of the tables. See {page}.")
    _log.info("The tables are in %s. Open %s for an overview.", output, page)


@contextmanager
def _overlaid(section: Path, picture: Path | None, *inputs: Path | None) -> Iterator[None]:
    """Check the picture's name before the work, and draw it afterwards."""
    if picture:
        from xylem_core.formats.outputs import check_output
        from xylem_core.formats.overlay import check_picture_name

        check_picture_name(picture)
        check_output(picture, inputs=inputs)
    yield
    if picture:
        xylem_core.write_overlay(section, picture)


def _show(measurement: Any, reference: Path | None) -> None:
    from xylem_core.rings.crossdating import verdict

    if _log.isEnabledFor(logging.INFO):
        table = measurement.rings[[*_SHOWN, "flags"]].astype(object)
        table.loc[len(table)] = measurement.summary.reindex(table.columns).fillna({"ring": "all"}).fillna("")
        typer.echo(table.map(printed).to_string(index=False))
    typer.echo(measurement.statement)
    if reference:
        fits, text = verdict(xylem_core.crossdate(measurement, reference))
        _log.log(logging.INFO if fits else logging.WARNING, "%s", text)
