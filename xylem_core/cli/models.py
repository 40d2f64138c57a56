"""The commands that teach, train and score models, and simulate data for them."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import xylem_core
from xylem_core.cli.arguments import Labels, Overwrite, flags, output_option
from xylem_core.cli.console import progress_bar
from xylem_core.errors import InputError
from xylem_core.schema.options import FilamentOptions, NetworkOptions, SimulateOptions, TrainOptions, require

_log = logging.getLogger(__name__)


def teach(
    sections: Annotated[list[Path], Argument(help="Section files, which all learn from each other.")],
    forget: Annotated[bool, Option("--forget", help="Undo the lesson instead.")] = False,
) -> None:
    """Learn in seconds from your corrections and reviewed areas, and apply that to the untouched vessels."""
    with progress_bar() as progress:
        taught = xylem_core.teach(sections, forget=forget, progress=progress)
    for path, outcome in taught.items():
        _log.info("%s has %s.", path, outcome)


@flags(options=TrainOptions)
def train(
    data: Labels,
    *,
    options: TrainOptions,
    output: Annotated[Path, output_option("The model file to write.")] = Path("model.onnx"),
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Adapt the model for 5 minutes; score it before and after.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Train or fine-tune a model. After an interruption, the same command goes on."""
    import pandas

    with progress_bar() as progress:
        shared = {"options": options, "overwrite": overwrite, "progress": progress}
        if fine_tune:
            _show(pandas.DataFrame(xylem_core.fine_tune(data, output, options.minutes, **shared)))
        elif (scores := xylem_core.train(data, output, **shared)) is not None:
            _show(scores.drop(columns="fold").agg(["mean", "std"]).T)
    typer.echo(f"Wrote {output}. Use it with: xylem segment IMAGE --model {output}", err=True)


@flags(network=NetworkOptions, thin=FilamentOptions)
def evaluate(
    data: Labels,
    *,
    network: NetworkOptions,
    thin: FilamentOptions,
    output: Annotated[Path | None, output_option("Save the scores as CSV.")] = None,
    predicted: Annotated[Path | None, Option(help="Score this section, mask or folder, not a model.")] = None,
    least_width: Annotated[float, Option(metavar="PX", help="Leave out narrower vessels.")] = 0,
    error_maps: Annotated[Path | None, Option(help="A folder for pictures of the errors.")] = None,
    table: Annotated[bool, Option("--table", help="Compare four overlaps, without and with TTA.")] = False,
    filaments: Annotated[bool, Option("--filaments", help="Score thin structures, in 2D or 3D.")] = False,
) -> None:
    """Score a model, or an existing result, against the truth."""
    from xylem_core.formats.tables import write_csv

    require(filaments or thin == FilamentOptions(), "--region, --disc and --tolerance need --filaments.")
    require(not (table and (filaments or predicted)), "--table needs a vessel model.")
    with progress_bar() as progress:
        shared = {"options": network, "progress": progress}
        if table:
            shown = [scores := xylem_core.overlap_table(data, **shared)]
        elif filaments:
            thin = replace(thin, disc=_numbers(thin.disc))
            result = xylem_core.evaluate_filaments(data, predicted=predicted, network=network, options=thin)
            scores, shown = result.images, [result.summary]
        else:
            shared |= {"least_width": least_width, "error_maps": error_maps}
            result = xylem_core.evaluate(data, predicted=predicted, **shared)
            scores, shown = result.images, [result.summary, result.confusion]
    _show(*shown)
    if output:
        write_csv(scores.reset_index(), output)


@flags(options=SimulateOptions)
def simulate(
    *,
    options: SimulateOptions,
    output: Annotated[Path, output_option("An image name, or a folder for numbered images.")] = Path(
        "simulated"
    ),
    count: Annotated[int, Option(min=1, help="How many images, with successive seeds.")] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Make simulated micrographs, each with its truth in NAME_truth.gpkg."""
    folder, suffix = (output.parent, output.suffix) if output.suffix else (output, ".png")
    with progress_bar() as progress:
        for done, seed in enumerate(range(options.seed, options.seed + count), 1):
            image = output if output.suffix and count == 1 else folder / f"{output.stem}{seed}{suffix}"
            _, truth = xylem_core.simulate(image, options=options, seed=seed, overwrite=overwrite)
            _log.info("Wrote %s and its truth, with %d vessels.", image, len(truth.vessels))
            progress("Simulating", done / count)


def _show(*tables: Any) -> None:
    for table in tables:
        typer.echo(table.to_string(float_format="{:.5g}".format, na_rep="") + "\n")


def _numbers(text: str | None) -> list[float] | None:
    try:
        return [float(number) for number in text.split(",")] if text else None
    except ValueError:
        raise InputError(f"The disc is '{text}'. Give its centre and radius, as in 250,300,100.") from None
