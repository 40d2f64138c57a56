"""From a ROXAS project to a section file."""

import logging
from pathlib import Path
from types import ModuleType

from xylem_core.api.measure import measure
from xylem_core.errors import InputError, RingError
from xylem_core.formats.roxas import ai, classic
from xylem_core.progress import Progress, silent
from xylem_core.section import write_section
from xylem_core.section.store import check_writable

_log = logging.getLogger(__name__)


def import_roxas(
    project: str | Path,
    output: str | Path | None = None,
    *,
    pixel_size: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Save a ROXAS AI or classic ROXAS project as a measured section file.

    Parameters
    ----------
    project
        Any of its files, or a folder that holds only it.
    output
        The section file. By default NAME.gpkg in the current folder.
    pixel_size
        µm per pixel, in place of a ROXAS AI project's own.
    overwrite, progress
        As for `segment`.

    Returns
    -------
    Path
        The section file.
    """
    stem, reader = _find(Path(project))
    output = Path(output or f"{stem.name}.gpkg")
    check_writable(output, overwrite)
    write_section(output, reader.read_project(stem, pixel_size, progress or silent), overwrite)
    try:
        _log.info("%s", measure(output, progress=progress).statement)
    except RingError as error:
        _log.warning("%s is imported, but not measured. %s", output, error)
    return output


def _find(path: Path) -> tuple[Path, ModuleType]:
    """The path that the project's files begin with, and the module that reads them."""
    if not path.exists() and not path.parent.is_dir():
        raise InputError(f"{path} does not exist.")
    folder, name = (path, None) if path.is_dir() else (path.parent, path.name.lower())
    found = [
        (folder / file.name[: -len(reader.MARKER)], reader)
        for file in sorted(folder.iterdir())
        for reader in (ai, classic)
        if file.name.lower().endswith(reader.MARKER.lower()) and len(file.name) > len(reader.MARKER)
    ]
    if name is not None:
        found = [
            each for each in found if f"{name}.".startswith(tuple(each[0].name.lower() + c for c in "._"))
        ]
        found = sorted(found, key=lambda each: -len(each[0].name))[:1]
    if not found:
        raise InputError(
            f"{path} is no ROXAS project: there is no NAME{ai.MARKER} (ROXAS AI) or NAME{classic.MARKER} "
            "(classic ROXAS) for it."
        )
    if len(found) > 1:
        raise InputError(f"{path} holds {len(found)} projects. Give one of the files of the one to import.")
    return found[0]
