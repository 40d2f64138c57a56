"""The best path along a guide line, by dynamic programming over sideways offsets."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from xylem_core.detection.evidence import sample
from xylem_core.rings.polylines import along, as_xy, smoothed, travelled

STEP = 3  # px along the guide
TENSION = 0.2
SWERVES = np.arange(-3, 4)  # px sideways in one step


def evenly(line: np.ndarray) -> np.ndarray:
    """Complex points about STEP apart, with the same ends."""
    length = travelled(as_xy(line))[-1]
    return along(as_xy(line), np.linspace(0, length, int(length / STEP) + 3)) @ (1, 1j)


def normals_of(line: np.ndarray) -> np.ndarray:
    """Unit vectors a quarter turn on from the line's course."""
    tangents = np.gradient(line)
    if line[0] == line[-1]:
        tangents[[0, -1]] = line[1] - line[-2]
    tangents = gaussian_filter1d(tangents, 3, mode="wrap" if line[0] == line[-1] else "nearest")
    return 1j * tangents / np.abs(tangents).clip(1e-9)


def best_path(
    ridge: np.ndarray, guide: np.ndarray, pins: list[int], reach: int, stiffness: float
) -> np.ndarray:
    """The path within `reach` px of `guide` that keeps best to `ridge`.

    It passes through the guide's points numbered in `pins`. Leaving the guide's course where there
    is no ridge to follow costs `stiffness` steps of ridge for each pixel.
    """
    offsets, normals = np.arange(-reach, reach + 1), normals_of(guide)
    height = sample(ridge, guide[:, None] + normals[:, None] * offsets)
    # A faint ridge is worth nearly as much as a strong one, or the path would desert it for its neighbour.
    present = np.tanh(height / 0.2)
    reward = 0.7 * present + 0.3 * height - 0.02 * (offsets / reach) ** 2
    reward[np.ix_(pins, offsets != 0)] = -1e6
    tolls = stiffness * (1 - present)

    padded = np.full(len(offsets) + len(SWERVES) - 1, -np.inf)
    score, arrivals = padded[-SWERVES[0] : -SWERVES[-1]], sliding_window_view(padded, len(SWERVES))
    score[:], came = reward[0], np.zeros(reward.shape, np.int8)
    for index in range(1, len(guide)):
        options = arrivals - tolls[index, :, None] * np.abs(SWERVES) - 0.03 * SWERVES**2
        came[index], score[:] = SWERVES[options.argmax(axis=1)], options.max(axis=1) + reward[index]
    chosen = [int(score.argmax())]
    for swerves in came[:0:-1]:
        chosen.append(chosen[-1] + int(swerves[chosen[-1]]))

    near = offsets[chosen[::-1], None] + np.arange(-4, 5)
    weights = sample(ridge, guide[:, None] + normals[:, None] * near) ** 2 + 1e-6
    crest, trust = (weights * near).sum(axis=1) / weights.sum(axis=1), weights.mean(axis=1)
    trust[pins] += 1
    path = guide + normals * _bridged(crest, trust)
    return smoothed(as_xy(path), 2.5, guide[0] == guide[-1]) @ (1, 1j)


def _bridged(values: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Values that keep to the trusted ones and run straight between them: Whittaker's smoother."""
    bands = np.full((2, len(values)), -TENSION)
    bands[1] = trust + 2 * TENSION
    bands[1, [0, -1]] -= TENSION
    return solveh_banded(bands, trust * values)
