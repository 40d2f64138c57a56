"""Keeping part of the labels aside, so that scores are not taken on what was learned."""

import re
from dataclasses import replace

import numpy as np
import shapely

from xylem_core.anatomy.area import centred_in
from xylem_core.errors import InputError
from xylem_core.evaluation.labelled import Labelled
from xylem_core.schema.options import TrainOptions

HELD_OUT, LEAST_VESSELS = 0.25, 20


def fold_numbers(
    data: list[Labelled], folds: int, pattern: str = TrainOptions.specimen, seed: int = 0
) -> np.ndarray:
    """The fold of each image. Images whose names match `pattern` alike are one specimen, and share a fold."""
    try:
        matches = [re.search(pattern, labelled.image.stem, re.IGNORECASE) for labelled in data]
    except re.error as error:
        raise InputError(
            f"'{pattern}' is no regular expression ({error}). Try '{TrainOptions.specimen}'."
        ) from None
    names = [
        (m[0] if m else labelled.image.stem).casefold() for m, labelled in zip(matches, data, strict=True)
    ]
    specimens, index = np.unique(names, return_inverse=True)
    if not 2 <= folds <= len(specimens):
        raise InputError(
            f"{folds} folds cannot be made of {len(specimens)} specimens ({', '.join(specimens[:5])}). "
            "Give from 2 to one for each specimen. --specimen says which part of a file's name names it."
        )
    return np.random.default_rng(seed).permutation(len(specimens))[index] % folds


def hold_out(data: list[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """Each region cut across its length into a part to learn from and a quarter of its vessels."""
    learned, held, count = [], [], 0
    for labelled in data:
        inside = centred_in(labelled.vessels, labelled.region)
        count += len(inside)
        if len(inside) < 4:
            learned.append(labelled)
            continue
        centres, bounds = shapely.get_coordinates(shapely.centroid(inside)), list(labelled.region.bounds)
        axis = int(np.ptp(centres, axis=0).argmax())
        bounds[axis] = np.quantile(centres[:, axis], 1 - HELD_OUT)
        learned.append(replace(labelled, reviewed=labelled.region - shapely.box(*bounds)))
        held.append(replace(labelled, reviewed=labelled.region & shapely.box(*bounds)))
    if count < LEAST_VESSELS or not held:
        raise InputError(
            f"The reviewed areas hold {count} vessels. Review at least {LEAST_VESSELS}; 100 is better."
        )
    return learned, held
