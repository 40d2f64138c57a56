"""The images of a study, and what is known of each."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from xylem_core.errors import InputError
from xylem_core.imaging.formats import IMAGE_SUFFIXES, SLIDE_SUFFIXES
from xylem_core.schema.names import distinct_names, folded

SERIES_COLUMNS = ("site", "tree", "core")


@dataclass(frozen=True)
class Sample:
    """One row of a sample sheet. The pixel size is in µm."""

    image: Path
    pixel_size: float | None = None
    last_year: int | None = None
    pith: str | None = None
    mask: Path | None = None
    labels: dict[str, str] = field(default_factory=dict)  # site, tree, core and the user's own columns
    name: str = ""  # of its section file


def folder_samples(folder: Path) -> list[Sample]:
    """Makers' own slide formats are listed too, so that they fail with advice instead of being overlooked."""
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES | SLIDE_SUFFIXES]
    if not images:
        raise InputError(f"{folder} holds no images. For images in subfolders, list them in a sample sheet.")
    return [Sample(image.resolve()) for image in images]


def named(samples: list[Sample]) -> list[Sample]:
    """Name each after its image, with the folder or the suffix where that is needed to tell two apart."""
    forms = ("{0.stem}", "{0.parent.name}_{0.stem}", "{0.parent.name}_{0.name}")
    names = distinct_names([[form.format(sample.image) for form in forms] for sample in samples])
    name, count = Counter(map(folded, names)).most_common(1)[0]
    if count > 1:
        twins = [str(sample.image) for sample, own in zip(samples, names, strict=True) if folded(own) == name]
        raise InputError(
            f"{' and '.join(twins)} would share a section file. List each image once, or rename one."
        )
    return [replace(sample, name=name) for name, sample in zip(names, samples, strict=True)]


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
