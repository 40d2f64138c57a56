"""Growth fronts: a smooth field whose contours run along the boundaries, also where those fade out."""

from typing import NamedTuple

import contourpy
import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from xylem_core.detection.evidence import Evidence, sample

LEAST_RIDGE = 0.12
NODES, MOST_MARKS = 6000, 40_000
SPACING_WEIGHT, BENDING_WEIGHT, WARPING_WEIGHT = 0.06, 0.02, 0.5


class RidgePoints(NamedTuple):
    """Points on the crests of the evidence, the strongest first."""

    points: np.ndarray
    normals: np.ndarray  # across the crest, towards the bark as far as the network can tell
    strength: np.ndarray
    straightness: np.ndarray  # low at ends and forks, where the normal is unsure


def ridge_points(evidence: Evidence) -> RidgePoints:
    """The crests of the evidence for a boundary."""
    half = cv2.GaussianBlur(evidence.ridge[::2, ::2].astype(np.float32), (0, 0), 1)
    rows, columns = np.nonzero(half > 255 * LEAST_RIDGE)
    across, down = (cv2.Sobel(half, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    # Doubling its angle lets the slopes on both flanks of a crest add up.
    doubled, energy = (
        [cv2.GaussianBlur(part, (0, 0), 4)[rows, columns] for part in parts]
        for parts in ((across**2 - down**2, 2 * across * down), (across**2 + down**2,))
    )
    normals = np.exp(0.5j * np.arctan2(doubled[1], doubled[0]))
    points = 2 * (columns + 1j * rows) + (0.5 + 0.5j)
    height, *flanks = (sample(evidence.ridge, points + side * normals) for side in (0, -2, 2))
    coherence = np.hypot(*doubled) / energy[0].clip(1e-6)
    strength = height * coherence**2
    crest = np.flatnonzero((height >= np.maximum(*flanks)) & (strength > LEAST_RIDGE / 2))
    crest = crest[:: 1 + len(crest) // MOST_MARKS]
    crest = crest[np.argsort(-strength[crest])]
    points, normals = points[crest], normals[crest]
    return RidgePoints(
        points,
        normals * np.where(evidence.outwardness(points, normals) < 0, -1, 1),
        strength[crest],
        coherence[crest] ** 8,
    )


class GrowthFronts:
    """The field is fitted by least squares on a grid: level along each mark, rising across it, and smooth."""

    def __init__(self, ridges: RidgePoints, height: int, width: int) -> None:
        self._step = max(12, (height * width / NODES) ** 0.5)
        self._shape = rows, columns = int(height / self._step) + 4, int(width / self._step) + 4
        corners, values, slopes = self._bilinear(ridges.points)
        along, across = (
            self._matrix(corners, (slopes / turn[:, None]).real)
            for turn in (1j * ridges.normals, ridges.normals)
        )
        weight = sparse.diags_array(
            ridges.strength * ridges.straightness * 2 / self._step
        )  # ridges lie about 2 px apart
        system = along.T @ weight @ along + SPACING_WEIGHT**2 * across.T @ weight @ across
        # Third differences cost nothing on circles and ellipses, so an arc goes on as an arc.
        for order, stiffness in ((2, BENDING_WEIGHT), (3, WARPING_WEIGHT)):
            for down in range(order + 1):
                difference = sparse.kron(_difference(rows, down), _difference(columns, order - down))
                system += stiffness**2 * (order if 0 < down < order else 1) * difference.T @ difference
        solver = splu(sparse.csc_array(system + 1e-10 * sparse.eye_array(rows * columns)), "MMD_AT_PLUS_A", 0)
        rise = np.ones(len(ridges.points))
        for _ in range(12):  # ridges that point the wrong way are turned to agree with the rest
            field = solver.solve(SPACING_WEIGHT**2 * across.T @ weight @ rise)
            rise = np.sign(across @ field)
        self._levels = (field[corners] * values).sum(axis=1)
        self._ridges = ridges
        self._contours = contourpy.contour_generator(z=field.reshape(self._shape), line_type="Separate")

    def through(self, mark: int) -> np.ndarray:
        """The front through a mark, as complex points. The field rises towards their normals."""
        lines = [
            (np.asarray(line) @ (1, 1j) - (1 + 1j)) * self._step
            for line in self._contours.lines(self._levels[mark])
        ]
        return min(
            lines,
            key=lambda line: np.abs(line - self._ridges.points[mark]).min(),
            default=np.empty(0, complex),
        )

    def _bilinear(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The four nodes round each point, and their shares in the field's value and complex slope."""
        (x, column), (y, row) = (np.modf(axis / self._step + 1) for axis in (points.real, points.imag))
        corners = (row * self._shape[1] + column).astype(int)[:, None] + [
            0,
            1,
            self._shape[1],
            self._shape[1] + 1,
        ]
        values = np.column_stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
        return (
            corners,
            values,
            np.column_stack([y - 1, 1 - y, -y, y]) + 1j * np.column_stack([x - 1, -x, 1 - x, x]),
        )

    def _matrix(self, corners: np.ndarray, shares: np.ndarray) -> sparse.csr_array:
        shape = (len(corners), self._shape[0] * self._shape[1])
        return sparse.csr_array((shares.ravel(), corners.ravel(), np.arange(0, corners.size + 1, 4)), shape)


def _difference(length: int, order: int) -> sparse.csr_array:
    return sparse.csr_array(np.diff(np.eye(length), order, axis=0))
