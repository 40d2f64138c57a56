"""Results never take the place of what they were made from."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xylem_core.errors import InputError
from xylem_core.imaging.checksum import checksum
from xylem_core.schema.section import SectionInfo


def check_output(
    output: str | Path, sections: Iterable[SectionInfo] = (), inputs: Iterable[Any] = ()
) -> None:
    """Refuse the name of a section file, of one of the `inputs`, or of a section's image or mask."""
    output = Path(output)
    if output.suffix.lower() == ".gpkg":
        raise InputError(f"{output} is the name of a section file. Give another name for the output.")
    if not output.is_file():
        return
    infos = list(sections)
    files = [file for file in (*inputs, *(info.image for info in infos)) if isinstance(file, str | Path)]
    known = {digest for info in infos for digest in (info.checksum, info.settings.segment.mask_checksum)}
    if any(os.path.isfile(file) and output.samefile(file) for file in files) or checksum(output) in known:
        raise InputError(
            f"{output} is the section's image, or another of its inputs. Give another name for the output."
        )
