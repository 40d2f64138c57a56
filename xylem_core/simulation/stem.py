"""The layout of a stem or root in the field of view. All lengths are in fibre widths."""

import numpy as np

from xylem_core.simulation.rng import Rng, SmoothField
from xylem_core.simulation.specimen import PITH_SIDES, POROSITIES, VIEWS, Specimen


class Stem:
    """Radii of pith, rings and bark, and the warp from (radius, angle) to the field of view."""

    def __init__(self, rng: Rng, width: float, height: float, specimen: Specimen) -> None:
        porosity = specimen.porosity or str(rng.choice(POROSITIES, p=[0.25, 0.19, 0.11, 0.18, 0.2, 0.07]))
        view = specimen.view or str(rng.choice(VIEWS[:3], p=[0.66, 0.23, 0.11]))
        self.width, self.height, self.porosity = width, height, porosity
        self.root = porosity == "root"
        reach = np.hypot(width, height) / 2
        self.bark_width = rng.uniform(15, 60) if self.root else rng.log_uniform(14, 220)
        self.pith = 0.0 if self.root else rng.log_uniform(6, 110)
        if view == "disc":
            outer = min(width, height) * rng.uniform(0.36, 0.46)
            self.bark_width = outer * (rng.uniform(0.3, 0.5) if self.root else rng.uniform(0.1, 0.25))
            self.cambium = outer - self.bark_width
            self.pith = min(self.pith, self.cambium * rng.uniform(0.08, 0.3))
            distance = outer * rng.uniform(0, 0.05)
        elif view == "bark":
            self.cambium = self.pith + (rng.log_uniform(20, 150) if self.root else rng.log_uniform(60, 1200))
            beyond = 0.1 * reach if specimen.view else 0.7 * self.bark_width  # by chance, also bark alone
            distance = self.cambium + rng.uniform(-0.3 * reach, beyond)
        elif view == "pith":
            self.cambium = self.pith + 3 * reach
            distance = max(0, self.pith + rng.uniform(-0.5, 0.4) * reach)
        else:
            distance = self.pith + reach * (1.3 + rng.log_uniform(0.2, 40))
            self.cambium = distance + 3 * reach
        self.heading = (
            PITH_SIDES.index(specimen.pith) * np.pi / 2 if specimen.pith else rng.uniform(0, 2 * np.pi)
        )
        self.centre = np.array([width, height]) / 2 - distance * _unit(self.heading)

        margin = 1.35 * reach + 12
        self.inner, self.outer = max(0, distance - margin), distance + margin
        self.half_angle = np.pi if distance <= margin else float(np.arcsin(margin / distance))
        self._lobes = rng.normal(0, [0.07, 0.03, 0.012]) * min(1, 1.5 * reach / (distance + 1e-9))
        self._lobe_phases = rng.uniform(0, 2 * np.pi, 3)
        bend, ripple = rng.uniform(0.3, 2.5), rng.uniform(0.05, 0.45)
        self._warps = [(size, SmoothField(rng, length), SmoothField(rng, length))
                       for size, length in ((bend, 70), (ripple, 12))]  # fmt: skip

        typical = specimen.ring_width or rng.log_uniform(16, max(60, 1.3 * reach)) * (
            {"ring": 2, "sparse": 3}.get(porosity, 1)
        )
        widths = np.maximum(7, typical * rng.lognormal(0, 0.35, int(3 * margin / typical) + 6))
        first = max(self.pith, self.inner - typical * rng.random())
        edges = first + np.concatenate([[0], np.cumsum(widths)])
        inside = edges[edges < self.cambium - 7] if not self.root else edges[:1]
        self.ring_edges = np.append(inside if len(inside) else first, self.cambium)

    def place(self, radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
        """Points (n, 2) of the field of view; `angle` is 0 in the direction of its centre."""
        lobes = sum(a * np.cos((k + 1) * angle + p)
                    for k, (a, p) in enumerate(zip(self._lobes, self._lobe_phases, strict=True)))  # fmt: skip
        points = self.centre + (radius * (1 + lobes))[:, None] * _unit(angle + self.heading)
        x, y = points.T.astype(np.float32)
        return points + sum(size * np.column_stack([dx(x, y), dy(x, y)]) for size, dx, dy in self._warps)

    def shows(self, points: np.ndarray, margin: np.ndarray | float) -> np.ndarray:
        """Which points lie within `margin` of the field of view."""
        x, y = points.T
        return (x > -margin) & (y > -margin) & (x < self.width + margin) & (y < self.height + margin)

    def scatter(self, rng: Rng, inner: float, outer: float, density: float) -> tuple[np.ndarray, ...]:
        """Radii and angles of uniformly random points in the visible part of an annulus."""
        inner, outer = max(inner, self.inner), min(outer, self.outer)
        count = rng.poisson(max(0, outer**2 - inner**2) * self.half_angle * density)
        radius = np.sqrt(inner**2 + rng.random(count) * (outer**2 - inner**2))
        return radius, rng.uniform(-self.half_angle, self.half_angle, count)

    def season(self, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each radius's ring, and its distances from that ring's start and to its end."""
        ring = np.clip(np.searchsorted(self.ring_edges, radius) - 1, 0, len(self.ring_edges) - 2)
        since, until = radius - self.ring_edges[ring], self.ring_edges[ring + 1] - radius
        return ring, np.maximum(since, 0), np.maximum(until, 1e-3)

    def circle(self, radius: float) -> np.ndarray:
        """The visible part of a growth front, as points about one fibre apart."""
        angle = np.linspace(-self.half_angle, self.half_angle, int(2 * self.half_angle * radius) + 8)
        return self.place(np.full(len(angle), radius), angle)


def _unit(angle: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)
