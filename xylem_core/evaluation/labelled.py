"""Images with their true vessels: from section files or masks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from xylem_core.anatomy.area import centred_in
from xylem_core.detection.cells.detector import all_outlines, check_fit, mask_outlines
from xylem_core.errors import InputError
from xylem_core.imaging.formats import IMAGE_SUFFIXES
from xylem_core.imaging.image import open_image, section_image
from xylem_core.imaging.mask import open_mask
from xylem_core.schema.coordinates import to_pixels
from xylem_core.section import Section, read_section

OWN_PICTURES = ("_loss.png", "_errors.png")
LAYOUT = "Give section files, or a folder with images/NAME and masks/NAME, or with NAME and NAME_mask."


@dataclass
class Labelled:
    """Geometry is in the image's pixels."""

    image: Path
    reviewed: shapely.Geometry | None = None  # where every vessel is labelled; None is everywhere
    outlines: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    mask: Path | None = None  # in place of outlines
    wood: shapely.Geometry | None = None
    scale: float | None = None  # the working scale that the user segmented at

    @cached_property
    def vessels(self) -> np.ndarray:
        """The true outlines."""
        return self.outlines if self.mask is None else mask_vessels(self.mask)

    @cached_property
    def region(self) -> shapely.Geometry:
        """Where every vessel is labelled."""
        if self.reviewed is not None:
            return self.reviewed
        with open_image(self.image) as image:
            return shapely.box(0, 0, image.width, image.height)


def mask_vessels(path: Path) -> np.ndarray:
    """The outlines in a mask file, in its pixels."""
    with open_mask(path) as mask:
        return all_outlines(mask_outlines(mask.read, (0, 0, mask.height, mask.width)))


def read_labelled(sources: str | Path | Iterable[str | Path], lone_masks: bool = False) -> list[Labelled]:
    """Each source is a section file, or a folder of section files or of images with masks.

    With `lone_masks`, a mask needs no image.
    """
    found: list[Labelled] = []
    for source in map(Path, [sources] if isinstance(sources, str | Path) else sources):
        if not source.exists():
            raise InputError(f"{source} does not exist. {LAYOUT}")
        files = [source] if source.is_file() else sorted(source.rglob("[!.]*"))
        pictures = [file for file in files if file.suffix.lower() in {*IMAGE_SUFFIXES, ".npy"}]
        pictures = [file for file in pictures if not file.name.endswith(OWN_PICTURES)]
        labelled = [from_section(file) for file in files if file.suffix.lower() == ".gpkg"]
        labelled = labelled or [Labelled(image, mask=mask) for image, mask in _pairs(pictures, lone_masks)]
        if not labelled:
            raise InputError(f"{source} holds no labelled image. {LAYOUT}")
        found += labelled
    if not found:
        raise InputError(f"No data was given. {LAYOUT}")
    return found


def base_name(file: Path) -> str:
    """What an image and its mask have in common."""
    return re.sub(r"[_ -](mask|labels?)$", "", file.stem.casefold())


def from_section(path: Path) -> Labelled:
    """The reviewed part of a section file, less its exclusions."""
    section = read_section(path)
    info = section.info
    if not len(section.reviewed) and info.model != "mask":
        raise InputError(
            f"{path.name} has no reviewed area, so its vessels are not known to be right. "
            "Correct a part of it in QGIS, and draw round that part in the layer 'reviewed'."
        )
    region = section.reviewed.union_all() if len(section.reviewed) else info.frame
    region = (region & info.frame) - section.exclusions.union_all()
    if region.is_empty:
        raise InputError(
            f"The reviewed area of {path.name} is all excluded or off the image. Review another."
        )
    region, wood = (to_pixels(geometry, info.pixel_size) for geometry in (region, _wood(section)))
    return Labelled(
        section_image(info), region, vessels_in_wood(section), None, wood, info.settings.segment.scale
    )


def vessels_in_wood(section: Section) -> np.ndarray:
    """In pixels."""
    vessels = section.vessels.geometry.to_numpy()
    return to_pixels(centred_in(vessels, _wood(section)), section.info.pixel_size)


def _wood(section: Section) -> shapely.Geometry | None:
    return section.wood.union_all() if len(section.wood) else None


def _pairs(files: list[Path], lone_masks: bool) -> list[tuple[Path, Path]]:
    images: dict[tuple[Path, str], Path] = {}
    masks: dict[tuple[Path, str], Path] = {}
    for file in files:
        folder, name = file.parent.name.lower(), base_name(file)
        kind = masks if name != file.stem.casefold() or folder in ("masks", "labels") else images
        key = (file.parent.parent if folder in ("images", "masks", "labels") else file.parent, name)
        if kind.setdefault(key, file) != file:
            raise InputError(f"{kind[key]} and {file} have the same name. Rename or remove one.")
    if lone_masks and not (images and masks):
        return [(file, file) for file in files]
    for key in sorted(images.keys() ^ masks.keys()):
        raise InputError(f"{(images | masks)[key]} has no {'mask' if key in images else 'image'}. {LAYOUT}")
    for key, file in images.items():
        with open_image(file) as image, open_mask(masks[key]) as mask:
            check_fit(mask, image)
    return [(file, masks[key]) for key, file in images.items()]
