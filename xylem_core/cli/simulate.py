"""`xylem simulate`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from xylem_core.cli.console import progress_bar

_log = logging.getLogger(__name__)


def simulate(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An image name, or a folder for numbered images.")
    ] = Path("simulated"),
    count: Annotated[int, typer.Option(min=1, help="How many images, with successive seeds.")] = 1,
    seed: int = 0,
    width: Annotated[int, typer.Option(metavar="PX")] = 1200,
    height: Annotated[int, typer.Option(metavar="PX")] = 800,
    pixel_size: Annotated[float, typer.Option(metavar="UM", help="µm per pixel. Fibres are 14 µm wide.")] = 3,
    porosity: Annotated[
        str | None, typer.Option(help="diffuse, crowded, semi-ring, ring, sparse or root. Default: any.")
    ] = None,
    view: Annotated[str, typer.Option(help="wood, bark, pith or disc.")] = "wood",
    pith: Annotated[
        str | None, typer.Option(help="left, top, right or bottom. Default: any direction.")
    ] = None,
    stain: Annotated[
        str | None,
        typer.Option(help="astra, alcian, magenta, safranin, toluidine, green or none. Default: any."),
    ] = None,
    ring_width: Annotated[
        float | None, typer.Option(metavar="UM", help="Typical width. Default: any.")
    ] = None,
    damages: Annotated[int, typer.Option(help="How many tears, folds, bubbles, blots and blurs.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Make simulated micrographs, each with its truth in NAME_truth.gpkg."""
    from xylem_core.jobs.simulate import simulate, truth_path

    folder, suffix = (output.parent, output.suffix) if output.suffix else (output, ".png")
    with progress_bar() as progress:
        for index in range(count):
            image = (
                output if output.suffix and count == 1 else folder / f"{output.stem}{seed + index}{suffix}"
            )
            _, truth = simulate(
                image,
                seed=seed + index,
                width=width,
                height=height,
                pixel_size=pixel_size,
                porosity=porosity,
                view=view,
                pith=pith,
                stain=stain,
                ring_width=ring_width,
                damages=damages,
                overwrite=overwrite,
            )
            _log.info("Wrote %s and %s, with %d vessels.", image, truth_path(image).name, len(truth.vessels))
            progress("Simulating", (index + 1) / count)
