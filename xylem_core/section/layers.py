"""The layers that every section file has, and the fields they start with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from xylem_core.imaging.coordinates import SLIDE_CRS

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

# GeoPackage field types, and the pandas types that can hold their empty values.
DTYPES = {"INTEGER": "Int64", "REAL": "float64", "BOOLEAN": "boolean", "TEXT": "object"}


@dataclass(frozen=True)
class Layer:
    geometry_type: str
    fields: dict[str, str]
    description: str


LAYERS = {
    "vessels": Layer(
        "POLYGON",
        {
            "vessel_id": "INTEGER",
            "origin": "TEXT",
            "area_um2": "REAL",
            "perimeter_um": "REAL",
            "diameter_um": "REAL",
            "major_axis_um": "REAL",
            "minor_axis_um": "REAL",
            "circularity": "REAL",
            "confidence": "REAL",
            "on_edge": "BOOLEAN",
            "excluded": "BOOLEAN",
            "ring": "INTEGER",
            "year": "INTEGER",
        },
        "Vessel lumens",
    ),
    "boundaries": Layer("LINESTRING", {"year": "INTEGER", "missing": "INTEGER"}, "Ring boundaries"),
    "exclusions": Layer("POLYGON", {"reason": "TEXT"}, "Areas left out of all statistics"),
    "pith": Layer("POINT", {}, "The pith, or any point on its side of the rings"),
    "wood": Layer("MULTIPOLYGON", {"origin": "TEXT"}, "The analysed area; the whole image if empty"),
    "reviewed": Layer("POLYGON", {}, "Areas where every vessel has been checked"),
    "suggested_boundaries": Layer("LINESTRING", {"confidence": "REAL"}, "Proposed ring boundaries"),
    "suggested_exclusions": Layer(
        "POLYGON", {"confidence": "REAL", "reason": "TEXT"}, "Proposed damaged areas"
    ),
    "rings": Layer(
        "MULTIPOLYGON",
        {
            "ring": "INTEGER",
            "year": "INTEGER",
            "complete": "BOOLEAN",
            "width_um": "REAL",
            "area_mm2": "REAL",
            "vessel_count": "INTEGER",
            "mean_area_um2": "REAL",
        },
        "Growth rings and their statistics",
    ),
}


def empty_layer(name: str) -> GeoDataFrame:
    """A layer with its fields and no features."""
    import geopandas
    import pandas

    fields = {field: pandas.Series(dtype=DTYPES[kind]) for field, kind in LAYERS[name].fields.items()}
    return geopandas.GeoDataFrame(fields, geometry=geopandas.GeoSeries(), crs=SLIDE_CRS)
