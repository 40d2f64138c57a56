"""Names for things that are known by their files."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def distinct_names(choices: Sequence[Sequence[str]]) -> list[str]:
    """For each thing, the first of its possible names that tells it from the others, or else its last.

    Examples
    --------
    >>> distinct_names([["1", "north_1"], ["1", "south_1"], ["2", "north_2"]])
    ['north_1', 'south_1', '2']
    """
    names, *longer = zip(*choices, strict=True)
    for others in longer:
        counts = Counter(map(folded, names))
        names = tuple(a if counts[folded(a)] == 1 else b for a, b in zip(names, others, strict=True))
    return list(names)


def folded(text: str) -> str:
    """As Windows and macOS compare file names."""
    return unicodedata.normalize("NFKC", text).casefold()


def relative_path(path: Path, folder: Path | None) -> str:
    """An absolute path as seen from a folder, so that the two can be moved together."""
    with suppress(ValueError):  # on another drive
        if folder:
            return Path(os.path.relpath(path, folder.resolve())).as_posix()
    return str(path)
