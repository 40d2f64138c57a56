"""`xylem measure` and `xylem analyze`."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xylem_core.cli import segment
from xylem_core.cli.console import progress_bar

if TYPE_CHECKING:
    from xylem_core.jobs.measure import Measurement

_log = logging.getLogger(__name__)

SectionArgument = Annotated[Path, typer.Argument(help="A section file (.gpkg).")]
BoundariesOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Add the ring boundaries in this vector file, in mm.")
]
ExclusionsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Add the areas to leave out in this vector file, in mm.")
]
PithOption = Annotated[
    str | None, typer.Option(metavar="WHERE", help="top, bottom, left, right, or a pixel as COL,ROW.")
]
LastYearOption = Annotated[
    int | None, typer.Option(metavar="YEAR", help="Year of the ring that the outermost boundary closes.")
]
RedateOption = Annotated[bool, typer.Option("--redate", help="First clear the years on all boundaries.")]
CambiumOption = Annotated[bool, typer.Option("--cambium", help="Make the wood's outer edge a boundary.")]
PithEdgeOption = Annotated[bool, typer.Option("--pith-edge", help="Make the wood's inner edge a boundary.")]
GroupDistanceOption = Annotated[
    float | None, typer.Option(metavar="UM", help="Group vessels whose lumina are this near. Default: 10.")
]
SectorsOption = Annotated[
    int | None, typer.Option(metavar="N", help="Bands of a ring's profile. Default: 5.")
]
EarlywoodAreaOption = Annotated[
    float | None, typer.Option(metavar="UM2", help="Vessels of at least this many µm² are earlywood.")
]
EarlywoodPositionOption = Annotated[
    float | None, typer.Option(metavar="SHARE", help="Or those in this first share of the ring, 0 to 1.")
]
ReferenceOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Check the dating against the widths in this .rwl.")
]
_SHOWN = ["ring", "year", "width_um", "area_mm2", "vessel_count", "density_mm2", "mean_area_um2", "dh_um"]


def measure(
    section: SectionArgument,
    boundaries: BoundariesOption = None,
    exclusions: ExclusionsOption = None,
    pith: PithOption = None,
    last_year: LastYearOption = None,
    redate: RedateOption = False,
    cambium: CambiumOption = False,
    pith_edge: PithEdgeOption = False,
    group_distance: GroupDistanceOption = None,
    sectors: SectorsOption = None,
    earlywood_area: EarlywoodAreaOption = None,
    earlywood_position: EarlywoodPositionOption = None,
    reference: ReferenceOption = None,
) -> None:
    """Compute the statistics of each ring. Options are kept in the file for the next time."""
    options = {name: value for name, value in locals().items() if name not in ("section", "reference")}
    from xylem_core.jobs import measure as job

    with progress_bar() as progress:
        measurement = job.measure(section, **options, progress=progress)
    _show(measurement, reference)


def analyze(
    image: segment.ImageArgument,
    pixel_size: segment.PixelSizeOption = None,
    output: segment.OutputOption = None,
    accept_suggestions: Annotated[
        bool,
        typer.Option("--accept-suggestions", help="Find boundaries and damage, and take them unchecked."),
    ] = False,
    boundaries: BoundariesOption = None,
    exclusions: ExclusionsOption = None,
    pith: PithOption = None,
    last_year: LastYearOption = None,
    redate: RedateOption = False,
    cambium: CambiumOption = False,
    pith_edge: PithEdgeOption = False,
    group_distance: GroupDistanceOption = None,
    sectors: SectorsOption = None,
    earlywood_area: EarlywoodAreaOption = None,
    earlywood_position: EarlywoodPositionOption = None,
    reference: ReferenceOption = None,
    report: Annotated[Path | None, typer.Option(help="The HTML report. Default: beside the section.")] = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Also draw the result on the image: PNG or JPEG.")
    ] = None,
    mask: segment.MaskOption = None,
    model: segment.ModelOption = None,
    device: segment.DeviceOption = "auto",
    tta: segment.TtaOption = True,
    scale: segment.ScaleOption = None,
    tile_size: segment.TileSizeOption = None,
    overlap: segment.OverlapOption = None,
    min_area: segment.MinAreaOption = None,
    max_area: segment.MaxAreaOption = None,
    overwrite: segment.OverwriteOption = False,
) -> None:
    """Segment an image, measure its rings and write a report."""
    output = output or segment.default_output(image)
    report = report or output.with_suffix(".html")
    options = {name: value for name, value in locals().items() if name != "overlay"}
    from xylem_core.formats.overlay import check_picture_name, write_overlay
    from xylem_core.jobs import analyze as job
    from xylem_core.jobs.export import check_output

    if overlay:
        check_picture_name(overlay)
    with progress_bar() as progress:
        measurement = job.analyze(**options, progress=progress)
    _show(measurement, reference)
    _log.info("Wrote %s and %s.", output, report)
    if overlay:
        check_output(overlay, [measurement])
        write_overlay(output, overlay)


def _show(measurement: Measurement, reference: Path | None) -> None:
    from xylem_core.columns import printed
    from xylem_core.jobs.report import crossdate
    from xylem_core.rings.crossdating import verdict

    if _log.isEnabledFor(logging.INFO):
        table = measurement.rings[[*_SHOWN, "flags"]].astype(object)
        table.loc[len(table)] = measurement.summary.reindex(table.columns).fillna({"ring": "all"}).fillna("")
        typer.echo(table.map(printed).to_string(index=False))
    typer.echo(measurement.statement)
    if reference:
        fits, text = verdict(crossdate(measurement, reference))
        _log.log(logging.INFO if fits else logging.WARNING, "%s", text)
