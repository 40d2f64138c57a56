"""However a boundary is drawn, the same rings come out: seeded drawings of known wood."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import shapely
from figures import close, jittered, level, section
from shapely import affinity

from xylem_core import measure

SIZE, TOLERANCE = (3, 4), 0.02


def true_boundaries(random, closed):
    """Five wavy boundaries, some of them close together, as rows of points."""
    growth = np.cumsum(random.choice([0.1, 0.15, 0.3], 5))[:, None]
    if closed:
        turn = np.linspace(0, 2 * np.pi, 600) + random.uniform(0, 6)
        radius = (0.25 + 0.7 * growth) * (1 + 0.06 * np.cos(2 * turn + random.uniform(0, 6)))
        return np.stack([1.5 + radius * np.cos(turn), -2 + radius * np.sin(turn)], axis=-1)
    x = np.linspace(-0.05, 3.05, 600)
    course = random.uniform(-0.25, 0.25) * (x - 1.5) + 0.05 * np.sin(
        x * random.uniform(2, 5) + random.uniform(0, 6)
    )
    return np.stack(np.broadcast_arrays(x, course - 1 - growth), axis=-1)


def strokes_of(points, random):
    """In one to three strokes that overlap or leave small gaps, and perhaps a stretch traced again."""
    cuts = [0, *np.sort(random.choice([150, 300, 450], random.integers(3), replace=False)), len(points)]
    spans = [(max(0, a - random.integers(-8, 50) * (a > 0)), b) for a, b in pairwise(cuts)]
    if random.random() < 0.5:
        spans.append(np.sort(random.choice([0, 100, 220, 380, 500, 600], 2, replace=False)))
    shifts = random.uniform(-0.2, 0.2, (len(spans), 2)) * TOLERANCE
    lines = [shapely.LineString(points[a:b] + shift) for (a, b), shift in zip(spans, shifts, strict=True)]
    return [jittered(each, random, 0.015, 0.0015) for each in lines]


def shuffled(lines, random):
    return [lines[i].reverse() if random.random() < 0.5 else lines[i] for i in random.permutation(len(lines))]


def widths(lines, closed=False, **parts):
    found = measure(section(lines, SIZE, **parts), pith=None if closed else "top").rings
    return found.width_um[found.complete].tolist()


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_strokes_that_overlap_break_off_and_are_traced_again(seed, closed):
    random = np.random.default_rng(seed)
    truth = true_boundaries(random, closed)
    drawn = shuffled([stroke for points in truth for stroke in strokes_of(points, random)], random)
    assert widths(drawn, closed) == pytest.approx(widths(list(shapely.linestrings(truth)), closed), abs=10)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_lines_that_stop_at_a_tear(seed, closed):
    random = np.random.default_rng(seed)
    truth, left = shapely.linestrings(true_boundaries(random, closed)), random.choice([0, 0.6, 1.2, 2.6])
    tear = (
        shapely.box(1.6, -2.08, 3, -1.92)
        if closed
        else shapely.box(left, -4, left + random.uniform(0.2, 0.5), 0)
    )
    tear = affinity.rotate(tear, random.uniform(0, 360) if closed else random.uniform(-8, 8), (1.5, -2))
    pieces = shapely.get_parts([shapely.line_merge(each - tear.buffer(-0.005)) for each in truth])
    drawn = shuffled([jittered(each, random, 0.015, 0.001) for each in pieces if each.length > 0.1], random)
    assert widths(drawn, closed, exclusions=[tear]) == close(widths(list(truth), closed), 0.04)


@pytest.mark.parametrize("seed", range(4))
def test_another_pixel_size_only_rescales_the_results(seed):
    random = np.random.default_rng(seed)
    drawn = [stroke for points in true_boundaries(random, seed % 2) for stroke in strokes_of(points, random)]
    found = []
    for size in (1, 0.125, 8):
        lines, sides = shapely.transform(drawn, partial(np.multiply, size)), np.multiply(SIZE, size)
        rings = measure(section(list(lines), sides, pixel_size=size), pith=None if seed % 2 else "top").rings
        found.append(rings[["width_um", "min_width_um", "max_width_um"]].to_numpy().ravel() / size)
    assert found[1].tolist() == close(found[0].tolist(), 1e-4)
    assert found[2].tolist() == close(found[0].tolist(), 1e-4)


@pytest.mark.parametrize(
    ("lines", "flag"),
    [
        ([level(2, 0, 3), level(2.008, 0, 3)], "traced_twice"),
        ([level(2, 0.25, 2.75)], "carried_on"),
        ([level(2, 0.05, 2.95)], ""),
        ([level(1.04, 0, 3)], "very_narrow"),
        ([shapely.LineString([(0, -3.9), (0.3, -4)])], "short_boundary"),
    ],
)
def test_what_snapping_did_is_flagged_and_stored(lines, flag):
    found = measure(section([level(1, 0, 3), *lines], SIZE), pith="top")
    assert found.rings["flags"][1] == f"{flag} no_vessels".strip()
    snapped = found.section.snapped_boundaries
    assert len(snapped) == 2
    assert shapely.dwithin(found.section.info.frame.exterior, snapped.boundary.explode(), 1e-5).all()
    assert snapped.carried_um.iloc[1] == pytest.approx(
        1e3 * (snapped.length.iloc[1] - lines[0].length), abs=0.1
    )
