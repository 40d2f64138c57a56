"""The working scale, read from the image: the default network also says how wide the fibres are."""

from functools import partial

import cv2
import numpy as np

from xylem_core.detection.patches import patches_at, tissue_points
from xylem_core.imaging.resampling import resize
from xylem_core.inference.card import CONTEXT_STRIDE, GRID, decode_cell_size
from xylem_core.inference.model import Model, load_model
from xylem_core.inference.runtimes import OnnxRuntime
from xylem_core.inference.threads import PARALLEL_PASSES, map_ahead
from xylem_core.inference.tta import vote
from xylem_core.inference.view import Pixels, View

PROBE = 192  # px
REDUCTIONS = (1, 2, 4, 8, 16)
IDEAL = 4.5  # px; the fibre width that the network judges best
BARELY_RESOLVED = 3.2  # px; it calls any narrower fibre about this wide, unless it is enlarged
ENOUGH_VESSELS = 15
LEAST_DETAIL = 0.28  # sharp images lose 0.3 to 0.6 by halving
WIDEST_FIBRE_UM = 35
RING_FIBRE_PX = 1.7


def choose_scale(
    model: Model, image: Pixels, given: float | None = None, pixel_size: float | None = None
) -> tuple[float, float | None]:
    """The scale that brings fibres into the model's range, 1 if they are in it, and their width in pixels.

    A `given` scale stands. If the estimate disagrees with it, the width is not known.
    """
    if model.card.cell_px is None:
        return given or 1, None
    points = tissue_points(image)
    if (cell_px := _fibre_width(model, image, points, pixel_size)) is None:
        return given or 1, None
    least, most = model.card.cell_px
    if given:
        return given, cell_px if least / 2 <= given * cell_px <= 2 * most else None
    if cell_px < least:
        return 2, cell_px
    needed = 1 if cell_px <= most else cell_px / IDEAL
    # Magnification that shows nothing more only looks like blur to the network.
    for reduction in reversed([r for r in REDUCTIONS if needed < r <= cell_px / least]):
        soft = _detail(image, points, reduction) < LEAST_DETAIL
        if soft and _same_vessels(model, image, points, needed, reduction):
            return 1 / reduction, cell_px
    return 1 / needed, cell_px


def ring_scale(fibre_px: float) -> float:
    """The ring network works where fibres are barely resolved."""
    return min(1, RING_FIBRE_PX / fibre_px)


def _fibre_width(model: Model, image: Pixels, points: np.ndarray, pixel_size: float | None) -> float | None:
    """In pixels: the weighted median of estimates at several reductions. None without wood."""
    runtime = OnnxRuntime(model if "cell size" in model.card.context else load_model())
    reductions = [r for r in REDUCTIONS if r == 1 or min(image.height, image.width) >= 48 * r]
    probes = list(
        map_ahead(partial(_probe, runtime, image, points), reductions, PARALLEL_PASSES, len(reductions))
    )
    if probes[0][0] < BARELY_RESOLVED or max(trust for _, trust in probes) < 0.3:
        probes.append(_probe(runtime, image, points, 1 / 2))
    widths, weights = np.array(probes).T
    # Narrow vessels in an overview look like fibres. The stated pixel size only ever speaks against that.
    weights[widths * (pixel_size or 0) > WIDEST_FIBRE_UM] *= 0.15
    if weights.sum() < 1e-3:
        return None
    return _median(widths, weights)


def _probe(runtime: OnnxRuntime, image: Pixels, points: np.ndarray, reduction: float) -> tuple[float, float]:
    """The fibre width in the image as it seems at one reduction, and how far to trust that.

    At a wrong scale a fibre or the whole pith may pass for a vessel, but then few of them lie in wood whose
    fibres have a workable width. Where no vessels show at all, the finest scale is trusted most.
    """
    view = View(image, 1 / reduction)
    patches = vote(runtime, _patches(view, points), tta=False)
    outputs = {name: np.concatenate(planes) for name, planes in patches.items()}
    wood, cell_px = outputs["wood"] / 255, decode_cell_size(outputs["cell size"] / 255)
    centres = cv2.connectedComponentsWithStats((outputs["vessel"] > 160).view(np.uint8))[3][1:]
    columns, rows = (centres / CONTEXT_STRIDE).astype(int).T
    unmirrored = min(1, view.height / PROBE) * min(1, view.width / PROBE)
    vessels = unmirrored * (wood**2 * _workable(cell_px))[rows, columns].sum()
    width = _median(cell_px.ravel(), wood.ravel() ** 2 + 1e-6)
    trust = vessels**2 / (vessels**2 + ENOUGH_VESSELS**2) + 0.05 * wood.mean() / reduction
    return reduction * width, trust * float(_workable(np.array(width)))


def _workable(cell_px: np.ndarray) -> np.ndarray:
    return np.exp(-(np.log2(cell_px / IDEAL) ** 2))


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _detail(image: Pixels, points: np.ndarray, reduction: int) -> float:
    """The share of the tissue's fine contrast that is lost by reducing it."""
    side = min(40, min(image.height, image.width) // reduction) * reduction
    if not side:
        return 1
    lost, fine = 0.0, 1e-6
    for patch in patches_at(image, points, side):
        grey = patch.mean(axis=2, dtype=np.float32)
        lost += cv2.norm(grey, resize(resize(grey, (side // reduction,) * 2), grey.shape)) ** 2
        fine += cv2.norm(grey, cv2.GaussianBlur(grey, (0, 0), 2 * reduction)) ** 2
    return float(np.sqrt(lost / fine))


def _same_vessels(model: Model, image: Pixels, points: np.ndarray, fine: float, coarse: int) -> bool:
    """Often not where the fibres' walls are thin: reduced, they vanish, and fibres pass for vessels."""
    side, runtime = PROBE * coarse // 2, OnnxRuntime(model)
    if side > min(image.height, image.width):
        return False
    samples, counts = patches_at(image, points, side), []
    for reduction in (fine, coarse):
        size = round(side / reduction / GRID) * GRID
        patches = np.stack([resize(patch, (size, size)) for patch in samples])
        seeds = vote(runtime, patches, tta=False)["vessel"].reshape(-1, size) > 160
        counts.append(cv2.connectedComponents(seeds.view(np.uint8), connectivity=4)[0])
    return 0.9 <= counts[1] / counts[0] <= 1.2


def _patches(view: View, points: np.ndarray) -> np.ndarray:
    """The patches that hold the points, of a grid laid over the view."""
    size = np.array([view.height, view.width])
    counts = np.maximum(1, np.round(size / PROBE))
    cells = np.unique((points / float(view.step) * counts / size).astype(int), axis=0)
    corners = (
        np.round(((cells + 0.5) * size / counts - PROBE / 2) / CONTEXT_STRIDE).astype(int) * CONTEXT_STRIDE
    )
    return np.stack([view.read(top, left, PROBE, PROBE) for top, left in corners.tolist()])
