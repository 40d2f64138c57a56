"""Cells as seeds of a Voronoi lattice, each with a wall and stains."""

from dataclasses import dataclass, fields

import numpy as np

# How much of the three stains a material takes: for lignin, for cellulose, and natural brown.
LIGNIN, CELLULOSE, BROWN = np.eye(3)


@dataclass
class Cells:
    """The cells of a tissue, with one row of each array for each seed."""

    points: np.ndarray  # (n, 2), in fibre widths
    joins: np.ndarray  # the seed belongs to the same cell as the one before: makes long cells
    wall: np.ndarray  # single wall thickness
    wall_stain: np.ndarray  # (n, 3)
    fill_stain: np.ndarray  # (n, 3)
    wood: np.ndarray
    radius: np.ndarray  # of a cell that has swollen into a ball; otherwise 0

    @classmethod
    def plain(cls, points: np.ndarray, wall: float, stain: np.ndarray, wood: bool = False) -> "Cells":
        """Empty cells that all have one wall and stain."""
        n = len(points)
        return cls(points, np.zeros(n, bool), np.full(n, wall), np.tile(stain, (n, 1)).astype(float),
                   np.zeros((n, 3)), np.full(n, wood), np.zeros(n))  # fmt: skip

    @classmethod
    def concatenate(cls, parts: list["Cells"]) -> "Cells":
        """Several tissues as one."""
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def __getitem__(self, keep: np.ndarray) -> "Cells":
        return Cells(*(getattr(self, f.name)[keep] for f in fields(self)))


def mix(stain: np.ndarray, other: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """A stain with this share of another in it."""
    weight = np.clip(share, 0, 1)[..., None]
    return stain * (1 - weight) + other * weight
