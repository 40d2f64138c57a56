"""The working scale, read from the image: the default network also says how wide the fibres are."""

import numpy as np

from xylem_core.segmentation.card import CONTEXT_STRIDE, decode_cell_size
from xylem_core.segmentation.model import Model, load_model
from xylem_core.segmentation.runtimes import OnnxRuntime
from xylem_core.segmentation.view import Pixels, View
from xylem_core.segmentation.voting import vote

PROBE = 192  # px
REDUCTIONS = (1, 2, 4, 8, 16)
TRUSTED = (2.5, 11.0)  # the fibre widths, in px, at which the network sees wood for what it is
TYPICAL_FIBRE_UM = 14


def choose_scale(model: Model, image: Pixels) -> tuple[float, float | None]:
    """The scale that brings fibres into the model's range, 1 if they are in it, and their width in pixels."""
    if model.card.cell_px is None or (cell_px := fibre_width(model, image)) is None:
        return 1, None
    return _scale_for(cell_px, *model.card.cell_px), cell_px


def _scale_for(cell_px: float, least: float, most: float) -> float:
    if least <= cell_px <= most:
        return 1
    return 2 if cell_px < least else 1 / max(2, round(cell_px / (0.6 * most)))


def fibre_width(model: Model, image: Pixels) -> float | None:
    """In pixels: the weighted median of estimates from patches at several reductions. None without wood."""
    runtime = OnnxRuntime(model if "cell size" in model.card.context else load_model())
    estimates, weights = [], []
    for reduction in REDUCTIONS:
        if reduction > 1 and min(image.height, image.width) < 48 * reduction:
            break
        classes, context = vote(runtime, _patches(View(image, 1 / reduction)), tta=False)
        wood, cell_px = context[:, 0] / 255, decode_cell_size(context[:, 1] / 255)
        # At a wrong scale fibres pass for vessels or pith, but less surely than real vessels in real wood.
        vessels = (classes[:, 0, ::2, ::2] > 230).mean(axis=(1, 2), keepdims=True)
        trusted = (cell_px < TRUSTED[1]) & ((cell_px > TRUSTED[0]) | (reduction == 1))
        estimates.append(reduction * cell_px.ravel())
        weights.append(
            (wood**2 * np.where(trusted, 1, 0.1) * np.minimum(vessels + 0.003, 0.05)).ravel() / wood.size
        )
    estimate, weight = np.concatenate(estimates), np.concatenate(weights)
    if weight.sum() < 2e-5:
        return None
    return float(np.quantile(estimate, 0.5, weights=weight, method="inverted_cdf"))


def _patches(view: View) -> np.ndarray:
    """Up to three by three, spread evenly."""

    def starts(length: int) -> list[int]:
        count = min(3, max(1, round(length / PROBE)))
        middles = (np.arange(count) + 0.5) * length / count
        return [round((middle - PROBE / 2) / CONTEXT_STRIDE) * CONTEXT_STRIDE for middle in middles]

    return np.stack(
        [view.read(top, left, PROBE, PROBE) for top in starts(view.height) for left in starts(view.width)]
    )
