"""`xylem evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from xylem_core.cli.console import progress_bar
from xylem_core.cli.segment import (
    DeviceOption,
    ModelOption,
    OverlapOption,
    ScaleOption,
    TileSizeOption,
    TtaOption,
)
from xylem_core.errors import InputError

DataArgument = Annotated[
    list[Path], typer.Argument(help="Section files with reviewed areas, or folders of images with masks.")
]


def show(table: Any) -> None:
    typer.echo(table.to_string(float_format="{:.5g}".format, na_rep="") + "\n")


def evaluate(
    data: DataArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the scores as CSV.")] = None,
    predicted: Annotated[
        Path | None, typer.Option(help="Score this section file or mask, or a folder of them, not a model.")
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    tta: TtaOption = True,
    scale: ScaleOption = None,
    tile_size: TileSizeOption = None,
    overlap: OverlapOption = None,
    least_width: Annotated[float, typer.Option(metavar="PX", help="Leave out narrower vessels.")] = 0,
    error_maps: Annotated[Path | None, typer.Option(help="A folder for pictures of the errors.")] = None,
    table: Annotated[
        bool, typer.Option("--table", help="Compare four overlaps, without and with TTA.")
    ] = False,
    filaments: Annotated[
        bool, typer.Option("--filaments", help="Score thin structures, in 2D or 3D.")
    ] = False,
    region: Annotated[
        Path | None, typer.Option(help="Filaments: a mask of the valid area, or a folder.")
    ] = None,
    disc: Annotated[
        str | None, typer.Option(metavar="[Z,]ROW,COL,RADIUS", help="Filaments: score only in this disc.")
    ] = None,
    tolerance: Annotated[float, typer.Option(metavar="PX", help="Filaments: σ round the truth.")] = 0,
    rule: Annotated[
        str, typer.Option(help="Filaments: ignore pixels within σ, or weight them d/σ.")
    ] = "ignore",
) -> None:
    """Score a model, or an existing result, against the truth."""
    from xylem_core.formats.tables import write_csv
    from xylem_core.jobs import evaluate as job

    if (not filaments and (region or disc or tolerance)) or (table and (filaments or predicted)):
        raise InputError(
            "--region, --disc and --tolerance need --filaments, and --table needs a vessel model."
        )
    shared: dict[str, Any] = {"model": model, "device": device}
    with progress_bar() as progress:
        tiled: dict[str, Any] = shared | {"scale": scale, "tile_size": tile_size, "progress": progress}
        if table:
            shown = [scores := job.overlap_table(data, **tiled)]
        elif filaments:
            result = job.evaluate_filaments(
                data,
                predicted=predicted,
                tta=tta,
                region=region,
                disc=_numbers(disc),
                tolerance=tolerance,
                rule=rule,
                **shared,
            )
            scores, shown = result.images, [result.summary]
        else:
            result = job.evaluate(
                data,
                predicted=predicted,
                tta=tta,
                overlap=overlap,
                least_width=least_width,
                error_maps=error_maps,
                **tiled,
            )
            scores, shown = result.images, [result.summary, result.confusion]
    for part in shown:
        show(part)
    if output:
        write_csv(scores.reset_index(), output)


def _numbers(text: str | None) -> list[float] | None:
    try:
        return [float(number) for number in text.split(",")] if text else None
    except ValueError:
        raise InputError(
            f"The disc is '{text}'. Give its centre and radius in pixels, as in 250,300,100."
        ) from None
