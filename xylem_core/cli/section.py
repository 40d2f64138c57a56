"""Commands that repair a section's link to its image and its scale."""

import logging
from pathlib import Path
from typing import Annotated

import typer

_log = logging.getLogger(__name__)
_Section = Annotated[Path, typer.Argument(help="A section file.")]


def recalibrate(
    section: _Section,
    pixel_size: Annotated[float, typer.Option(metavar="UM", help="The right µm per pixel.")],
) -> None:
    """Correct a section's pixel size, keeping all drawn work."""
    import xylem_core

    xylem_core.recalibrate(section, pixel_size)
    _log.info("%s now has %g µm per pixel. Run `xylem measure` for its ring statistics.", section, pixel_size)


def relink(
    section: _Section,
    image: Annotated[Path, typer.Argument(help="Where its image is now.")],
    force: Annotated[
        bool, typer.Option("--force", help="Accept the same picture saved as another file.")
    ] = False,
) -> None:
    """Tell a section where its image has moved."""
    import xylem_core

    xylem_core.relink_image(section, image, force)
    _log.info("%s now refers to %s.", section, image)
