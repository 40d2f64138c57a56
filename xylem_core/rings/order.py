"""The order of boundaries from the pith outwards, read from the areas that they share."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from xylem_core.rings.strokes import Stroke, ring_error


class Borders(NamedTuple):
    """The strokes on the pith side and on the bark side of one area."""

    inner: set[int]
    outer: set[int]


def ranks(strokes: list[Stroke], areas: list[Borders]) -> np.ndarray:
    """Each stroke's place in the series, from 0. Strokes that are pieces of one boundary share a place."""
    older: dict[int, set[int]] = {stroke: set() for stroke in range(len(strokes))}
    for area in areas:
        for stroke in area.outer:
            older[stroke] |= area.inner
    before = _ancestors(older, strokes)
    # Two wedges on one boundary are one ring, unless their dates say otherwise.
    for area in areas:
        for side in area if area.inner else ():
            dated = sorted((year, i) for i in side if (year := strokes[i].year) is not None)
            for (early, one), (late, other) in combinations(dated, 2):
                if early < late and other not in before[one]:
                    older[other].add(one)
    before = _ancestors(older, strokes)

    steps = [(one, other, 1) for other in older for one in _latest(older[other], before)]
    for area in areas:
        earliest = sorted(one for one in area.outer if not before[one] & area.outer)
        for pieces in (_latest(area.inner, before), earliest):
            steps += [(one, other, 0) for one, other in pairwise(pieces)]
    return _solve(steps, strokes)


def _ancestors(older: dict[int, set[int]], strokes: list[Stroke]) -> dict[int, set[int]]:
    before: dict[int, set[int]] = {}
    try:
        for stroke in TopologicalSorter(older).static_order():
            before[stroke] = older[stroke].union(*(before[other] for other in older[stroke]))
    except CycleError as error:
        cycle = [strokes[i] for i in sorted(set(error.args[1]))]
        meetings = [one.line & other.line for one, other in product(cycle, cycle) if one is not other]
        raise ring_error(
            f"{' and '.join(stroke.name for stroke in cycle)} cannot be put in order near {{place}}: the "
            "same wood lies on both sides. Draw each boundary from edge to edge, or end it on one neighbour.",
            next(filter(None, meetings), cycle[0].line),
        ) from None
    return before


def _latest(strokes: set[int], before: dict[int, set[int]]) -> list[int]:
    return sorted(strokes.difference(*(before[stroke] for stroke in strokes)))


def _solve(steps: list[tuple[int, int, int]], strokes: list[Stroke]) -> np.ndarray:
    """Ranks for which each step (one, other, difference) holds."""
    links = defaultdict(list)
    for one, other, difference in steps:
        links[one].append((other, difference))
        links[other].append((one, -difference))
    rank, reached = {0: 0}, [0]
    for one in reached:
        for other, difference in links[one]:
            if other not in rank:
                rank[other] = rank[one] + difference
                reached.append(other)
            elif rank[other] != rank[one] + difference:
                raise ring_error(
                    f"the rings round {strokes[one].name} and {strokes[other].name}, near {{place}}, can be "
                    "counted in more than one way. Finish any boundary that is drawn only in part, or date "
                    "those that wedge out.",
                    min(strokes[one].line, strokes[other].line, key=lambda lines: lines.length),
                )
    for lost in sorted(set(range(len(strokes))) - set(rank)):
        raise ring_error(
            f"{strokes[lost].name}, near {{place}}, lies apart from the other boundaries, so the rings "
            "between cannot be counted. Extend the wood outline to it, or delete it.",
            strokes[lost].line,
        )
    found = np.array([rank[stroke] for stroke in range(len(strokes))])
    return found - found.min()
