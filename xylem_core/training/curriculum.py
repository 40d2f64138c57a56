"""The simulated examples that the two default models learn from."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np

from xylem_core.atomic import atomic_path
from xylem_core.detection.cells.classes import UNIT_WEIGHT, vessel_classes
from xylem_core.imaging.resampling import resize
from xylem_core.inference.card import SIDE_PX
from xylem_core.schema.vocabulary import DAMAGE
from xylem_core.simulation import Specimen, simulate_scene
from xylem_core.simulation.framing import annotate, frame
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.scene import TEAR, visible_labels
from xylem_core.simulation.specimen import VIEWS
from xylem_core.training.examples import UNKNOWN, Example, size_plane, vessel_context

SHAPE = (288, 288)


def vessel_example(seed: int) -> Example:
    """Mostly wood at a workable scale; the rest only teaches the network to tell a wrong scale."""
    rng = Rng([1, seed])
    low, high = ((2.2, 7), (6, 12), (13, 64), (1, 2.2))[rng.choice(4, p=[0.76, 0.13, 0.03, 0.08])]
    cell_px = rng.log_uniform(low, high)
    # Where fibres blur away, it is wide vessels that are sought.
    porosity = str(rng.choice(["ring", "sparse"])) if cell_px < 2.2 and rng.bernoulli(0.6) else None
    specimen = Specimen(porosity, damages=int(rng.bernoulli(0.15)), trimmed=rng.bernoulli(0.04))
    scene = simulate_scene(rng, SHAPE, cell_px, specimen, painted_cell_px=min(10, 3.5 * cell_px))
    classes, weight = vessel_classes(visible_labels(scene), SHAPE)
    weight[scene.swollen] = 2 * UNIT_WEIGHT  # each is few pixels, yet a whole error if taken for a vessel
    weight[(scene.damage > 0) & (scene.damage != TEAR)] //= 4
    if rng.bernoulli(0.06):
        classes[annotate(rng, scene.picture)] = (255, 0, 0)
    if rng.bernoulli(0.1):
        hidden = frame(rng, scene.picture)
        classes[hidden], scene.wood[hidden] = (255, 0, 0), False
    wood = scene.wood * np.uint8(254)
    if cell_px > 13:  # magnified fibres look like pith, and would blur that lesson
        wood[:], weight[:] = UNKNOWN, weight // 8
    elif cell_px < 1.5:
        weight //= 2
    return Example(
        scene.picture, classes, weight, vessel_context(wood, size_plane(scene.wood, cell_px)), cell_px
    )


def at_wrong_scale(rng: Rng, example: Example) -> Example:
    """Far too large or small, as the search for the scale meets it. Only its cell size is then learned."""
    factor = rng.log_uniform(1.5, 8) if rng.bernoulli(0.5) else 1 / rng.log_uniform(1.8, 8)
    if factor > 1:
        example = example.random_crop(rng, int(SHAPE[0] / factor))
    shape = tuple(round(side * factor) for side in example.weight.shape)
    size = cv2.resize(example.context[..., 1], shape[::-1], interpolation=cv2.INTER_NEAREST)
    size = np.where(size == UNKNOWN, size, np.clip(size + 254 / 8 * np.log2(factor), 0, 254)).astype(np.uint8)
    nothing = np.zeros((*shape, 3), np.uint8)
    context = vessel_context(np.full_like(size, UNKNOWN), size)
    return Example(resize(example.picture, shape), nothing, nothing[..., 0], context, example.cell_px)


def with_dark_lumina(example: Example) -> Example:
    """The negative of an example. Only that it is one is then learned."""
    context = np.full_like(example.context, UNKNOWN)
    context[..., 2] = np.where(example.context[..., 2] == UNKNOWN, UNKNOWN, 254)
    return replace(example, weight=np.zeros_like(example.weight), context=context, negative=True)


def ring_example(seed: int) -> Example:
    """Several rings at a scale where fibres are barely resolved."""
    rng = Rng([2, seed])
    cell_px = rng.log_uniform(1.3, 2.5)
    view = str(rng.choice(VIEWS, p=[0.62, 0.16, 0.1, 0.12]))
    damages = int(rng.choice(4, p=[0.45, 0.3, 0.15, 0.1]))
    specimen = Specimen(view=view, damages=damages, trimmed=rng.bernoulli(0.1))
    scene = simulate_scene(rng, SHAPE, cell_px, specimen, painted_cell_px=4.4)
    if rng.bernoulli(0.06):
        annotate(rng, scene.picture)
    # The cambium counts as a boundary, since its course is the best guide to faint ones.
    classes = side_classes([*scene.boundaries, scene.cambium], SHAPE)
    classes[cv2.dilate(scene.wood.view(np.uint8), np.ones((4 * SIDE_PX, 4 * SIDE_PX))) == 0] = (255, 0, 0)
    damaged = [
        cv2.dilate((scene.damage == index + 1).view(np.uint8), np.ones((5, 5)))
        for index in range(len(DAMAGE))
    ]
    context = 254 * np.dstack([scene.wood, *damaged]).astype(np.uint8)
    return Example(scene.picture, classes, np.full(SHAPE, UNIT_WEIGHT, np.uint8), context, cell_px)


def side_classes(lines: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """A band on each side of (column, row) lines of rising angle round the pith: ring end and start."""
    planes = np.zeros((2, 2 * shape[0], 2 * shape[1]), np.uint8)
    for line in (line @ (1, 1j) for line in lines if len(line) > 2):
        tangent = np.gradient(line)
        outward = -1j * tangent / np.abs(tangent).clip(1e-9)
        for plane, side in zip(planes, (-1, 1), strict=True):
            band = np.append(line, (line + side * SIDE_PX * outward)[::-1]) * 2 - (0.5 + 0.5j)
            cv2.fillPoly(
                plane, [(np.column_stack([band.real, band.imag]) * 8).astype(np.int32)], 255, shift=3
            )
    both = planes.all(axis=0)
    planes[:, both] = 127
    end, start = (resize(plane, shape) for plane in planes)
    return np.dstack([cv2.subtract(255 - end, start), end, start])


def cached(make: Callable[[int], Example], seed: int, folder: Path) -> Example:
    """Simulating costs more than learning from the result, so each example is made once."""
    path = folder / f"{seed}.npz"
    if path.exists():
        with np.load(path) as stored:
            return Example(**stored)
    example = make(seed)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **asdict(example))
    return example
