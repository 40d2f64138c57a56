"""Train the two models that ship in the package. From the project's folder:

python -m scripts.train_default_models vessels MICROGRAPHS WORK
python -m scripts.train_default_models rings MICROGRAPHS WORK

MICROGRAPHS holds the public images named in labels/README.md. WORK keeps the simulated scenes and the
checkpoint, so that the same command goes on after an interruption.
"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from torch import nn

import labels
from xylem_core.cli.console import progress_bar, show_notes
from xylem_core.detection.cells.classes import UNIT_WEIGHT
from xylem_core.evaluation.scoring import Predictor, score_vessels
from xylem_core.inference.card import PUBLISHED, RING_CLASSES, RING_CONTEXT, VESSEL_CONTEXT, Card
from xylem_core.inference.model import Model, load_model
from xylem_core.inference.runtimes import torch_device
from xylem_core.inference.weights import load_network, new_network, save_model
from xylem_core.schema.options import NetworkOptions
from xylem_core.simulation.rng import Rng
from xylem_core.training.curriculum import (
    at_wrong_scale,
    cached,
    ring_example,
    vessel_example,
    with_dark_lumina,
)
from xylem_core.training.datasets import by_area, vessel_examples
from xylem_core.training.examples import UNKNOWN, Example
from xylem_core.training.loop import fit
from xylem_core.training.schedule import Schedule

FIBRE_PX = {"cri_outer_scalebar": 2.8, "cri_pith_zoom": 5.5, "cri_wedge": 1.6}
ROOT_CELL_PX, PLATE_FIBRE_PX = 9.5, 4
PLATE_SCALES = (0.5, 0.75, 1, 1.33, 2)
CREDITS = {
    "cri_branch": "Roman M. Link, r-link/microtome_slides_simplified, CC BY-SA 4.0",
    "peanut_roots": "Auburn-Smart-Systems-Lab/XylemVision, MIT",
    "noyes_plates": "William Noyes, Wood and Forest (1912), public domain",
}
CARDS = {
    "vessels": Card("Xylem vessels 2", context=VESSEL_CONTEXT, cell_px=(2, 6.5)),
    "rings": Card("Xylem rings 1", classes=RING_CLASSES, context=RING_CONTEXT, cell_px=(1.1, 2.6)),
}
SCHEDULES = {
    "vessels": Schedule(26000, 3, 256, 4e-3, small_crop=160, context_weight=0.4),
    "rings": Schedule(28000, 4, 192, 2.5e-3),
}
# The paper's networks and optimiser on the same data, for comparison.
CARDS |= {name: Card(name, name, "tu-resnet34", cell_px=CARDS["vessels"].cell_px) for name in PUBLISHED}
SCHEDULES |= dict.fromkeys(PUBLISHED, Schedule(400, 4, 128, 1e-3, plain_adam=True))
# Of the draws: the branch, the roots, the plates and simulated scenes.
SHARES = {"vessels": (0.04, 0.03, 0.1, 0.83), "rings": (0.03, 0.03, 0, 0.94)}
SCENES = {"vessels": 5000, "rings": 3600}


def real_examples(micrographs: Path, specimen: str, cell_sizes: tuple[float, ...]) -> list[Example]:
    """Each image resized so that its fibres have each of these widths, though never much enlarged."""
    return [
        example
        for image in labels.labelled_images(micrographs, specimen)
        for fibre in [FIBRE_PX.get(image.stem, ROOT_CELL_PX)]
        for size in cell_sizes
        if size < 2.1 * fibre
        for example in vessel_examples(labels.labelled(image), size / fibre, fibre)
    ]


def plate_examples(micrographs: Path) -> list[Example]:
    """Hardwoods, and conifers as a lesson in wide cells that are no vessels. Those are not enlarged."""
    return [
        example
        for labelled in labels.species(micrographs, "training").values()
        for scale in PLATE_SCALES
        if len(labelled.vessels) or scale <= 1
        for example in vessel_examples(labelled, scale, PLATE_FIBRE_PX)
    ]


def ringless(example: Example, rings_known: bool) -> Example:
    """A real picture as the ring network's lesson in what is wood, and what is no boundary."""
    wood = example.context[..., 0]
    context = np.dstack(
        [wood, *[np.full_like(wood, UNKNOWN if rings_known else 0)] * (len(RING_CONTEXT) - 1)]
    )
    classes = np.full_like(example.classes, (255, 0, 0))
    return Example(example.picture, classes, (wood != UNKNOWN) * np.uint8(UNIT_WEIGHT * rings_known), context)


def go_on_from(start: Model, network: nn.Module, card: Card) -> None:
    """Copy the weights of `start` into `network`, but for the outputs that it lacks."""
    weights = network.state_dict()
    for name, learned in load_network(start).state_dict().items():
        if not name.startswith(("classes", "context")):
            weights[name].copy_(learned)
        elif start.card.classes == card.classes:
            weights[name][: len(learned)] = learned


def check_scores(micrographs: Path, specimen: str, model: Path) -> dict[str, float]:
    """On real wood that was not trained on, for vessels of at least 6 px, against model-labelled outlines."""
    scores = score_vessels(
        labels.reviewed(micrographs, specimen), Predictor(NetworkOptions(model=model)).vessels, 6
    ).pooled
    return {key: round(scores[key], 3) for key in ("vessels", "f1", "area_bias")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", choices=CARDS)
    parser.add_argument("micrographs", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--minutes", type=float, help="train for this long, not for the usual number of steps"
    )
    parser.add_argument("--start", type=Path, help="a model to go on from; rings start from the vessel model")
    parser.add_argument("--scenes", type=int, help="how many to simulate, if not the usual number")
    parser.add_argument("--rate", type=float, help="the learning rate with --start")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    name, vessels = options.model, options.model != "rings"
    card, schedule = CARDS[name], SCHEDULES[name]
    if options.minutes:
        schedule = replace(schedule, steps=10**9, minutes=options.minutes)
    network, lesson = new_network(card, schedule.seed), "vessels" if vessels else "rings"

    scenes = options.scenes or SCENES[lesson]
    sizes = (2.5, 3.2, 4.2, 5.5, 7, 9.5) if vessels else (1.3, 1.8, 2.4)
    branch, roots = (
        real_examples(options.micrographs, specimen, sizes) for specimen in ("cri_branch", "peanut_roots")
    )
    if not vessels:
        branch, roots = [ringless(e, False) for e in branch], [ringless(e, True) for e in roots]
    if options.start or not vessels:
        start = load_model(options.start)
        go_on_from(start, network, card)
        if options.start:
            schedule = replace(schedule, rate=options.rate or schedule.rate, keep_statistics=True)
    plates = plate_examples(options.micrographs) if vessels else []
    draws = [
        lambda rng: branch[rng.integers(len(branch))],
        by_area(roots),
        lambda rng: plates[rng.integers(len(plates))],
        lambda rng: cached(
            vessel_example if vessels else ring_example,
            rng.integers(scenes),
            options.work / lesson,
        ),
    ]

    def draw(rng: Rng) -> Example:
        example = draws[rng.choice(len(draws), p=SHARES[lesson])](rng)
        if name == "vessels" and (example.context[..., 0] == 0).mean() < 0.1 and rng.bernoulli(0.15):
            return draw(rng)  # more often bark and pith
        if name == "vessels" and rng.bernoulli(0.08):
            example = at_wrong_scale(rng, example)
        return with_dark_lumina(example) if name == "vessels" and rng.bernoulli(0.06) else example

    show_notes(quiet=False)
    with progress_bar() as progress:
        losses = fit(
            network, draw, schedule, torch_device(options.device), options.work / f"{name}.pt", progress
        )
    schedule = replace(schedule, steps=len(losses), minutes=None)
    card.training = {"simulated_scenes": scenes, "real_images": CREDITS, "schedule": asdict(schedule)}
    card.training["resumed"] = bool(options.start)
    save_model(network, card, path := options.work / f"{name}.onnx")
    if name == "vessels":
        card.scores = {
            specimen: check_scores(options.micrographs, specimen, path) for specimen in labels.CHECKS
        }
        save_model(network, card, path)


if __name__ == "__main__":
    main()
