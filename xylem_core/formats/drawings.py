"""Boundaries and exclusions from any vector file, added to those that a section already has."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeAlias

import geopandas
import numpy as np
import pandas as pd
import shapely

from xylem_core.anatomy.polygons import parts, repaired
from xylem_core.errors import InputError
from xylem_core.rings.strokes import whole_number
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.schema.layers import LAYERS, typed_layer

_log = logging.getLogger(__name__)

Drawing: TypeAlias = str | Path | geopandas.GeoDataFrame | geopandas.GeoSeries | Iterable[shapely.Geometry]


def read_drawing(source: Drawing, layer: str, frame: shapely.Polygon) -> geopandas.GeoDataFrame:
    """Plain lines or valid polygons with the fields of `layer`: "boundaries" or "exclusions"."""
    if isinstance(source, str | Path):
        name, table = str(source), _read_file(Path(source), layer)
    elif isinstance(source, geopandas.GeoDataFrame):
        name, table = f"The table of {layer}", source
    else:
        shapes = source if isinstance(source, geopandas.GeoSeries) else np.array(source, object, ndmin=1)
        name = f"The list of {layer}"
        table = geopandas.GeoDataFrame(geometry=shapes, crs=getattr(source, "crs", SLIDE_CRS))
    if len(table) and (table.crs is None or table.crs.axis_info[0].unit_conversion_factor != 0.001):
        raise InputError(
            f"{name} has {'no' if table.crs is None else 'another'} coordinate system, so it may be in "
            "pixels. Draw on the section in QGIS, or use the section's CRS and mm (x = column × size, "
            "y = −row × size)."
        )

    fields = pd.DataFrame(table).rename(columns=lambda column: str(column).strip().lower())
    fields = fields.loc[:, ~fields.columns.duplicated()].reindex(columns=list(LAYERS[layer].fields))
    rows = []
    for number, (geometry, values) in enumerate(
        zip(table.geometry, fields.to_dict("records"), strict=True), 1
    ):
        feature = f"Feature {number} of {name[0].lower() + name[1:] if name.startswith('The ') else name}"
        if geometry is None or geometry.is_empty:
            _log.warning("%s has no shape and is left out.", feature)
            continue
        shapes = _shapes(shapely.force_2d(geometry), layer, feature)
        if not shapely.dwithin(shapes, frame, 1e-6).any():
            raise InputError(
                f"{feature} misses the image. Is it in pixels? It must be in mm, within x = 0 to "
                f"{frame.bounds[2]:.4g} and y = {frame.bounds[1]:.4g} to 0."
            )
        if layer == "boundaries":
            values = {key: whole_number(value, f"{feature}: `{key}`") for key, value in values.items()}
        else:
            values = {"reason": "unspecified" if pd.isna(values["reason"]) else str(values["reason"])}
        rows += [values | {"geometry": shape} for shape in shapes if shape.dwithin(frame, 1e-6)]
    return typed_layer(layer, rows)


def _read_file(path: Path, layer: str) -> geopandas.GeoDataFrame:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        names = [name for name, kind in pyogrio.list_layers(path) if kind]
        names = [name for name in names if name.lower() == layer] or names
        if not names:
            raise InputError(f"{path} holds no shapes. Give a vector file, such as a GeoPackage.")
        if len(names) > 1:
            raise InputError(f"{path} has {len(names)} layers with shapes. Name the wanted one {layer}.")
        table = geopandas.read_file(path, layer=names[0], on_invalid="fix")
        # GeoJSON has no way to name the section's CRS, and reports degrees whatever it holds.
        if pyogrio.read_info(path, layer=names[0])["driver"].startswith("GeoJSON"):
            table = table.set_crs(SLIDE_CRS, allow_override=True)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{path} cannot be read as a vector file. Save it as a GeoPackage.") from error
    return table


def _shapes(geometry: shapely.Geometry, layer: str, feature: str) -> np.ndarray:
    if not np.isfinite(shapely.get_coordinates(geometry)).all():
        raise InputError(f"{feature} has coordinates that are not numbers. Draw it again.")
    if layer == "boundaries":
        lines = [*parts(geometry, 1), *shapely.get_rings(parts(geometry, 2))]
        shapes = np.array([shapely.LineString(line) for line in lines], object)
    else:
        shapes = parts(repaired(parts(geometry, 2)), 2)
    if not len(shapes):
        wanted = "is no line" if layer == "boundaries" else "encloses no area"
        raise InputError(f"{feature} is a {geometry.geom_type} that {wanted}. Draw it again, or delete it.")
    return shapes


def fingerprints(layer: geopandas.GeoDataFrame) -> list[str]:
    """The same for the same shape, whichever way it runs."""
    shapes = shapely.to_wkb(shapely.normalize(layer.geometry.to_numpy()))
    return [hashlib.sha256(shape or b"").hexdigest()[:16] for shape in shapes]


def added(
    layer: geopandas.GeoDataFrame, drawing: geopandas.GeoDataFrame, superseded: Collection[str] = ()
) -> geopandas.GeoDataFrame:
    """The layer with the drawing's features, each once. One that is there takes the drawing's values.

    `superseded` are the fingerprints that an earlier version of the same drawing brought.
    """
    old, new = (
        pd.Series(fingerprints(layer), layer.index, object),
        pd.Series(fingerprints(drawing), dtype=object),
    )
    kept = layer[old.isin(new) | ~old.isin(list(superseded))].copy()
    for field in drawing.columns.drop("geometry"):
        given = drawing[field].set_axis(new).dropna()
        values = old[kept.index].map(given[~given.index.duplicated() & (given != "unspecified")])
        kept[field] = values.astype(drawing[field].dtype).fillna(kept.get(field, values))
    fresh = drawing[~new.isin(old).to_numpy()]
    fresh = fresh.set_axis(np.arange(len(fresh)) + 1 + max([0, *layer.index]))
    return pd.concat([kept, fresh]).rename_axis(layer.index.name)
