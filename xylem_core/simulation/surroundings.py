"""What is not wood: pith, bark, cortex and the empty slide."""

import numpy as np
from scipy.spatial import KDTree

from xylem_core.simulation.cells import BROWN, CELLULOSE, LIGNIN, Cells, mix
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.stem import Stem


def grow_pith(rng: Rng, stem: Stem) -> list[Cells]:
    """The tissues inside the wood."""
    if rng.bernoulli(0.2):  # torn out
        return [_slide(rng, stem, 0, stem.pith)]
    sheath = min(stem.pith * 0.3, rng.uniform(0, 10))
    size = min(rng.uniform(2, 7.5), max(1.5, stem.pith / 3))
    stain = mix(LIGNIN, CELLULOSE, rng.random()) * rng.uniform(0.4, 1.3)
    core = _layer(rng, stem, 0, stem.pith - sheath, size, 1, rng.uniform(0.05, 0.22), stain,
                  filled=rng.choice([0, 0.1, 0.5]))  # fmt: skip
    if rng.bernoulli(0.35):
        core = _with_wide_cells(rng, core, size * rng.uniform(1.1, 1.8), rng.log_uniform(0.01, 0.1))
    torn = rng.smooth_field(core.points[:, 0], core.points[:, 1], 20) > rng.uniform(1, 3)
    core.wall_stain[torn] = core.fill_stain[torn] = 0
    return [core, _layer(rng, stem, stem.pith - sheath, stem.pith, rng.uniform(1.2, 2.4), 1,
                         rng.uniform(0.15, 0.5), stain * 1.2, filled=rng.random())]  # fmt: skip


def grow_bark(rng: Rng, stem: Stem) -> list[Cells]:
    """The tissues outside the wood, and the empty slide beyond."""
    if not stem.root and rng.bernoulli(0.15):  # peeled
        return [_slide(rng, stem, stem.cambium, np.inf)]
    edges = stem.cambium + stem.bark_width * np.append(0, np.cumsum(rng.dirichlet([1.5, 7, 6, 2.5])))
    dark = rng.uniform(0.8, 2.2) if stem.root else rng.log_uniform(0.6, 3)
    filled = rng.uniform(0, 0.2) if stem.root or rng.bernoulli(0.3) else rng.uniform(0.4, 1)

    def layer(index: int, size: float, stretch: float, stain: np.ndarray, in_files: bool = False) -> Cells:
        wall = rng.uniform(0.07, 0.25)
        stain = stain * dark * rng.lognormal(0, 0.3)
        return _layer(rng, stem, edges[index], edges[index + 1], size, stretch, wall, stain, filled, in_files)

    living = mix(CELLULOSE, LIGNIN, rng.uniform(0, 0.5))
    cambium = layer(0, 0.7, 1.6, CELLULOSE, in_files=True)
    secondary = not stem.root and rng.bernoulli(0.65)
    phloem = layer(1, rng.uniform(0.8, 1.9), rng.uniform(1, 1.6), living, in_files=secondary)
    cortex = layer(2, rng.uniform(1.4, 3.8), rng.uniform(1, 2.3), living)
    cork = layer(3, rng.uniform(0.8, 2), rng.uniform(1.2, 3), rng.dirichlet([1, 1, 1]), rng.bernoulli(0.6))
    if rng.bernoulli(0.4):  # sieve tubes
        phloem = _with_wide_cells(rng, phloem, rng.uniform(1.6, 3), rng.log_uniform(0.02, 0.15))
    if rng.bernoulli(0.3):  # slime and resin canals
        cortex = _with_wide_cells(rng, cortex, rng.uniform(3, 8), rng.log_uniform(0.003, 0.03))
    for tissue in (phloem, cortex):
        x, y = tissue.points.T
        outward = (tissue.points - stem.centre) @ (1, 1j) * np.exp(-1j * stem.heading)
        arc, radius = np.angle(outward) * stem.cambium, np.abs(outward)
        bundles = rng.smooth_field(
            arc / rng.log_uniform(1, 12), radius, rng.log_uniform(2, 12)
        )  # fibres, sclereids
        hard = bundles > rng.uniform(0.1, 2)
        if tissue is phloem and secondary and rng.bernoulli(0.7):  # the fibres lie in tangential bands
            hard = np.sin(radius * rng.uniform(0.4, 1.3) + 0.6 * bundles) > rng.uniform(-0.4, 0.6)
        tissue.wall[hard], tissue.wall_stain[hard] = rng.uniform(0.3, 1), LIGNIN * rng.uniform(0.4, 1.3)
        if tissue is phloem and (secondary or rng.bernoulli(0.3)):  # the rays go on through it, and flare
            flare = rng.uniform(0, 1.5) * np.clip((radius - edges[1]) / (edges[2] - edges[1]), 0, 1)
            ray = rng.smooth_field(arc, radius / 40, rng.log_uniform(4, 25)) > rng.uniform(0.9, 1.6) - flare
            ray |= rng.smooth_field(arc, radius / 80, 1.5) > rng.uniform(0.9, 2)
            tissue.wall[ray], tissue.wall_stain[ray] = 0.1, living * dark
            tissue.fill_stain[ray] = living * dark * rng.uniform(0, 0.7)
        empty = rng.smooth_field(x, y, rng.log_uniform(1.5, 8)) > rng.uniform(1.3, 2.6)  # cavities and splits
        tissue.wall_stain[empty] = tissue.fill_stain[empty] = 0
    if rng.bernoulli(0.2):  # the bark has come away
        cambium.wall_stain[:] = cambium.fill_stain[:] = 0
    return [cambium, phloem, cortex, cork, _slide(rng, stem, edges[-1], np.inf)]


def _with_wide_cells(rng: Rng, cells: Cells, reach: float, share: float) -> Cells:
    """A share of the cells takes the room of all within `reach`, and is empty: wide, round, and no vessel."""
    wide = rng.random(len(cells.points)) < share
    if not wide.any():
        return cells
    cells.fill_stain[wide] = 0
    cells.joins[wide | np.roll(wide, 1)] = False
    return cells[wide | (KDTree(cells.points[wide]).query(cells.points)[0] > reach)]


def _slide(rng: Rng, stem: Stem, inner: float, outer: float) -> Cells:
    cells = _layer(rng, stem, inner, outer, 2, 1, 0.1, np.zeros(3), filled=0)
    debris = rng.smooth_field(cells.points[:, 0], cells.points[:, 1], 6) > rng.uniform(2.1, 3.5)
    cells.wall_stain[debris] = rng.dirichlet([1, 1, 1])
    return cells


def _layer(
    rng: Rng, stem: Stem, inner: float, outer: float,
    size: float, stretch: float, wall: float, stain: np.ndarray, filled: float, in_files: bool = False,
) -> Cells:  # fmt: skip
    """Concentric rows of cells `size` deep and `stretch` times as long; a share is `filled` with contents."""
    rows = np.arange(max(inner, stem.inner) + size / 2, max(inner, min(outer, stem.outer)), size)
    counts = np.maximum(1, 2 * stem.half_angle * rows / size).astype(int)
    if in_files:  # as a cambium lays them down
        counts[:] = counts[len(counts) // 2 :][:1]
    row = np.repeat(np.arange(len(rows)), counts)
    n = len(row)
    along = (
        np.arange(n) - (np.cumsum(counts) - counts)[row] + (0.5 if in_files else rng.random(len(rows))[row])
    )
    disorder = rng.uniform(0.15, 0.33) / stretch / (2 if in_files else 1)
    angle = ((along + rng.normal(0, disorder, n)) / counts[row] * 2 - 1) * stem.half_angle
    cells = Cells.plain(stem.place(rows[row] + rng.normal(0, disorder * size, n), angle), wall, stain)
    cells.joins = (rng.random(n)[along.astype(int)] if in_files else rng.random(n)) > 1 / stretch
    cells.wall_stain *= rng.lognormal(0, 0.2, (n, 1))
    contents = mix(stain, BROWN * stain.sum(), rng.random() ** 3) * rng.uniform(0.2, 0.9)
    has_contents = rng.random((n, 1)) < filled
    cells.fill_stain = (
        has_contents * contents * rng.lognormal(0, 0.45, (n, 1)) * rng.lognormal(0, 0.25, (n, 3))
    )
    return cells[
        stem.shows(cells.points, 2 * size) & (rng.random(n) > rng.uniform(0, 0.1 if in_files else 0.25))
    ]
