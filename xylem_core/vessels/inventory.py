"""What is known of vessels before any boundary is drawn. It stays true while their outlines do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from xylem_core.vessels.grouping import Neighbours, neighbours
from xylem_core.vessels.hydraulics import hydraulic_columns
from xylem_core.vessels.shape import shape_columns

__all__ = ["Inventory"]


@dataclass(frozen=True)
class Inventory:
    tree: shapely.STRtree
    columns: dict[str, np.ndarray]  # NaN for a feature that has no area
    pairs: Neighbours
    group_distance: float  # µm

    @classmethod
    def of(cls, outlines: Any, group_distance: float) -> Inventory:
        """Measure polygons in mm. One that crosses itself keeps all that it encloses."""
        polygons = np.array(outlines, dtype=object)
        polygons[shapely.get_dimensions(polygons) != 2] = shapely.Polygon()
        polygons[~np.isfinite(shapely.length(polygons))] = shapely.Polygon()
        broken = ~shapely.is_valid(polygons)
        polygons[broken] = shapely.make_valid(polygons[broken], method="structure", keep_collapsed=False)
        columns = shape_columns(polygons)
        columns |= hydraulic_columns(columns["area_um2"], columns["aspect"])
        tree = shapely.STRtree(polygons)
        return cls(tree, columns, neighbours(tree, group_distance / 1000), group_distance)

    def doubles(self) -> np.ndarray:
        """Rows of two vessels, of which one covers the other's centre."""
        touching = np.column_stack(self.pairs[:2])[self.pairs.gap == 0]
        covered = shapely.contains_xy(
            self.tree.geometries[touching],
            *(self.columns[axis][touching[:, ::-1]] for axis in ("x_mm", "y_mm")),
        )
        return touching[covered.any(axis=1)]
