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
    context_weight: float = 1  # of the context's loss beside that of the classes
    keep_statistics: bool = False  # of the normalising layers, which a trained network already has
    minutes: float | None = None  # ends the run sooner than `steps` would
