"""What is known of vessels before any boundary is drawn. It stays true while their outlines do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from xylem_core.vessels.grouping import Neighbours, neighbours
from xylem_core.vessels.hydraulics import hydraulic_columns
from xylem_core.vessels.shape import shape_columns
from xylem_core.vessels.store import OutlineStore

__all__ = ["Inventory"]


@dataclass(frozen=True)
class Inventory:
    outlines: OutlineStore
    columns: dict[str, np.ndarray]  # NaN for a feature that has no area
    pairs: Neighbours
    group_distance: float  # µm

    @classmethod
    def of(cls, chunks: Iterable[np.ndarray], group_distance: float) -> Inventory:
        """Measure arrays of polygons in mm. One that crosses itself keeps all that it encloses."""
        pieces = {name: [empty] for name, empty in shape_columns(np.empty(0, object)).items()}

        def measured() -> Iterator[np.ndarray]:
            for polygons in map(_valid, chunks):
                for name, values in shape_columns(polygons).items():
                    pieces[name].append(values)
                yield polygons

        outlines = OutlineStore(measured())
        columns = {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}
        columns |= hydraulic_columns(columns["area_um2"], columns["aspect"])
        return cls(outlines, columns, neighbours(outlines, group_distance / 1000), group_distance)

    def doubles(self) -> np.ndarray:
        """Rows of two vessels, of which one covers the other's centre."""
        touching = np.column_stack(self.pairs[:2])[self.pairs.gap == 0]
        x, y = (self.columns[axis][touching[:, ::-1]] for axis in ("x_mm", "y_mm"))
        left, bottom, right, top = np.moveaxis(self.outlines.bounds[touching], -1, 0)
        covered = (left < x) & (x < right) & (bottom < y) & (y < top)
        covered[covered] = shapely.contains_xy(self.outlines[touching[covered]], x[covered], y[covered])
        return touching[covered.any(axis=1)]


def _valid(outlines: np.ndarray) -> np.ndarray:
    polygons = np.array(outlines, dtype=object)
    polygons[(shapely.get_dimensions(polygons) != 2) | ~np.isfinite(shapely.length(polygons))] = (
        shapely.Polygon()
    )
    broken = ~shapely.is_valid(polygons)
    polygons[broken] = shapely.make_valid(polygons[broken], method="structure", keep_collapsed=False)
    return polygons
