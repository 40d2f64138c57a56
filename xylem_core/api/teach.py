"""Learning from the user's corrections which candidates are vessels, and applying that to the rest."""

from collections.abc import Callable, Iterable
from pathlib import Path

import shapely

from xylem_core.errors import InputError
from xylem_core.progress import Progress, silent
from xylem_core.section.candidates import Taught
from xylem_core.section.pupil import Pupil
from xylem_core.section.store import check_writable


def teach(
    sections: str | Path | Iterable[str | Path],
    *,
    ask: Callable[[shapely.Polygon], bool] | None = None,
    questions: int = 20,
    forget: bool = False,
    progress: Progress | None = None,
) -> dict[Path, Taught]:
    """Learn from deleted and drawn vessels and `reviewed` areas, and apply that to the untouched vessels.

    Each section stores the lesson, and follows it when it is segmented again.

    Parameters
    ----------
    sections
        One section file, or several that all learn from each other.
    ask
        Called with the outline in mm of a candidate of the first section, to say whether it is a vessel.
    questions
        How often to ask.
    forget
        Drop the lesson and the answers instead, which puts back what the model found.
    progress
        As for `segment`.

    Returns
    -------
    dict
        For each file, the number of `vessels` now, and of those that are `set_aside` and `brought_in`.
    """
    paths = list(dict.fromkeys(map(Path, [sections] if isinstance(sections, str | Path) else sections)))
    if not paths:
        raise InputError("There is no section to teach. Give one or more section files.")
    for path in paths:
        check_writable(path, overwrite=True)
    if forget:
        return {path: Pupil(path).forget() for path in paths}

    progress, first, shared, taught = progress or silent, Pupil(paths[0]), [], {}
    if ask:
        first.learn()
        for _ in range(questions):
            if outline := first.question():
                first.answer(outline, bool(ask(outline)))
    for done, path in enumerate(paths):
        progress("Learning", done / len(paths))
        shared.append((Pupil(path) if done else first).examples())
    if not any(examples for _, examples in shared):
        raise InputError(
            "There is nothing to learn from yet. Delete some false vessels and mark some true ones as "
            "reviewed, or answer the questions of “Teach” in QGIS."
        )
    for done, path in enumerate(paths):
        progress("Applying the lesson", done / len(paths))
        taught[path] = (Pupil(path) if done else first).learn(shared)
    return taught
