"""What commands share: their arguments, and the flags that are made from groups of options."""

from collections.abc import Callable
from dataclasses import Field
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from xylem_core.schema.keywords import takes

ImagePath = Annotated[Path, Argument(help="A micrograph: JPEG, PNG, TIFF or BMP.")]
SectionPath = Annotated[Path, Argument(help="A section file (.gpkg).")]
Labels = Annotated[list[Path], Argument(help="Reviewed section files, or folders of images with masks.")]
PixelSize = Annotated[
    float | None, Option(metavar="UM", help="µm per pixel. Default: the file's calibration.")
]
Overlay = Annotated[Path | None, Option(help="Also draw the result on the image: PNG or JPEG.")]
Reference = Annotated[Path | None, Option(metavar="FILE", help="Check the dating against this .rwl.")]
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Write into an existing file. A section keeps what you drew or corrected."),
]


def output_option(help: str) -> Any:
    """The option -o."""
    return Option("--output", "-o", help=help)


def _flag(option: Field[Any]) -> Any:
    kind, help, metavar = option.metadata.values()
    names = [f"--{option.name.replace('_', '-')}"] * (option.default is False)  # no --no-… for a switch
    return kind and Annotated[kind, Option(*names, help=help, metavar=metavar)]


def flags(**groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each option of these groups."""
    return lambda command: wraps(command, ["__doc__"], ())(takes(_flag, **groups)(command))
