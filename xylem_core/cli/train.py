"""`xylem train`."""

from pathlib import Path
from typing import Annotated

import typer

from xylem_core.cli.console import progress_bar
from xylem_core.cli.evaluate import DataArgument, show
from xylem_core.cli.segment import DeviceOption
from xylem_core.errors import InputError


def train(
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")] = Path(
        "model.onnx"
    ),
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="Adapt the model for 5 minutes; score it before and after.")
    ] = False,
    preset: Annotated[
        str, typer.Option(help="slim: go on from the default model. paper: the published recipe.")
    ] = "slim",
    architecture: Annotated[
        str | None, typer.Option(help="For the paper preset: unet, linknet or fpn.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Go on from this model.")] = None,
    filaments: Annotated[bool, typer.Option("--filaments", help="Two classes, for thin structures.")] = False,
    epochs: Annotated[
        float | None, typer.Option(help="Default: 20, and for slim at least 3000 steps.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="End each run after this long.")] = None,
    least_cover: Annotated[
        float, typer.Option(help="For the paper preset: the share of a patch that vessels must cover.")
    ] = 0.2,
    folds: Annotated[
        int | None, typer.Option(help="Cross-validate first, with folds of whole specimens.")
    ] = None,
    specimen: Annotated[
        str, typer.Option(metavar="REGEX", help="The part of a file's name that names its specimen.")
    ] = r"^[^_ -]+",
    seed: int = 0,
    device: DeviceOption = "auto",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing model file.")] = False,
) -> None:
    """Train or fine-tune a model. After an interruption, the same command goes on."""
    import pandas

    from xylem_core.jobs import train as job

    if fine_tune and (preset != "slim" or architecture or filaments or epochs or folds):
        raise InputError(
            "--fine-tune takes no preset, architecture, filaments, epochs or folds. Leave them out."
        )
    with progress_bar() as progress:
        if fine_tune:
            budget = 5 if minutes is None else minutes
            scores = job.fine_tune(
                data, output, budget, progress, model=model, seed=seed, device=device, overwrite=overwrite
            )
            table = pandas.DataFrame(scores)
        else:
            table = job.train(
                data,
                output,
                preset=preset,
                architecture=architecture,
                model=model,
                filaments=filaments,
                epochs=epochs,
                minutes=minutes,
                least_cover=least_cover,
                folds=folds,
                specimen=specimen,
                seed=seed,
                device=device,
                overwrite=overwrite,
                progress=progress,
            )
    if table is not None:
        show(table if fine_tune else table.drop(columns="fold").agg(["mean", "std"]).T)
    typer.echo(f"Wrote {output}. Use it with: xylem segment IMAGE --model {output}", err=True)
