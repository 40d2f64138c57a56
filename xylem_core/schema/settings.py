"""What a section remembers of how it was made. The names are those of the JSON in the section file."""

from typing import Any, Self

import msgspec
from msgspec import Struct

from xylem_core.schema.options import MeasureOptions


class Segmentation(Struct, frozen=True, omit_defaults=True):
    """How the vessels were found."""

    min_area: float | None = None  # µm²
    max_area: float | None = None
    window: tuple[float, float, float, float] | None = None  # top, left, height, width in pixels
    mask: str | None = None  # the name of its file
    mask_checksum: str | None = None
    tta: bool | None = None
    scale: float | None = None
    fibre_px: float | None = None  # the width of a fibre in the image
    device: str | None = None
    tiling: dict[str, int | float | None] | None = None


class BatchRecord(Struct, frozen=True, omit_defaults=True):
    """What a batch last asked of the section, by which it knows what is stale."""

    vessels: dict[str, Any] | None = None  # the options that decide them
    stamp: list[int] = []  # the image's size and time of change, which save reading it
    notes: list[str] = []  # the warnings from segmenting
    pixel_size: float | None = None  # µm, as the sheet gave it
    size_used: float | None = None
    pith: str | None = None
    last_year: int | None = None
    suggestions: str = ""  # "proposed" or "accepted"
    measured: str = ""  # a digest of all that the stored results depend on
    warnings: list[str] = []  # from measuring


class Example(Struct, frozen=True, array_like=True):
    """A cell that a lesson is learned from."""

    image: str  # the start of its image's checksum
    is_vessel: bool
    prior: float  # the network's log-odds
    traits: list[float]  # at this section's pixel size


class Answer(Struct, frozen=True, array_like=True):
    """The user's verdict on the candidate at a place, in pixels."""

    column: float
    row: float
    area: float
    is_vessel: bool


class Lesson(Struct, frozen=True, omit_defaults=True):
    """What `teach` has learned, which is applied again after each segmenting."""

    examples: list[Example] = []
    answers: list[Answer] = []

    def __str__(self) -> str:
        vessels, images = sum(e.is_vessel for e in self.examples), len({e.image for e in self.examples})
        return f"{vessels} vessels and {len(self.examples) - vessels} other cells from {images} image(s)"


class Settings(Struct, frozen=True, omit_defaults=True):
    """All of it."""

    segment: Segmentation = Segmentation()
    measure: MeasureOptions = MeasureOptions(group_distance=10, sectors=5)
    imported_at: dict[str, float] = {}  # the pixel size that each imported file's millimetres go by
    lesson: Lesson = Lesson()
    batch: BatchRecord = BatchRecord()
    roxas: dict[str, str] = msgspec.field(default_factory=dict, name="import")  # the project it came from
    simulate: dict[str, int] = {}  # the seed

    def changed(self, **parts: Any) -> Self:
        """A copy with these parts replaced."""
        return msgspec.structs.replace(self, **parts)

    def as_json(self) -> dict[str, Any]:
        """Plain dicts, lists and numbers."""
        return msgspec.to_builtins(self, enc_hook=lambda number: number.tolist())  # NumPy's numbers
