"""The layers that every section file has, and the fields they start with."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from xylem_core.schema.cells import SHAPE_COLUMNS
from xylem_core.schema.columns import Column
from xylem_core.schema.coordinates import SLIDE_CRS, to_section
from xylem_core.schema.tables import RING_COLUMNS, VESSEL_COLUMNS

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pyproj import CRS

# GeoPackage field types, and the pandas types that can hold their empty values.
DTYPES = {"INTEGER": "Int64", "REAL": "float64", "BOOLEAN": "boolean", "TEXT": "object"}


@dataclass(frozen=True)
class Layer:
    """A standard layer, with the GeoPackage type of each field."""

    geometry_type: str
    fields: dict[str, str]
    description: str


def field_types(columns: dict[str, Column]) -> dict[str, str]:
    """The GeoPackage type of each column."""
    kinds = {"i": "INTEGER", "f": "REAL", "b": "BOOLEAN"}
    return {name: kinds.get(column.dtype[0].lower(), "TEXT") for name, column in columns.items()}


_PROVENANCE = {"source": "TEXT", "fingerprint": "TEXT"}
LAYERS = {
    "vessels": Layer("POLYGON", field_types(VESSEL_COLUMNS), "Vessel lumens"),
    "boundaries": Layer(
        "LINESTRING",
        {"year": "INTEGER", "missing": "INTEGER", "last_year": "INTEGER", **_PROVENANCE},
        "Ring boundaries",
    ),
    "exclusions": Layer("POLYGON", {"reason": "TEXT", **_PROVENANCE}, "Areas left out of all statistics"),
    "pith": Layer(
        "POINT", {"side": "TEXT", **_PROVENANCE}, "The pith, or any point on its side of the rings"
    ),
    "wood": Layer("MULTIPOLYGON", {"origin": "TEXT"}, "The analysed area; the whole image if empty"),
    "reviewed": Layer("POLYGON", {}, "Areas where every vessel has been checked"),
    "suggested_boundaries": Layer("LINESTRING", {"confidence": "REAL"}, "Proposed ring boundaries"),
    "suggested_exclusions": Layer(
        "POLYGON", {"confidence": "REAL", "reason": "TEXT"}, "Proposed damaged areas"
    ),
    "suggested_pith": Layer("POINT", {"confidence": "REAL"}, "The proposed pith"),
    "snapped_boundaries": Layer("LINESTRING", {"carried_um": "REAL"}, "The boundaries as they were measured"),
    "rings": Layer("MULTIPOLYGON", field_types(RING_COLUMNS), "Growth rings and their statistics"),
}
SUGGESTED = ("suggested_boundaries", "suggested_exclusions", "suggested_pith")
# What segmenting tells of a vessel. Its other fields come from measuring.
SEGMENTED = ("vessel_id", "origin", *SHAPE_COLUMNS, "confidence", "on_edge", "excluded", "excluded_by")


@cache
def slide_crs() -> CRS:
    """Parsed once: that takes longer than reading a small layer."""
    import pyproj

    return pyproj.CRS(SLIDE_CRS)


def typed_layer(name: str, records: Any = ()) -> GeoDataFrame:
    """A standard layer from dicts of its fields and a "geometry" in mm. Vessels get no measured fields."""
    import geopandas
    import pandas

    kinds = LAYERS[name].fields
    types = {
        field: DTYPES[kinds[field]]
        for field in ((*SEGMENTED, "ring", "year") if name == "vessels" else kinds)
    }
    table = pandas.DataFrame(list(records), columns=[*types, "geometry"]).astype(types)
    return geopandas.GeoDataFrame(table, geometry="geometry", crs=slide_crs())


def layer_from_pixels(shapes: Any, pixel_size: float, **fields: Any) -> GeoDataFrame:
    """A layer in mm from shapes in pixels of `pixel_size` µm."""
    import geopandas

    geometry = to_section(np.array(list(shapes), object), pixel_size)
    return geopandas.GeoDataFrame(fields, geometry=geometry, crs=slide_crs())
