"""Images with their true vessels: from section files or masks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from xylem_core.errors import InputError
from xylem_core.imaging.coordinates import to_pixels
from xylem_core.imaging.image import IMAGE_SUFFIXES, open_image
from xylem_core.imaging.mask import open_mask
from xylem_core.section import open_section_image, read_section
from xylem_core.vessels.detection import check_fit, mask_outlines

MASK_ENDINGS = ("_mask", "-mask", "_labels", "-labels")
LAYOUT = "Give section files, or a folder with images/NAME and masks/NAME, or with NAME and NAME_mask."


@dataclass
class Labelled:
    """Geometry is in the image's pixels."""

    image: Path
    region: shapely.Geometry  # where every vessel is labelled
    outlines: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    mask: Path | None = None  # in place of outlines
    wood: shapely.Geometry | None = None
    scale: float | None = None  # the working scale that the user segmented at

    @cached_property
    def vessels(self) -> np.ndarray:
        return self.outlines if self.mask is None else mask_vessels(self.mask)


def mask_vessels(path: Path) -> np.ndarray:
    with open_mask(path) as mask:
        chunks = mask_outlines(mask.read, (0, 0, mask.height, mask.width))
        return np.concatenate([np.empty(0, object), *(chunk.polygons for chunk in chunks)])


def read_labelled(sources: str | Path | Iterable[str | Path]) -> list[Labelled]:
    """Each source is a section file, or a folder of section files or of images with masks."""
    found: list[Labelled] = []
    for source in map(Path, [sources] if isinstance(sources, str | Path) else sources):
        if not source.exists():
            raise InputError(f"{source} does not exist. {LAYOUT}")
        files = [source] if source.is_file() else sorted(source.rglob("[!.]*"))
        labelled = [from_section(file) for file in files if file.suffix.lower() == ".gpkg"]
        labelled = labelled or list(
            _with_masks(file for file in files if file.suffix.lower() in IMAGE_SUFFIXES)
        )
        if not labelled:
            raise InputError(f"{source} holds no labelled image. {LAYOUT}")
        found += labelled
    if not found:
        raise InputError(f"No data was given. {LAYOUT}")
    return found


def from_section(path: Path) -> Labelled:
    section = read_section(path)
    info = section.info
    if not len(section.reviewed) and info.model != "mask":
        raise InputError(
            f"{path.name} has no reviewed area, so its vessels are not known to be right. "
            "Correct a part of it in QGIS, and draw round that part in the layer 'reviewed'."
        )
    region = section.reviewed.union_all() if len(section.reviewed) else info.frame
    region = (region & info.frame) - section.exclusions.union_all()
    wood = section.wood.union_all() if len(section.wood) else None
    vessels = section.vessels.geometry.to_numpy()
    if wood is not None:
        shapely.prepare(wood)
        vessels = vessels[shapely.intersects(wood, shapely.centroid(vessels))]
    region, vessels, wood = (to_pixels(geometry, info.pixel_size) for geometry in (region, vessels, wood))
    with open_section_image(info) as image:
        return Labelled(
            Path(image.path or ""), region, vessels, None, wood, info.settings.get("segment", {}).get("scale")
        )


def _with_masks(files: Iterable[Path]) -> Iterator[Labelled]:
    images: dict[tuple[Path, str], Path] = {}
    masks: dict[tuple[Path, str], Path] = {}
    for file in files:
        stem, folder = file.stem.lower(), file.parent.name.lower()
        name = next((stem.removesuffix(ending) for ending in MASK_ENDINGS if stem.endswith(ending)), stem)
        kind = masks if name != stem or folder in ("masks", "labels") else images
        key = (file.parent.parent if folder in ("images", "masks", "labels") else file.parent, name)
        if kind.setdefault(key, file) != file:
            raise InputError(f"{kind[key]} and {file} have the same name. Rename or remove one.")
    for key in images.keys() ^ masks.keys():
        raise InputError(f"{(images | masks)[key]} has no {'mask' if key in images else 'image'}. {LAYOUT}")
    for key, file in images.items():
        with open_image(file) as image, open_mask(masks[key]) as mask:
            check_fit(mask, image)
            yield Labelled(file, shapely.box(0, 0, image.width, image.height), mask=masks[key])
