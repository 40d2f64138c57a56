"""The ground tissue of wood: fibres in radial files, rays and parenchyma."""

import numpy as np
from scipy.spatial import KDTree

from xylem_core.simulation.cells import BROWN, CELLULOSE, LIGNIN, Cells, mix
from xylem_core.simulation.parenchyma import axial_parenchyma, crowded_out, swollen_radii
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.stem import Stem
from xylem_core.simulation.vessels import Vessels, place_vessels


def grow_wood(rng: Rng, stem: Stem) -> tuple[Cells, Vessels]:
    """The fibres, rays and parenchyma of a stem, and its vessels."""
    outer = min(stem.outer, stem.cambium)
    angles, is_ray, broad_rays = _files(rng, stem, outer)
    vessels = place_vessels(rng, stem, broad_rays)
    band = rng.uniform(1, 6)  # rows of flattened cells that close a ring
    radius, angle, file, row = _lattice(rng, stem, angles, is_ray, outer, band)
    points = stem.place(radius, angle)
    shown = stem.shows(points, 4)
    radius, angle, file, row, points = (a[shown] for a in (radius, angle, file, row, points))
    points, gap = _make_room(points, vessels, rng.uniform(0.1, 0.95))
    ray, n = is_ray[file], len(points)

    thin_walled = stem.root or rng.bernoulli(0.33)
    wall = rng.uniform(0.05, 0.14) if thin_walled else rng.log_uniform(0.13, 0.48)
    cells = Cells.plain(points, wall, mix(LIGNIN, CELLULOSE, rng.random() ** 3), wood=True)
    x, y, arc = *points.T, angle * outer
    cells.wall *= np.exp(rng.uniform(0, 0.35) * rng.smooth_field(x, y, rng.log_uniform(6, 50)))
    if rng.bernoulli(0.3):  # tension wood, in arcs that are no ring boundaries
        tension = rng.uniform(1, 4) * (rng.smooth_field(arc / 3, radius, rng.log_uniform(10, 70)) - 0.5)
        cells.wall_stain = mix(cells.wall_stain, rng.uniform(0.3, 1.3, 3) * [1, 1, 0.2], tension)
        cells.wall += np.clip(tension, 0, 1) * rng.uniform(0, 0.2)
    if rng.bernoulli(0.25):  # thick sections show colour through the fibres' lumina
        cells.fill_stain += cells.wall_stain * rng.uniform(0.1, 0.7)
    if not stem.root:
        _mark_seasons(rng, stem, cells, radius, band)

    lone, massed = (which & ~ray for which in axial_parenchyma(rng, stem, vessels, points, radius, arc))
    living = mix(LIGNIN, CELLULOSE, rng.random())
    if rng.bernoulli(0.5):  # in many woods all walls take the stain alike
        living = cells.wall_stain.mean(axis=0) if n else living
    _make_parenchyma(
        rng, cells, lone | massed, rng.uniform(0.05, 0.16), living, rng.choice([0, 0, 0, 0.2, 0.7])
    )
    _make_parenchyma(rng, cells, ray, rng.uniform(0.06, 0.25), living * rng.uniform(0.8, 1.6),
            0 if stem.root else rng.choice([0.1, 0.6, 1]))  # fmt: skip
    cells.joins = ray & (rng.random(n) > 1 / (1.6 if stem.root else rng.log_uniform(2.5, 14)))
    cells.joins[1:] &= (file[1:] == file[:-1]) & (row[1:] == row[:-1] + 1)
    cells.wall *= rng.lognormal(0, 0.14, n)
    if rng.bernoulli(0.1):  # the wood has split along some rays
        split = ray & (rng.smooth_field(arc, radius / 25, 4) > rng.uniform(0.5, 1.5))
        cells.wall_stain[split] = cells.fill_stain[split] = 0

    cells.radius = swollen_radii(rng, vessels, lone, massed, file, gap) * ~ray
    oil = cells.radius > 1.75
    cells.wall[oil], cells.fill_stain[oil] = 0.06, 0
    return cells[(gap > -0.3) & (ray | ~crowded_out(rng, points, cells.radius))], vessels


def _files(rng: Rng, stem: Stem, outer: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The angle of each radial file, which are rays, and (angle, half-angle) of the broad rays."""
    count = int(3.5 * stem.half_angle * outer) + 4
    is_ray = rng.random(count) < 1 / rng.log_uniform(4, 22)
    if rng.bernoulli(0.5):
        is_ray |= np.roll(is_ray, 1) & (rng.random(count) < 0.6)
    starts = np.flatnonzero(rng.random(count) < (1 / rng.log_uniform(25, 130) if rng.bernoulli(0.5) else 0))
    ends = np.minimum(count - 1, starts + rng.integers(3, 6 + int(rng.log_uniform(1, 20)), len(starts)))
    for start, end in zip(starts, ends, strict=True):
        is_ray[start:end] = True
    ray_width = rng.uniform(1, 1.6) if stem.root else rng.uniform(0.55, 1)
    widths = np.where(is_ray, ray_width, 1) * rng.lognormal(0, rng.uniform(0.05, 0.3), count)
    angles = np.cumsum(widths) / outer - stem.half_angle
    broad = np.column_stack([angles[starts] + angles[ends], angles[ends] - angles[starts]]) / 2
    return angles[angles < stem.half_angle], is_ray[angles < stem.half_angle], broad


def _lattice(
    rng: Rng, stem: Stem, angles: np.ndarray, is_ray: np.ndarray, outer: float, band: float
) -> tuple[np.ndarray, ...]:
    """Radius, angle, file and row of each seed, file by file."""
    start = max(stem.inner, stem.pith, 0.5)
    radii = np.arange(start, max(start, outer) + 1, 0.2)
    _, since, until = stem.season(radii)
    depth = rng.uniform(0.85, 1.4) * (1 - rng.uniform(0, 0.3) * since / (since + until))
    depth *= np.where(until < band, rng.uniform(0.45, 0.85), 1)
    rows = np.cumsum(0.2 / depth)
    file, row = (a.ravel() for a in np.indices((len(angles), int(rows[-1]))))
    disorder = rng.log_uniform(0.04, 0.3) * np.where(is_ray[file], 0.25, 1)
    steps = row + rng.random(len(angles))[file] + rng.normal(0, 0.05 + 0.8 * disorder)
    radius = np.interp(steps, rows, radii)
    angle = angles[file] + rng.normal(0, disorder) / radius
    # Files end towards the pith in an even (golden-ratio) order, so that cells keep their width.
    exists = (file * 0.6180339887) % 1 < radius / outer * np.where(is_ray[file], 1.5, 1)
    return radius[exists], angle[exists], file[exists], row[exists]


def _make_room(points: np.ndarray, vessels: Vessels, force: float) -> tuple[np.ndarray, np.ndarray]:
    """Push the tissue aside as swelling vessels do; also give each seed's distance from a vessel."""
    if len(vessels.size) < 3 or not len(points):
        return points, np.full(len(points), np.inf)
    distance, nearest = KDTree(vessels.points).query(points, k=3)
    size, away = vessels.size[nearest], points[:, None] - vessels.points[nearest]
    push = (np.hypot(distance, force * size) - distance) * np.exp(-((distance / (2 * size)) ** 2))
    points = points + (away * (push / (distance + 1e-6))[..., None]).sum(axis=1)
    gap = np.linalg.norm(points[:, None] - vessels.points[nearest], axis=-1) - size
    return points, np.where(gap.min(axis=1) > -0.25 * size[:, 0], np.maximum(gap.min(axis=1), 0), -1)


def _mark_seasons(rng: Rng, stem: Stem, cells: Cells, radius: np.ndarray, band: float) -> None:
    ring, since, until = stem.season(radius)
    rings = len(stem.ring_edges)
    clarity = rng.uniform(0.5, 1.2, rings)[ring] * (
        1 + 0.3 * rng.smooth_field(cells.points[:, 0], cells.points[:, 1], 40)
    ).clip(0.1)
    late = np.exp(-until / (band * rng.log_uniform(0.7, 5))) * clarity
    cells.wall *= 1 + rng.uniform(0, 0.6) * (since / (since + until) - 0.5) + rng.uniform(0.1, 0.9) * late
    cells.wall_stain *= (rng.lognormal(0, rng.uniform(0, 0.12), rings)[ring])[:, None]
    closing = (until < band) * clarity
    cells.wall_stain += closing[:, None] * rng.uniform(0, 0.5) * mix(LIGNIN, CELLULOSE, rng.random())
    cells.fill_stain += closing[:, None] * cells.wall_stain * rng.uniform(0, 0.5)
    young = np.exp(-(stem.cambium - radius) / rng.log_uniform(0.5, 10))  # not yet lignified
    cells.wall_stain = mix(cells.wall_stain, CELLULOSE * 1.2, 1.5 * young)


def _make_parenchyma(
    rng: Rng, cells: Cells, which: np.ndarray, wall: float, stain: np.ndarray, filled: float
) -> None:
    count = int(which.sum())
    contents = mix(stain, BROWN, rng.random() ** 2) * rng.log_uniform(0.3, 3)
    cells.wall[which], cells.wall_stain[which] = wall, stain
    cells.fill_stain[which] = ((rng.random(count) < filled) * rng.uniform(0.4, 1.2, count))[
        :, None
    ] * contents
