"""What is not wood: pith, bark, cortex and the empty slide."""

import numpy as np
from scipy.spatial import KDTree

from xylem_core.learning.simulation.cells import BROWN, CELLULOSE, LIGNIN, Cells, mix
from xylem_core.learning.simulation.chance import Chance
from xylem_core.learning.simulation.stem import Stem


def grow_pith(chance: Chance, stem: Stem) -> list[Cells]:
    if chance.odds(0.2):  # torn out
        return [_slide(chance, stem, 0, stem.pith)]
    sheath = min(stem.pith * 0.3, chance.uniform(0, 10))
    size = min(chance.uniform(2, 7.5), max(1.5, stem.pith / 3))
    stain = mix(LIGNIN, CELLULOSE, chance.random()) * chance.uniform(0.4, 1.3)
    core = _layer(chance, stem, 0, stem.pith - sheath, size, 1, chance.uniform(0.05, 0.22), stain,
                  filled=chance.choice([0, 0.1, 0.5]))  # fmt: skip
    if chance.odds(0.35):
        core = _swell(chance, core, size * chance.uniform(1.1, 1.8), chance.spread(0.01, 0.1))
    torn = chance.waves(core.points[:, 0], core.points[:, 1], 20) > chance.uniform(1, 3)
    core.wall_stain[torn] = core.fill_stain[torn] = 0
    return [core, _layer(chance, stem, stem.pith - sheath, stem.pith, chance.uniform(1.2, 2.4), 1,
                         chance.uniform(0.15, 0.5), stain * 1.2, filled=chance.random())]  # fmt: skip


def grow_bark(chance: Chance, stem: Stem) -> list[Cells]:
    if not stem.root and chance.odds(0.15):  # peeled
        return [_slide(chance, stem, stem.cambium, np.inf)]
    edges = stem.cambium + stem.bark_width * np.append(0, np.cumsum(chance.dirichlet([1.5, 5, 7, 2])))
    dark = chance.uniform(0.8, 2.2) if stem.root else chance.spread(0.6, 3)
    filled = chance.uniform(0, 0.2) if stem.root or chance.odds(0.3) else chance.uniform(0.4, 1)

    def layer(index: int, size: float, stretch: float, stain: np.ndarray) -> Cells:
        wall = chance.uniform(0.07, 0.25)
        stain = stain * dark * chance.lognormal(0, 0.3)
        return _layer(chance, stem, edges[index], edges[index + 1], size, stretch, wall, stain, filled)

    living = mix(CELLULOSE, LIGNIN, chance.uniform(0, 0.5))
    cambium = layer(0, 0.7, 1.6, CELLULOSE)
    phloem = layer(1, chance.uniform(0.8, 1.9), chance.uniform(1, 1.6), living)
    cortex = layer(2, chance.uniform(1.4, 3.8), chance.uniform(1, 2.3), living)
    cork = layer(3, chance.uniform(0.8, 2), chance.uniform(1.2, 3), chance.dirichlet([1, 1, 1]))
    if chance.odds(0.4):  # sieve tubes
        phloem = _swell(chance, phloem, chance.uniform(1.6, 3), chance.spread(0.02, 0.15))
    if chance.odds(0.3):  # slime and resin canals
        cortex = _swell(chance, cortex, chance.uniform(3, 8), chance.spread(0.003, 0.03))
    for tissue in (phloem, cortex):
        x, y = tissue.points.T
        outward = (tissue.points - stem.centre) @ (1, 1j) * np.exp(-1j * stem.heading)
        arc, radius = np.angle(outward) * stem.cambium, np.abs(outward)
        bundles = chance.waves(arc / chance.spread(1, 12), radius, chance.spread(2, 12))  # fibres, sclereids
        hard = bundles > chance.uniform(0.1, 2)
        tissue.wall[hard], tissue.wall_stain[hard] = chance.uniform(0.3, 1), LIGNIN * chance.uniform(0.4, 1.3)
        if tissue is phloem and chance.odds(0.5):  # the rays go on through it
            ray = chance.waves(arc, radius / 40, chance.spread(1.5, 12)) > chance.uniform(0.6, 1.4)
            tissue.wall[ray], tissue.wall_stain[ray] = 0.1, living * dark
            tissue.fill_stain[ray] = living * dark * chance.uniform(0, 0.7)
        empty = chance.waves(x, y, chance.spread(1.5, 8)) > chance.uniform(1.3, 2.6)  # cavities and splits
        tissue.wall_stain[empty] = tissue.fill_stain[empty] = 0
    if chance.odds(0.2):  # the bark has come away
        cambium.wall_stain[:] = cambium.fill_stain[:] = 0
    return [cambium, phloem, cortex, cork, _slide(chance, stem, edges[-1], np.inf)]


def _swell(chance: Chance, cells: Cells, reach: float, share: float) -> Cells:
    """A share of the cells takes the room of all within `reach`, and is empty: wide, round, and no vessel."""
    wide = chance.random(len(cells.points)) < share
    if not wide.any():
        return cells
    cells.fill_stain[wide] = 0
    cells.joins[wide | np.roll(wide, 1)] = False
    return cells[wide | (KDTree(cells.points[wide]).query(cells.points)[0] > reach)]


def _slide(chance: Chance, stem: Stem, inner: float, outer: float) -> Cells:
    cells = _layer(chance, stem, inner, outer, 2, 1, 0.1, np.zeros(3), filled=0)
    debris = chance.waves(cells.points[:, 0], cells.points[:, 1], 6) > chance.uniform(2.1, 3.5)
    cells.wall_stain[debris] = chance.dirichlet([1, 1, 1])
    return cells


def _layer(
    chance: Chance, stem: Stem, inner: float, outer: float,
    size: float, stretch: float, wall: float, stain: np.ndarray, filled: float,
) -> Cells:  # fmt: skip
    """Concentric rows of cells `size` deep and `stretch` times as long; a share is `filled` with contents."""
    rows = np.arange(max(inner, stem.inner) + size / 2, max(inner, min(outer, stem.outer)), size)
    counts = np.maximum(1, 2 * stem.half_angle * rows / size).astype(int)
    row = np.repeat(np.arange(len(rows)), counts)
    n = len(row)
    along = np.arange(n) - (np.cumsum(counts) - counts)[row] + chance.random(len(rows))[row]
    disorder = chance.uniform(0.15, 0.33) / stretch
    angle = ((along + chance.normal(0, disorder, n)) / counts[row] * 2 - 1) * stem.half_angle
    cells = Cells.plain(stem.place(rows[row] + chance.normal(0, disorder * size, n), angle), wall, stain)
    cells.joins = chance.random(n) > 1 / stretch
    cells.wall_stain *= chance.lognormal(0, 0.2, (n, 1))
    contents = mix(stain, BROWN * stain.sum(), chance.random() ** 3) * chance.uniform(0.2, 0.9)
    has_contents = chance.random((n, 1)) < filled
    cells.fill_stain = (
        has_contents * contents * chance.lognormal(0, 0.45, (n, 1)) * chance.lognormal(0, 0.25, (n, 3))
    )
    return cells[stem.shows(cells.points, 2 * size) & (chance.random(n) > chance.uniform(0, 0.25))]
