"""The link from a section to its image."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from xylem_core.errors import ImageError
from xylem_core.imaging.checksum import checksum
from xylem_core.section.model import SectionInfo
from xylem_core.section.store import updating

if TYPE_CHECKING:
    from xylem_core.imaging.image import Image


@contextmanager
def open_section_image(info: SectionInfo) -> Iterator[Image]:
    """The image that a section was made from."""
    from xylem_core.imaging.image import open_image

    if info.image is None:
        raise ImageError("This section was made without an image file. Give it one with `xylem relink`.")
    if not info.image.is_file():
        raise ImageError(f"The section's image {info.image} is gone. Say where it is with `xylem relink`.")
    with open_image(info.image) as image:
        if (image.width, image.height) != (info.width, info.height):
            raise ImageError(
                f"{info.image} is {image.width} × {image.height} px, but the section was made from "
                f"{info.width} × {info.height}. Give the original with `xylem relink`."
            )
        yield image


def relink_image(path: str | Path, image: str | Path, force: bool = False) -> None:
    """Say where a section's image is now. `force` accepts another file of the same size in pixels."""
    with updating(path) as store:
        info = store.info
        info.image = Path(image).resolve()
        with open_section_image(info):
            digest = checksum(info.image)
        if info.checksum not in ("", digest) and not force:
            raise ImageError(
                f"{image} is not the file that {path} was made from. If it is the same picture saved again, "
                "use --force."
            )
        info.checksum = digest
