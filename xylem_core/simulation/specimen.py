"""What a simulated section is to show."""

from dataclasses import dataclass

from xylem_core.errors import InputError

POROSITIES = ("diffuse", "crowded", "semi-ring", "ring", "sparse", "root")
VIEWS = ("wood", "bark", "pith", "disc")
PITH_SIDES = ("left", "top", "right", "bottom")
# Colours (RGB) of a wall that took the stain for lignin, and the stain for cellulose.
STAINS = {
    "astra": ((200, 70, 95), (60, 110, 185)),  # with safranin, as are the next and fast green
    "alcian": ((175, 45, 90), (45, 130, 175)),
    "magenta": ((215, 115, 200), (135, 110, 200)),
    "safranin": ((205, 75, 80), (200, 130, 140)),
    "toluidine": ((70, 175, 215), (95, 70, 185)),
    "green": ((190, 70, 110), (70, 160, 140)),
    "none": ((190, 145, 80), (200, 180, 140)),
}


@dataclass(frozen=True)
class Specimen:
    """What is None is left to chance."""

    porosity: str | None = None
    view: str | None = None
    pith: str | None = None
    stain: str | None = None
    ring_width: float | None = None  # typical, in fibre widths
    damages: int = 0
    trimmed: bool = False  # by a knife or an image editor

    def __post_init__(self) -> None:
        for name, choices in {
            "porosity": POROSITIES,
            "view": VIEWS,
            "pith": PITH_SIDES,
            "stain": STAINS,
        }.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(
                    f"There is no {name} '{getattr(self, name)}'. Choose from {', '.join(choices)}."
                )
