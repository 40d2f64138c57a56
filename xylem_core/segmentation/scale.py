"""The working scale, read from the image: the default network also says how wide the fibres are."""

import cv2
import numpy as np

from xylem_core.segmentation.card import CONTEXT_STRIDE, decode_cell_size
from xylem_core.segmentation.model import Model, load_model
from xylem_core.segmentation.runtimes import OnnxRuntime
from xylem_core.segmentation.view import Pixels, View
from xylem_core.segmentation.voting import vote

PROBE = 192  # px
REDUCTIONS = (1, 2, 4, 8, 16)
IDEAL = 4.5  # px; the fibre width that the network judges best
ENOUGH_VESSELS = 30
TYPICAL_FIBRE_UM = 14


def choose_scale(model: Model, image: Pixels) -> tuple[float, float | None]:
    """The scale that brings fibres into the model's range, 1 if they are in it, and their width in pixels."""
    if model.card.cell_px is None or (cell_px := fibre_width(model, image)) is None:
        return 1, None
    least, most = model.card.cell_px
    if least <= cell_px <= most:
        return 1, cell_px
    return 2 if cell_px < least else 1 / max(2, round(cell_px / (0.6 * most))), cell_px


def fibre_width(model: Model, image: Pixels) -> float | None:
    """In pixels: the weighted median of estimates at several reductions. None without vessels."""
    runtime = OnnxRuntime(model if "cell size" in model.card.context else load_model())
    reductions = [r for r in REDUCTIONS if r == 1 or min(image.height, image.width) >= 48 * r]
    widths, weights = np.array([_probe(runtime, image, reduction) for reduction in reductions]).T
    if weights.sum() < 1e-4:
        return None
    return float(np.quantile(widths, 0.5, weights=weights, method="inverted_cdf"))


def _probe(runtime: OnnxRuntime, image: Pixels, reduction: int) -> tuple[float, float]:
    """The fibre width in the image as it seems at one reduction, and how far to trust that.

    At a wrong scale a fibre or the whole pith may pass for a vessel, but then few of them lie in wood whose
    fibres have a workable width.
    """
    view = View(image, 1 / reduction)
    classes, context = vote(runtime, _patches(view), tta=False)
    wood, cell_px = context[:, 0] / 255, decode_cell_size(context[:, 1] / 255)
    workable = wood**2 * np.exp(-(np.log2(cell_px / IDEAL) ** 2))
    lumen = classes.sum(axis=1) > 200
    _, _, _, centres = cv2.connectedComponentsWithStats(
        np.vstack(lumen & (classes[:, 0] > 100)).view(np.uint8)
    )
    columns, rows = (centres[1:] / CONTEXT_STRIDE).astype(int).T
    unmirrored = min(1, view.height / PROBE) * min(1, view.width / PROBE)
    vessels = np.vstack(workable)[rows, columns].sum() * unmirrored
    if not vessels:
        return 0, 0
    near = np.vstack(cell_px)[rows, columns]
    width = np.quantile(near, 0.5, weights=np.vstack(wood)[rows, columns] + 1e-6, method="inverted_cdf")
    return reduction * width, vessels / (vessels + ENOUGH_VESSELS) * float(
        np.exp(-(np.log2(width / IDEAL) ** 2))
    )


def _patches(view: View) -> np.ndarray:
    """Up to three by three, spread evenly."""

    def starts(length: int) -> list[int]:
        count = min(3, max(1, round(length / PROBE)))
        middles = (np.arange(count) + 0.5) * length / count
        return [round((middle - PROBE / 2) / CONTEXT_STRIDE) * CONTEXT_STRIDE for middle in middles]

    corners = [(top, left) for top in starts(view.height) for left in starts(view.width)]
    return np.stack([view.read(top, left, PROBE, PROBE) for top, left in corners])
