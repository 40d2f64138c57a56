"""The ground tissue of wood: fibres in radial files, rays and parenchyma."""

import numpy as np
from scipy.spatial import KDTree

from xylem_core.learning.simulation.cells import BROWN, CELLULOSE, LIGNIN, Cells, mix
from xylem_core.learning.simulation.chance import Chance
from xylem_core.learning.simulation.pores import Pores, place_pores
from xylem_core.learning.simulation.stem import Stem


def grow_xylem(chance: Chance, stem: Stem) -> tuple[Cells, Pores]:
    outer = min(stem.outer, stem.cambium)
    angles, is_ray, broad_rays = _files(chance, stem, outer)
    pores = place_pores(chance, stem, broad_rays)
    band = chance.uniform(1, 6)  # rows of flattened cells that close a ring
    radius, angle, file, row = _lattice(chance, stem, angles, is_ray, outer, band)
    points = stem.place(radius, angle)
    shown = stem.shows(points, 4)
    radius, angle, file, row, points = (a[shown] for a in (radius, angle, file, row, points))
    points, gap = _make_room(points, pores, chance.uniform(0.1, 0.9))
    ray, n = is_ray[file], len(points)

    thin_walled = stem.root or chance.odds(0.25)
    wall = chance.uniform(0.05, 0.14) if thin_walled else chance.uniform(0.13, 0.45)
    cells = Cells.plain(points, wall, mix(LIGNIN, CELLULOSE, chance.random() ** 3), wood=True)
    x, y, arc = *points.T, angle * outer
    cells.wall *= np.exp(chance.uniform(0, 0.35) * chance.waves(x, y, chance.spread(6, 50)))
    if chance.odds(0.5):  # tension wood, in arcs that are no ring boundaries
        tension = chance.uniform(1, 4) * (chance.waves(arc / 3, radius, chance.spread(10, 70)) - 0.5)
        cells.wall_stain = mix(cells.wall_stain, chance.uniform(0.3, 1.3, 3) * [1, 1, 0.2], tension)
        cells.wall += np.clip(tension, 0, 1) * chance.uniform(0, 0.2)
    if chance.odds(0.35):  # thick sections show colour through the fibres' lumina
        cells.fill_stain += cells.wall_stain * chance.uniform(0.1, 0.7)
    if not stem.root:
        _mark_seasons(chance, stem, cells, radius, band)

    soft = chance.random(n) < chance.choice([0, 0.03, 0.12])
    if chance.odds(0.45):
        soft |= gap < chance.uniform(0.7, 3.5) * (1 + 0.4 * chance.waves(x, y, 5))
    if chance.odds(0.25) and not stem.root:
        soft |= chance.waves(arc / chance.uniform(2, 8), radius, chance.spread(1.5, 6)) > chance.uniform(
            0.6, 1.4
        )
    if chance.odds(0.3) and not stem.root:
        soft |= stem.season(radius)[1] < chance.uniform(1, 4) * (2 if stem.porosity == "ring" else 1)
    living = mix(LIGNIN, CELLULOSE, chance.random())
    _soften(chance, cells, soft & ~ray, chance.uniform(0.06, 0.16), living, chance.choice([0, 0.2, 0.7]))
    _soften(chance, cells, ray, chance.uniform(0.06, 0.22), living * chance.uniform(0.8, 1.5),
            0 if stem.root else chance.choice([0.1, 0.6, 1]))  # fmt: skip
    cells.joins = ray & (chance.random(n) > 1 / (1.6 if stem.root else chance.uniform(2.5, 8)))
    cells.joins[1:] &= (file[1:] == file[:-1]) & (row[1:] == row[:-1] + 1)
    cells.wall *= chance.lognormal(0, 0.14, n)
    wide = soft & ~ray & (chance.random(n) < chance.uniform(0, 0.45))  # neighbours take the room
    return cells[(gap > -0.3) & ~wide], pores


def _files(chance: Chance, stem: Stem, outer: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The angle of each radial file, which are rays, and (angle, half-angle) of the broad rays."""
    count = int(3.5 * stem.half_angle * outer) + 4
    is_ray = chance.random(count) < 1 / chance.spread(4, 22)
    if chance.odds(0.5):
        is_ray |= np.roll(is_ray, 1) & (chance.random(count) < 0.6)
    starts = np.flatnonzero(chance.random(count) < (1 / chance.spread(25, 130) if chance.odds(0.5) else 0))
    ends = np.minimum(count - 1, starts + chance.integers(3, 6 + int(chance.spread(1, 20)), len(starts)))
    for start, end in zip(starts, ends, strict=True):
        is_ray[start:end] = True
    ray_width = chance.uniform(1, 1.6) if stem.root else chance.uniform(0.55, 1)
    widths = np.where(is_ray, ray_width, 1) * chance.lognormal(0, chance.uniform(0.05, 0.22), count)
    angles = np.cumsum(widths) / outer - stem.half_angle
    broad = np.column_stack([angles[starts] + angles[ends], angles[ends] - angles[starts]]) / 2
    return angles[angles < stem.half_angle], is_ray[angles < stem.half_angle], broad


def _lattice(
    chance: Chance, stem: Stem, angles: np.ndarray, is_ray: np.ndarray, outer: float, band: float
) -> tuple[np.ndarray, ...]:
    """Radius, angle, file and row of each seed, file by file."""
    start = max(stem.inner, stem.pith, 0.5)
    radii = np.arange(start, max(start, outer) + 1, 0.2)
    _, since, until = stem.season(radii)
    depth = chance.uniform(0.85, 1.25) * (1 - chance.uniform(0, 0.3) * since / (since + until))
    depth *= np.where(until < band, chance.uniform(0.45, 0.85), 1)
    rows = np.cumsum(0.2 / depth)
    file, row = (a.ravel() for a in np.indices((len(angles), int(rows[-1]))))
    disorder = chance.uniform(0.04, 0.3) * np.where(is_ray[file], 0.25, 1)
    steps = row + chance.random(len(angles))[file] + chance.normal(0, 0.05 + 0.8 * disorder)
    radius = np.interp(steps, rows, radii)
    angle = angles[file] + chance.normal(0, disorder) / radius
    # Files end towards the pith in an even (golden-ratio) order, so that cells keep their width.
    exists = (file * 0.6180339887) % 1 < radius / outer * np.where(is_ray[file], 1.5, 1)
    return radius[exists], angle[exists], file[exists], row[exists]


def _make_room(points: np.ndarray, pores: Pores, force: float) -> tuple[np.ndarray, np.ndarray]:
    """Push the tissue aside as swelling vessels do; also give each seed's distance from a vessel."""
    if len(pores.size) < 3 or not len(points):
        return points, np.full(len(points), np.inf)
    distance, nearest = KDTree(pores.points).query(points, k=3)
    size, away = pores.size[nearest], points[:, None] - pores.points[nearest]
    push = (np.hypot(distance, force * size) - distance) * np.exp(-((distance / (2 * size)) ** 2))
    points = points + (away * (push / (distance + 1e-6))[..., None]).sum(axis=1)
    gap = np.linalg.norm(points[:, None] - pores.points[nearest], axis=-1) - size
    return points, np.where(gap.min(axis=1) > -0.25 * size[:, 0], np.maximum(gap.min(axis=1), 0), -1)


def _mark_seasons(chance: Chance, stem: Stem, cells: Cells, radius: np.ndarray, band: float) -> None:
    ring, since, until = stem.season(radius)
    rings = len(stem.ring_edges)
    clarity = chance.uniform(0.5, 1.2, rings)[ring] * (
        1 + 0.3 * chance.waves(cells.points[:, 0], cells.points[:, 1], 40)
    ).clip(0.1)
    late = np.exp(-until / (band * chance.spread(0.7, 5))) * clarity
    cells.wall *= (
        1 + chance.uniform(0, 0.6) * (since / (since + until) - 0.5) + chance.uniform(0.1, 0.9) * late
    )
    cells.wall_stain *= (chance.lognormal(0, chance.uniform(0, 0.12), rings)[ring])[:, None]
    closing = (until < band) * clarity
    cells.wall_stain += closing[:, None] * chance.uniform(0, 0.5) * mix(LIGNIN, CELLULOSE, chance.random())
    cells.fill_stain += closing[:, None] * cells.wall_stain * chance.uniform(0, 0.5)
    young = np.exp(-(stem.cambium - radius) / chance.spread(0.5, 10))  # not yet lignified
    cells.wall_stain = mix(cells.wall_stain, CELLULOSE * 1.2, 1.5 * young)


def _soften(
    chance: Chance, cells: Cells, which: np.ndarray, wall: float, stain: np.ndarray, filled: float
) -> None:
    count = int(which.sum())
    contents = mix(stain, BROWN, chance.random() ** 2) * chance.uniform(0.3, 1.5)
    cells.wall[which], cells.wall_stain[which] = wall, stain
    cells.fill_stain[which] = ((chance.random(count) < filled) * chance.uniform(0.4, 1.2, count))[
        :, None
    ] * contents
