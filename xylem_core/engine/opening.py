"""Opening an image or a section, and giving it a scale. Each answers with the same description."""

import os
from pathlib import Path
from typing import Any

from xylem_core.imaging.checksum import checksum
from xylem_core.imaging.display import display_copy
from xylem_core.imaging.image import open_image, open_section_image, resolve_pixel_size
from xylem_core.progress import Progress
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.schema.layers import LAYERS
from xylem_core.section import SectionInfo, writing
from xylem_core.section.reading import names_beside, read_info, readable_infos
from xylem_core.section.writing import relink_image, restore_layers, write_segmentation


def open_file(path: str, cache: str, progress: Progress) -> dict[str, Any]:
    """An image whose section lies beside it opens as that section."""
    file = Path(path)
    if file.suffix.lower() == ".gpkg":
        return _open_section(file, cache, progress)
    names = names_beside(file)
    with open_image(file) as image:
        info = image.section_info(image.pixel_size or 1.0)
        for name, earlier in readable_infos(names).items():
            if earlier.checksum == info.checksum or earlier.image == info.image:
                return _open_section(name, cache, progress)
        free = [name for name in names if not name.exists() and os.access(name.parent, os.W_OK)]
        return _describe(info) | {
            "pixel_size": image.pixel_size,
            "display": display_copy(image, info.checksum, info.pixel_size, Path(cache), progress),
            "proposed_section": free[0] if free else None,
        }


def create(path: str, image: str, pixel_size: float, cache: str, progress: Progress) -> dict[str, Any]:
    """A section without vessels."""
    with open_image(image) as pixels:
        write_segmentation(path, pixels.section_info(resolve_pixel_size(pixels, pixel_size)), [])
    return _open_section(Path(path), cache, progress)


def recalibrate(path: str, pixel_size: float, cache: str, progress: Progress) -> dict[str, Any]:
    """Give a section another pixel size in µm, and open it again."""
    writing.recalibrate(path, pixel_size)
    return _open_section(Path(path), cache, progress)


def relink(path: str, image: str, force: bool) -> bool:
    """False, with nothing changed, if this is another file and `force` is not given."""
    if not force and read_info(path).checksum not in ("", checksum(Path(image))):
        return False
    relink_image(path, image, force)
    return True


def _open_section(path: Path, cache: str, progress: Progress) -> dict[str, Any]:
    info = restore_layers(path)
    described = _describe(info) | {"section": path.resolve(), "segmented": bool(info.model)}
    if not (info.image and info.image.is_file() and info.checksum in ("", checksum(info.image))):
        return described  # the dock then asks for the image
    with open_section_image(info) as image:
        return described | {
            "display": display_copy(image, image.checksum, info.pixel_size, Path(cache), progress)
        }


def _describe(info: SectionInfo) -> dict[str, Any]:
    return {
        "image": info.image or "",
        "width": info.width,
        "height": info.height,
        "pixel_size": info.pixel_size,
        "bounds": info.frame.bounds,
        "crs": SLIDE_CRS,
        "standard_fields": {name: list(layer.fields) for name, layer in LAYERS.items()},
        "section": None,
        "display": None,
    }
