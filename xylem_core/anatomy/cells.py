"""The cell table: what is known of the cells before any boundary is drawn."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from xylem_core.anatomy.area import is_ticked
from xylem_core.anatomy.grouping import Neighbours, neighbours
from xylem_core.anatomy.outlines import OutlineStore
from xylem_core.anatomy.polygons import as_outlines
from xylem_core.anatomy.shape import shape_columns
from xylem_core.schema.cells import SHAPE_COLUMNS
from xylem_core.schema.numbering import Numbering
from xylem_core.schema.tables import VESSEL_COLUMNS

_STORED = ("vessel_id", "origin", "confidence")  # the other declared columns are computed


class CellTable:
    """The cells of a section, measured from their outlines. It stays true while these do.

    Parameters
    ----------
    frames
        The cells in one or more chunks, with outlines in mm.

    Attributes
    ----------
    outlines : OutlineStore
    columns : dict of arrays
        Number and shape. NaN for a feature that has no area.
    ticked : array of bool
        Which cells the user has marked as excluded.
    fields : DataFrame
        What cannot be computed: origin, confidence and the user's own fields.
    """

    def __init__(self, frames: Iterable[GeoDataFrame]) -> None:
        computed = [name for name in VESSEL_COLUMNS if name not in _STORED]
        shapes, fields, ticks = [], [], []

        def measured(frame: GeoDataFrame) -> np.ndarray:
            polygons = as_outlines(frame.geometry)
            shapes.append(shape_columns(polygons))
            marks = frame.reindex(columns=["excluded", "excluded_by"])
            ticks.append(is_ticked(*(marks[name].to_numpy(object, na_value=None) for name in marks)))
            fields.append(
                pd.DataFrame(frame.drop(columns=[*computed, frame.geometry.name], errors="ignore")).copy()
            )
            return polygons

        self.outlines = OutlineStore(map(measured, frames))
        self.fields = pd.concat(fields)
        self.columns = {name: np.concatenate([part.pop(name) for part in shapes]) for name in SHAPE_COLUMNS}
        self.ticked = np.concatenate(ticks)
        self.columns["vessel_id"] = Numbering()(
            self.fields.reindex(columns=["vessel_id"]).astype(float)["vessel_id"]
        )
        self._neighbours: dict[float, Neighbours] = {}

    def neighbours(self, distance: float) -> Neighbours:
        """The pairs of cells whose outlines come within `distance` µm."""
        if distance not in self._neighbours:
            self._neighbours = {distance: neighbours(self.outlines, distance / 1000)}
        return self._neighbours[distance]

    def doubles(self, pairs: Neighbours) -> np.ndarray:
        """Those of the pairs in which one cell covers the other's centre, as rows of two indices."""
        touching = np.column_stack(pairs[:2])[pairs.gap == 0]
        x, y = (self.columns[axis][touching[:, ::-1]] for axis in ("x_mm", "y_mm"))
        left, bottom, right, top = np.moveaxis(self.outlines.bounds[touching], -1, 0)
        covered = (left < x) & (x < right) & (bottom < y) & (y < top)
        covered[covered] = shapely.contains_xy(self.outlines[touching[covered]], x[covered], y[covered])
        return touching[covered.any(axis=1)]
