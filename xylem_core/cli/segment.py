"""`xylem segment`, and the options that it shares with other commands."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from xylem_core.cli.console import progress_bar

_log = logging.getLogger(__name__)

ImageArgument = Annotated[Path, typer.Argument(help="A micrograph: JPEG, PNG, TIFF or BMP.")]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="The section file. Default: IMAGE.gpkg in this folder.")
]
PixelSizeOption = Annotated[
    float | None,
    typer.Option(metavar="UM", help="µm per pixel. Needed unless the image has OME or ImageJ calibration."),
]
MaskOption = Annotated[
    Path | None, typer.Option(help="Take the vessels from this binary or label image, not from the network.")
]
ModelOption = Annotated[
    Path | None, typer.Option(help="A model from 'xylem train'. Default: the built-in one.")
]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N, mps or torch-cpu.")]
TtaOption = Annotated[bool, typer.Option(help="Vote over eight turns and mirrors: slower and more accurate.")]
ScaleOption = Annotated[
    float | None,
    typer.Option(help="Resize the image by this for the network. Default: chosen from the image."),
]
TileSizeOption = Annotated[int | None, typer.Option(metavar="PX", help="Side of a tile. Default: 1440.")]
OverlapOption = Annotated[
    float | None, typer.Option(help="Let tiles overlap by this share (0 to 0.9) and vote. Default: a halo.")
]
MinAreaOption = Annotated[float | None, typer.Option(metavar="UM2", help="Drop vessels under this many µm².")]
MaxAreaOption = Annotated[float | None, typer.Option(metavar="UM2", help="Drop vessels over this many µm².")]
OverwriteOption = Annotated[
    bool,
    typer.Option("--overwrite", help="Segment into an existing file. What you drew or corrected is kept."),
]


def default_output(image: Path) -> Path:
    return Path(f"{image.stem}.gpkg")


def segment(
    image: ImageArgument,
    pixel_size: PixelSizeOption = None,
    output: OutputOption = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Also draw the vessels on the image: PNG or JPEG.")
    ] = None,
    mask: MaskOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    tta: TtaOption = True,
    scale: ScaleOption = None,
    tile_size: TileSizeOption = None,
    overlap: OverlapOption = None,
    min_area: MinAreaOption = None,
    max_area: MaxAreaOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Find and measure the vessels of an image."""
    from xylem_core.jobs.segment import SegmentOptions, segment_to_file

    if overlay:
        from xylem_core.formats.overlay import check_picture_name, write_overlay

        check_picture_name(overlay)
    output = output or default_output(image)
    options = SegmentOptions(mask, model, device, tta, scale, tile_size, overlap, min_area, max_area)
    with progress_bar() as progress:
        count = segment_to_file(image, output, pixel_size, options, overwrite, progress)
    _log.info("Wrote %s vessels to %s.", f"{count:,}", output)
    if overlay:
        write_overlay(output, overlay)
