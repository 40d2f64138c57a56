"""The images of a study, and what is known of each."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from xylem_core.errors import InputError
from xylem_core.imaging.formats import CLOSED_SUFFIXES, IMAGE_SUFFIXES
from xylem_core.schema.names import distinct_names, folded
from xylem_core.section.reading import readable_infos

_log = logging.getLogger(__name__)
# What ROXAS, ROXAS AI and Xylem add to an image's name for the pictures that they make from it.
_DERIVED = (
    r"(.+?)[._ -](annotated\w*|preview|referenceseries\w*|\w*_bu|bu|cells|rings|mask|labels|overlay|errors)"
)
SERIES_COLUMNS = ("site", "tree", "core")


@dataclass(frozen=True)
class Sample:
    """One row of a sample sheet. The pixel size is in µm."""

    image: Path  # or a section file
    pixel_size: float | None = None
    last_year: int | None = None
    pith: str | None = None
    mask: Path | None = None
    labels: dict[str, str] = field(default_factory=dict)  # site, tree, core and the user's own columns
    name: str = ""  # in the tables
    section: Path = Path()  # its file
    conflict: str = ""  # why it cannot be told which section is meant


def folder_samples(folder: Path) -> list[Sample]:
    """The micrographs in a folder, and any sections there whose images are elsewhere.

    Makers' own formats are listed too, so that they fail with advice instead of being overlooked.
    """
    files = [
        path.resolve()
        for path in sorted(folder.iterdir())
        if path.is_file() and not path.name.startswith(".")
    ]
    pictures = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES | CLOSED_SUFFIXES]
    stems = {folded(path.stem).removesuffix(".scan") for path in pictures}
    derived = [p for p in pictures if (name := re.fullmatch(_DERIVED, folded(p.stem))) and name[1] in stems]
    if derived:
        _log.info("Left out as masks or copies: %s.", ", ".join(path.name for path in derived))
    images = [path for path in pictures if path not in derived]
    sections = readable_infos(path for path in files if path.suffix.lower() == ".gpkg")
    listed = images + [path for path, info in sections.items() if info.image not in images]
    if not listed:
        raise InputError(f"{folder} holds no images. For images in subfolders, list them in a sample sheet.")
    return [Sample(path) for path in listed]


def named(samples: list[Sample]) -> list[Sample]:
    """Name each after its image, with the folder or the suffix where that is needed to tell two apart."""
    names = distinct_names([possible_names(sample.image) for sample in samples])
    name, count = Counter(map(folded, names)).most_common(1)[0]
    if count > 1:
        twins = [str(sample.image) for sample, own in zip(samples, names, strict=True) if folded(own) == name]
        raise InputError(
            f"{' and '.join(twins)} would share a section file. List each image once, or rename one."
        )
    return [replace(sample, name=name) for name, sample in zip(names, samples, strict=True)]


def possible_names(image: Path) -> list[str]:
    """The names for an image's section, from the shortest."""
    return [image.stem, f"{image.parent.name}_{image.stem}", f"{image.parent.name}_{image.name}"]


def series_names(samples: list[Sample]) -> list[str]:
    """The images of one core get the same name. An image of no named tree or core stands alone."""
    known: dict[tuple[str, ...], str] = {}
    names = []
    for sample in samples:
        parts = [sample.labels.get(column, "") for column in SERIES_COLUMNS]
        parts = parts if any(parts[1:]) else [sample.name]
        name = "_".join(filter(None, parts))
        while name in known.values():  # site A_1, tree 2 is not site A, tree 1_2
            name += "+"
        names.append(known.setdefault(tuple(map(folded, parts)), name))
    return names
