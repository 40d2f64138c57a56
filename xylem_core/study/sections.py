"""Finding each image's section. An image is known by its place or its checksum, never by its bare name."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from xylem_core.errors import InputError, SectionError
from xylem_core.imaging.checksum import checksum
from xylem_core.schema.names import folded
from xylem_core.section.merging import holds_work
from xylem_core.section.reading import names_beside, readable_infos
from xylem_core.section.store import reading
from xylem_core.study.samples import Sample, possible_names


def with_sections(samples: list[Sample], folder: Path) -> list[Sample]:
    """Give each sample its section file: the one that holds the user's work, or else one in the study.

    A section in the study keeps its name, and no other image gets that name.
    """
    files = sorted(folder.glob("sections/*.gpkg"))
    infos, listed = readable_infos(files), {sample.image for sample in samples}
    by_image = {info.image: path for path, info in infos.items()}
    moved = {info.checksum: path for path, info in infos.items() if not {info.image, path} & listed}
    taken, found = {folded(path.stem) for path in infos}, []
    for sample in samples:
        image = sample.image
        own = image if image.parent == folder / "sections" else by_image.get(image)
        if not own and moved and image.is_file():
            own = moved.pop(checksum(image), None)
        others = {folded(other.name) for other in samples if other is not sample} if not own else set()
        names = chain([sample.name], possible_names(image), (f"{sample.name}_{n}" for n in count(2)))
        name = own.stem if own else next(name for name in names if folded(name) not in taken | others)
        taken.add(folded(name))
        sample = replace(sample, name=name, section=own or folder / "sections" / f"{name}.gpkg")
        found.append(
            replace(sample, section=image) if image.suffix.lower() == ".gpkg" else _or_beside(sample)
        )
    section, times = Counter(sample.section for sample in found).most_common(1)[0]
    if times > 1:
        raise InputError(f"{section} is listed together with its image. List only one of the two.")
    return found


def _or_beside(sample: Sample) -> Sample:
    """QGIS saves a section beside its image."""
    beside = readable_infos(names_beside(sample.image)) if sample.image.is_file() else {}
    worked = [
        path for path, info in beside.items() if info.checksum == checksum(sample.image) and _has_work(path)
    ]
    if not worked:
        return sample
    if sample.section.exists() and _has_work(sample.section, derived=False):
        return replace(
            sample,
            conflict=f"Both {worked[0]} and {sample.section} hold work on this image. Move one of them away, "
            "or list the right one in the sample sheet in place of the image.",
        )
    return replace(sample, section=worked[0])


def _has_work(path: Path, derived: bool = True) -> bool:
    with suppress(SectionError), reading(path) as store:
        return holds_work(store, derived)
    return True  # the sample then fails with the cause
