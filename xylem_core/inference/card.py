"""What a model file says about itself."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xylem_core.schema.vocabulary import DAMAGE

FORMAT_VERSION = 1
VESSEL_CLASSES = ("background", "vessel", "outline")
FILAMENT_CLASSES = ("background", "filament")
VESSEL_CONTEXT = ("wood", "cell size", "dark lumina")
# A boundary has two sides, so the ring network also tells which way the pith lies.
RING_CLASSES = ("background", "ring end", "ring start")
RING_CONTEXT = ("wood", *DAMAGE)
SIDE_PX = 4  # the width of the band on each side of a boundary
CONTEXT_STRIDE = 8  # context has one value for each square of this many pixels
GRID = 32  # every network halves its input five times
PUBLISHED = ("unet", "linknet", "fpn")


@dataclass
class Card:
    """A model's name, network, named outputs, normalisation and record of training."""

    name: str
    architecture: str = "slim"
    encoder: str = ""  # of the published architectures
    widths: tuple[int, ...] = (24, 32, 64, 96, 128)  # of the slim one
    classes: tuple[str, ...] = VESSEL_CLASSES
    context: tuple[str, ...] = ()
    mean: tuple[float, ...] = (123.675, 116.28, 103.53)
    std: tuple[float, ...] = (58.395, 57.12, 57.375)
    cell_px: tuple[float, float] | None = None  # fibre widths it works at; None: the image's own scale
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @property
    def outputs(self) -> dict[str, int]:
        """The stride in pixels of each output, by name. The background is what the other classes leave."""
        return dict.fromkeys(self.classes[1:], 1) | dict.fromkeys(self.context, CONTEXT_STRIDE)


def encode_cell_size(cell_px: float) -> float:
    """The "cell size" context is a share of the eight octaves above half a pixel."""
    return float(np.log2(2 * cell_px) / 8)


def decode_cell_size(share: np.ndarray) -> np.ndarray:
    """The fibre width in pixels that a "cell size" output of 0 to 1 stands for."""
    return 2 ** (8 * share) / 2
