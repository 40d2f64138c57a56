"""Names for things that are known by their files."""

import unicodedata
from collections import Counter
from collections.abc import Sequence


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
