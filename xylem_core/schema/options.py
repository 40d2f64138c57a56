"""Every option, declared once. Python's keywords, the command's flags and their help are made from these."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from xylem_core.errors import ImageError, InputError

DEFAULT_TILE = 1440  # px; at 1536 ONNX Runtime takes half as much memory again
FIBRE_UM = (0.5, 300)  # no wood has narrower or wider fibres
YEARS = range(-15_000, 2101)  # from before the oldest dated wood
Window = tuple[int, int, int, int]  # top, left, height, width


def option(default: Any, kind: type | None, help: str, metavar: str | None = None) -> Any:
    """Declare an option. `kind` is its type on the command line, or None if only Python has it."""
    return field(default=default, metadata={"kind": kind, "help": help, "metavar": metavar})


def require(holds: object, message: str) -> None:
    """Refuse an option with `message`, unless the condition holds."""
    if not holds:
        raise InputError(message)


@dataclass(frozen=True)
class DeviceOptions:
    """Where a network runs."""

    device: str = option("auto", str, "auto, cpu, cuda, cuda:N, mps or torch-cpu.")


@dataclass(frozen=True)
class NetworkOptions(DeviceOptions):
    """How a network looks at an image."""

    model: str | Path | None = option(None, Path, "A model from 'xylem train'. Default: the built-in one.")
    tta: bool = option(True, bool, "Vote over eight turns and mirrors: slower and more accurate.")
    scale: float | None = option(None, float, "Resize by this for the network. Default: from the image.")
    tile_size: int | None = option(None, int, f"Side of a tile. Default: {DEFAULT_TILE}.", "PX")
    overlap: float | None = option(None, float, "Let tiles overlap by this share and vote. Default: a halo.")

    def __post_init__(self) -> None:
        size, overlap, scale = self.tile_size, self.overlap, self.scale
        require(size is None or 64 <= size <= 8192, f"The tile size is {size}. Give one from 64 to 8192 px.")
        require(0 <= (overlap or 0) <= 0.9, f"The overlap is {overlap}. Give a share from 0 to 0.9.")
        require(scale is None or 1 / 32 <= scale <= 4, f"The scale is {scale}. Give one from 1/32 to 4.")


@dataclass(frozen=True)
class DetectOptions(NetworkOptions):
    """Which vessels are kept."""

    min_area: float | None = option(None, float, "Drop vessels under this many µm².", "UM2")
    max_area: float | None = option(None, float, "Drop vessels over this many µm².", "UM2")

    def __post_init__(self) -> None:
        super().__post_init__()
        least, most = self.areas
        require(0 <= least < most, f"No area lies between {least} and {most} µm². Give a wider range.")

    @property
    def areas(self) -> tuple[float, float]:
        """The least and the greatest area in µm²."""
        return self.min_area or 0, math.inf if self.max_area is None else self.max_area


@dataclass(frozen=True)
class SegmentOptions(DetectOptions):
    """How one image is segmented."""

    mask: Any = option(None, Path, "Take the vessels from this binary or label image, not from the network.")
    window: Window | None = option(None, None, "Segment only (top, left, height, width), in pixels.")


@dataclass(frozen=True)
class DatingOptions:
    """Which way the rings run, and when."""

    pith: Any = option(None, str, "top, bottom, left, right, or a pixel as COL,ROW.", "WHERE")
    last_year: int | None = option(None, int, "Year of the ring that the outermost boundary closes.", "YEAR")

    def __post_init__(self) -> None:
        if self.last_year is not None:
            check_year(self.last_year)


@dataclass(frozen=True)
class DrawingOptions(DatingOptions):
    """What is added to a section before it is measured."""

    boundaries: Any = option(None, Path, "Add the ring boundaries in this vector file.", "FILE")
    exclusions: Any = option(None, Path, "Add the areas to leave out in this vector file.", "FILE")
    pixels: bool = option(False, bool, "Those files are in pixels with y downwards, not in the section's mm.")
    seen: bool = option(False, bool, "You have checked the suggestions that were accepted unseen.")
    redate: bool = option(False, bool, "First clear the years on all boundaries.")
    cambium: bool = option(False, bool, "Make the wood's outer edge a boundary.")
    pith_edge: bool = option(False, bool, "Make the wood's inner edge a boundary.")


@dataclass(frozen=True)
class MeasureOptions:
    """The settings of the statistics. What is None stays as the section has it."""

    group_distance: float | None = option(None, float, "Group lumina this many µm apart. Default: 10.", "UM")
    sectors: int | None = option(None, int, "Bands of a ring's profile. Default: 5.", "N")
    earlywood_area: float | None = option(None, float, "Vessels from this many µm² are earlywood.", "UM2")
    earlywood_position: float | None = option(None, float, "Or those in this first share of a ring.", "SHARE")

    def __post_init__(self) -> None:
        gap, sectors = self.group_distance, self.sectors
        area, share = self.earlywood_area, self.earlywood_position
        require(0 <= (gap or 0) <= 200, f"The grouping distance is {gap} µm. Give 0 to 200.")
        require(sectors in (None, *range(1, 101)), f"The number of sectors is {sectors}. Give 1 to 100.")
        require(None in (area, share), "Earlywood is told by vessel area or by position. Give only one.")
        require(area is None or 0 < area < 1e9, f"The earlywood area is {area} µm². Give one above 0.")
        require(share is None or 0 < share < 1, f"The earlywood position is {share}. Give one within 0 to 1.")

    def over(self, stored: MeasureOptions) -> MeasureOptions:
        """These options, with `stored` ones where none is given."""
        if self.earlywood_area or self.earlywood_position:
            stored = replace(stored, earlywood_area=None, earlywood_position=None)
        return replace(stored, **{name: value for name, value in vars(self).items() if value is not None})


@dataclass(frozen=True)
class StudyOptions(DatingOptions):
    """How a batch runs."""

    suggest: bool = option(False, bool, "Propose boundaries and damage, to confirm in QGIS.")
    accept_suggestions: bool = option(False, bool, "Take them unchecked, where no boundary is drawn.")
    scheduler: str | None = option(None, str, "Run on this dask scheduler's workers.", "ADDRESS")


@dataclass(frozen=True)
class FilamentOptions:
    """How thin structures are scored."""

    region: str | Path | None = option(None, Path, "Filaments: a mask of the valid area, or a folder.")
    disc: Any = option(None, str, "Filaments: score only in this disc, in pixels.", "[Z,]ROW,COL,RADIUS")
    tolerance: float = option(0, float, "Filaments: σ round the truth, in pixels.", "PX")
    rule: str = option("ignore", str, "Filaments: ignore pixels within σ, or weight them d/σ.")


@dataclass(frozen=True)
class TrainOptions(DeviceOptions):
    """How a model is trained."""

    preset: str = option("slim", str, "slim: go on from the default model. paper: the published recipe.")
    architecture: str | None = option(None, str, "For the paper preset: unet, linknet or fpn.")
    model: str | Path | None = option(None, Path, "Go on from this model.")
    filaments: bool = option(False, bool, "Two classes, for thin structures.")
    epochs: float | None = option(None, float, "Default: 20, and for slim at least 3000 steps.")
    steps: int | None = option(None, int, "Train for this many steps, in place of epochs.")
    minutes: float | None = option(None, float, "End each run after this long.")
    least_cover: float = option(0.2, float, "Paper preset: the share of a patch that vessels must cover.")
    folds: int | None = option(None, int, "Cross-validate first, with folds of whole specimens.")
    specimen: str = option(r"^[^_ -]+", str, "The part of a file's name that names its specimen.", "REGEX")
    seed: int = option(0, int, "The same seed gives the same run.")

    def __post_init__(self) -> None:
        require(self.preset in ("slim", "paper"), f"There is no preset '{self.preset}'. Give slim or paper.")
        amounts = [amount for amount in (self.epochs, self.steps, self.minutes) if amount is not None]
        require(all(amount > 0 for amount in amounts), "Give epochs, steps and minutes above 0.")
        require(self.seed >= 0, "Give a seed of 0 or more.")


@dataclass(frozen=True)
class SimulateOptions:
    """What a simulated micrograph shows. What is None is left to chance."""

    seed: int = option(0, int, "The same seed gives the same picture.")
    width: int = option(1200, int, "In pixels.", "PX")
    height: int = option(800, int, "In pixels.", "PX")
    pixel_size: float = option(3, float, "µm per pixel. Fibres are 14 µm wide.", "UM")
    porosity: str | None = option(None, str, "diffuse, crowded, semi-ring, ring, sparse or root.")
    view: str = option("wood", str, "wood, bark, pith or disc.")
    pith: str | None = option(None, str, "left, top, right or bottom. Default: any direction.")
    stain: str | None = option(None, str, "astra, alcian, magenta, safranin, toluidine, green or none.")
    ring_width: float | None = option(None, float, "Typical width in µm.", "UM")
    damages: int = option(0, int, "How many tears, folds, bubbles, blots and blurs.")

    def __post_init__(self) -> None:
        require(0.1 <= self.pixel_size <= 20, "Give a pixel size of 0.1 to 20 µm.")
        require(min(self.width, self.height) >= 64, "Give sides of at least 64 px.")
        require(min(self.seed, self.damages, self.ring_width or 0) >= 0, "Give no negative number.")


def check_pixel_size(pixel_size: float, fibre_px: float | None = None) -> float:
    """The size in µm, if wood whose fibres are `fibre_px` wide, or of any width that shows, can have it."""
    if not (math.isfinite(pixel_size) and pixel_size > 0):
        raise ImageError(f"The pixel size must be a positive number of µm per pixel, not {pixel_size}.")
    if pixel_size * (fibre_px or 500) < FIBRE_UM[0] or pixel_size * (fibre_px or 0.5) > FIBRE_UM[1]:
        fibres = f"The fibres would be {pixel_size * fibre_px:.3g} µm wide. " if fibre_px else ""
        raise ImageError(
            f"No wood has a pixel size of {pixel_size:g} µm here. {fibres}Give µm per pixel with "
            "--pixel-size: a scale bar's length in µm divided by its length in pixels."
        )
    return float(pixel_size)


def check_year(year: Any) -> int:
    """The year as a whole number, if a ring can have grown in it."""
    if isinstance(year, str) and year.strip().lstrip("-").isdecimal():
        year = int(year)
    require(year in YEARS, f"The last year is {year}. Give a whole calendar year, such as 2019.")
    return int(year)
