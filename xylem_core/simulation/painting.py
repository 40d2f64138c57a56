"""From cells and vessels to pixels of a stained section."""

import cv2
import numpy as np

from xylem_core.simulation.blemishes import add_blemishes
from xylem_core.simulation.cells import CELLULOSE, LIGNIN, Cells, mix
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.specimen import STAINS
from xylem_core.simulation.vessels import Vessels

_BROWN = (110, 75, 55)


def choose_stains(rng: Rng, name: str | None) -> np.ndarray:
    """Optical densities (3 stains, RGB), which add up by the Beer-Lambert law. A named one is typical."""
    drawn = str(rng.choice(list(STAINS), p=[0.3, 0.17, 0.15, 0.12, 0.12, 0.08, 0.06]))
    densities = -np.log(np.array([*STAINS[name or drawn], _BROWN]) / 255)
    if name:
        return densities
    densities *= rng.lognormal(0, 0.17, (3, 3))
    return densities * (rng.log_uniform(0.22, 0.6) if rng.bernoulli(0.2) else rng.log_uniform(0.6, 2))


def paint(
    rng: Rng, cells: Cells, vessels: Vessels, stains: np.ndarray, shape: tuple[int, int], cell_px: float
) -> tuple[np.ndarray, ...]:
    """The RGB picture, the labels of the vessels' lumina, and masks of the wood and of its swollen cells."""
    walls_of_vessels = _vessel_cells(rng, vessels, cells[cells.wood])
    count = len(vessels.size)
    owner = _wrinkle(rng, _owners(cells, shape, cell_px), cell_px) + count
    _stamp_vessels(rng, owner, vessels, cell_px)
    cells = Cells.concatenate([walls_of_vessels, cells])

    # The distance to the nearest middle lamella, blurred a little to round the cells' corners.
    inside = np.ones(shape, np.uint8)
    inside[1:][owner[1:] != owner[:-1]] = 0
    inside[:, 1:][owner[:, 1:] != owner[:, :-1]] = 0
    sharp = cv2.distanceTransform(inside, cv2.DIST_L2, 5)
    rounding = max(0.6, cell_px * rng.uniform(0.05, 0.13))
    depth = cv2.GaussianBlur(sharp, (0, 0), rounding)
    wall = (cells.wall * cell_px).astype(np.float32).take(owner)
    lumen = np.clip(depth - np.maximum(wall, 0.6 * rounding + 0.45) + 0.5, 0, 1)

    turgid = ~cells.wood | rng.bernoulli(0.5)
    if turgid.any() and rng.bernoulli(0.7):  # pith and cortex cells are rounder still, as is some wood
        wide = cell_px * (rng.uniform(0.1, 0.2) if turgid.all() else rng.uniform(0.25, 0.6))
        rounder = cv2.stackBlur(sharp, (2 * int(2.2 * wide) + 1,) * 2) - wide * rng.uniform(0.66, 0.8)
        np.minimum(lumen, np.clip(3 * rounder + 0.5, 0, 1), out=lumen, where=turgid.take(owner))

    is_vessel = owner < count
    corner = max(1.5, cell_px * rng.uniform(0.15, 0.5))
    rounded = is_vessel | (cells.radius > 0.9).take(owner)
    core = rounded & (sharp > wall + corner)
    opened = corner - cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 5)
    opened = np.clip(cv2.GaussianBlur(np.maximum(opened, -4), (0, 0), 0.7) + 0.5, 0, 1) * inside
    np.copyto(lumen, opened, where=rounded)
    labels = np.where(is_vessel & (lumen >= 0.5), owner + 1, 0).astype(np.int32)

    uneven = np.exp(
        rng.uniform(0, 0.22)
        * rng.smooth_field(cells.points[:, 0], cells.points[:, 1], rng.log_uniform(15, 120))
    )
    uneven *= rng.lognormal(0, rng.uniform(0.02, 0.12), len(uneven))

    def colours(stain: np.ndarray) -> np.ndarray:
        return (255 * np.exp(-(stain * uneven[:, None]) @ stains)).astype(np.uint8).take(owner, axis=0)

    lamella = np.clip(1.2 - depth / (0.12 * cell_px + 0.5), 0, 1)
    walls = cv2.blendLinear(colours(cells.wall_stain * rng.uniform(0.8, 2)), colours(cells.wall_stain),
                            lamella, 1 - lamella)  # fmt: skip
    contents = colours(cells.fill_stain)
    if rng.bernoulli(0.35):  # starch and shrunken protoplasts fill a cell only in part
        share = np.clip(0.8 + _noise(rng, shape, cell_px * rng.log_uniform(0.2, 0.7)), 0, 1.4)
        contents = _deepened(contents, share)
    picture = cv2.blendLinear(contents, walls, lumen, 1 - lumen)
    mottle = 1 + rng.uniform(0, 0.2) * _noise(rng, shape, cell_px * rng.log_uniform(0.2, 0.8))
    picture = _deepened(picture, mottle)
    add_blemishes(rng, picture, labels, vessels, stains, cell_px)
    return picture, labels, cells.wood.take(owner), (cells.radius > 0.8).take(owner) & (lumen > 0.5)


def _deepened(picture: np.ndarray, factor: np.ndarray) -> np.ndarray:
    return 255 - cv2.multiply(255 - picture, cv2.merge([factor] * 3), dtype=cv2.CV_8U)


def _vessel_cells(rng: Rng, vessels: Vessels, ground: Cells) -> Cells:
    stain = mix(LIGNIN, CELLULOSE, rng.random() ** 3) * rng.uniform(0.6, 1.4)
    wall = rng.log_uniform(0.1 if (ground.radius > 1.2).any() else 0.04, 0.32)
    if len(ground.wall) and rng.bernoulli(0.5):  # like the walls round them, but darker
        stain = np.median(ground.wall_stain, axis=0) * rng.uniform(1, 2.2)
        wall = max(wall, min(0.14, float(np.median(ground.wall))))
    cells = Cells.plain(vessels.points, wall, stain, wood=True)
    count = len(vessels.size)
    cells.wall *= rng.lognormal(0, 0.2, count) * (vessels.size / 2.5) ** 0.35
    tinted = rng.random((count, 1)) < rng.choice([0, 0, 0.02, 0.1])
    cells.fill_stain = tinted * rng.dirichlet([0.5] * 3) * rng.uniform(0.05, 0.55, (count, 1))
    return cells


def _owners(cells: Cells, shape: tuple[int, int], cell_px: float) -> np.ndarray:
    """For each pixel, the index of the first seed of the cell that it lies in."""
    first_seeds = np.maximum.accumulate(np.where(cells.joins, 0, np.arange(len(cells.joins))))
    _, owner = _voronoi(cells.points * cell_px, first_seeds, shape, int(2 * cell_px))
    if len(swollen := np.flatnonzero(cells.radius)):
        distance, ball = _voronoi(cells.points[swollen] * cell_px, swollen, shape, int(2 * cell_px))
        np.copyto(owner, ball, where=distance < (cells.radius * cell_px).astype(np.float32).take(ball))
    return owner


def _voronoi(
    points: np.ndarray, names: np.ndarray, shape: tuple[int, int], pad: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the distance to the nearest point and its name. Points may lie `pad` px outside."""
    empty = np.ones(np.add(shape, 2 * pad), np.uint8)
    column, row = np.clip(points + pad, 0, np.array(empty.shape[::-1]) - 1).astype(int).T
    empty[row, column] = 0
    distance, nearest = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    name = np.zeros(nearest.max() + 1, np.int32)
    name[nearest[row, column]] = names
    return distance[pad:-pad, pad:-pad], name.take(np.asarray(nearest[pad:-pad, pad:-pad], np.int32))


def _noise(rng: Rng, shape: tuple[int, ...], length: float) -> np.ndarray:
    coarse = rng.standard_normal([int(side / length) + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _wrinkle(rng: Rng, owner: np.ndarray, cell_px: float) -> np.ndarray:
    """Bend the straight walls of the lattice."""
    length = cell_px * rng.log_uniform(0.6, 2.5)
    size = length * rng.uniform(0.02, 0.13)
    rows, columns = (size * _noise(rng, owner.shape, length) for _ in range(2))
    rows += np.arange(owner.shape[0], dtype=np.float32)[:, None]
    columns += np.arange(owner.shape[1], dtype=np.float32)
    return cv2.remap(owner, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _stamp_vessels(rng: Rng, owner: np.ndarray, vessels: Vessels, cell_px: float) -> None:
    """Where vessels overlap, the power distance divides them along a straight wall."""
    claim = np.full(owner.shape, np.inf, np.float32)
    angular, wobble = rng.choice([0, 0.4, 0.9]), rng.log_uniform(0.01, 0.1)
    for index, (centre, size) in enumerate(
        zip(vessels.points * cell_px, vessels.size * cell_px, strict=True)
    ):
        corners = int(rng.integers(6, 10)) if size < 4.5 * cell_px and rng.bernoulli(angular) else 40
        turn = (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) * 2 * np.pi / corners + rng.random()
        reach = size * (1 + 1.5 * wobble * np.cos(2 * turn + index) + wobble * np.cos(3 * turn + index**2))
        reach += 0.4 * size * wobble * np.cos(5 * turn + index**3)
        stretch = vessels.stretch[index] ** 0.5
        outline = (
            reach
            * (np.cos(turn) * stretch + 1j * np.sin(turn) / stretch)
            * np.exp(1j * vessels.direction[index])
        )
        ring = np.column_stack([outline.real, outline.imag]) + centre
        left, top = np.maximum(0, ring.min(axis=0)).astype(int)
        right, bottom = np.minimum(owner.shape[::-1], ring.max(axis=0) + 2).astype(int)
        if right <= left or bottom <= top:
            continue
        inside = np.zeros((bottom - top, right - left), np.uint8)
        cv2.fillPoly(inside, [((ring - (left, top)) * 16).astype(np.int32)], 1, shift=4)
        power = np.add.outer(
            (np.arange(top, bottom) - centre[1]) ** 2, (np.arange(left, right) - centre[0]) ** 2
        )
        power -= size**2
        wins = inside.view(bool) & (power < claim[top:bottom, left:right])
        claim[top:bottom, left:right][wins] = power[wins]
        owner[top:bottom, left:right][wins] = index
