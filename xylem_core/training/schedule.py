"""How long and how fast a network learns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """The steps of a run. Each takes `batch` crops of `crop` px."""

    steps: int
    batch: int
    crop: int
    rate: float
    seed: int = 0
    plain_adam: bool = False  # at a constant rate, as in the paper; otherwise Muon with warm-up and decay
    recolour: bool = True
    small_crop: int | None = None  # every other step takes more, smaller crops: the context needs many scenes
    minutes: float | None = None  # ends the run sooner than `steps` would
