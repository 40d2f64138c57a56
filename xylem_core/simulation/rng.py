"""The random draws that every part of the simulator shares."""

import numpy as np


class Rng(np.random.Generator):
    """A seeded generator with the few extra distributions that the simulator speaks in."""

    def __init__(self, seed: int | list[int]) -> None:
        super().__init__(np.random.PCG64(seed))

    def bernoulli(self, probability: float) -> bool:
        """True with this probability."""
        return bool(self.random() < probability)

    def log_uniform(self, low: float, high: float) -> float:
        """A log-uniform draw."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def smooth_field(self, x: np.ndarray, y: np.ndarray | float, length: float) -> np.ndarray:
        """A new smooth random field of unit variance, with features about `length` wide."""
        return SmoothField(self, length)(x, y)


class SmoothField:
    """A smooth random field that can be evaluated again at other points."""

    def __init__(self, rng: Rng, length: float, count: int = 6) -> None:
        self.terms = np.column_stack(
            [rng.normal(0, 2 / length, (count, 2)), rng.uniform(0, 2 * np.pi, count)]
        ).tolist()

    def __call__(self, x: np.ndarray, y: np.ndarray | float) -> np.ndarray:
        """The field at these points."""
        x, y = np.asarray(x, np.float32), np.asarray(y, np.float32)  # sines are ten times as fast
        total = np.sum([np.sin(u * x + v * y + phase) for u, v, phase in self.terms], axis=0)
        return total * (2 / len(self.terms)) ** 0.5
