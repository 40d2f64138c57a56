"""Boundaries and exclusions from any vector file, in mm or in pixels."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import geopandas
import numpy as np
import pandas as pd
import shapely

from xylem_core.anatomy.polygons import parts, repaired
from xylem_core.errors import InputError
from xylem_core.rings.strokes import whole_number
from xylem_core.schema.coordinates import SLIDE_CRS, to_section
from xylem_core.schema.layers import typed_layer
from xylem_core.schema.section import SectionInfo

_log = logging.getLogger(__name__)

Drawing: TypeAlias = str | Path | geopandas.GeoDataFrame | geopandas.GeoSeries | Iterable[shapely.Geometry]


_FIELDS = {"boundaries": ["year", "missing"], "exclusions": ["reason"]}


def read_drawing(
    source: Drawing, layer: str, info: SectionInfo, pixels: bool = False
) -> geopandas.GeoDataFrame:
    """Read ring boundaries or exclusions.

    Parameters
    ----------
    source
        A vector file, ImageJ's ROIs, a GeoDataFrame or shapes.
    layer
        "boundaries" or "exclusions".
    info
        The section that they are for.
    pixels
        They are in the image's pixels with y downwards, and not in the section's mm.

    Returns
    -------
    GeoDataFrame
        Plain lines or valid polygons in mm, with the fields of that layer.
    """
    if isinstance(source, str | Path):
        name, table = str(source), _read_file(Path(source), layer, pixels)
    elif isinstance(source, geopandas.GeoDataFrame):
        name, table = f"The table of {layer}", source
    else:
        shapes = source if isinstance(source, geopandas.GeoSeries) else np.array(source, object, ndmin=1)
        name = f"The list of {layer}"
        table = geopandas.GeoDataFrame(geometry=shapes, crs=getattr(source, "crs", SLIDE_CRS))
    in_mm = table.crs is not None and table.crs.axis_info[0].unit_conversion_factor == 0.001
    if pixels:
        table = table.set_geometry(to_section(table.geometry.to_numpy(), info.pixel_size))
    elif len(table) and not in_mm:
        raise InputError(
            f"{name} has {'no' if table.crs is None else 'another'} coordinate system, so it may be in "
            "pixels. If so, use --pixels. Or draw on the section in QGIS, in the section's CRS and mm."
        )
    frame = info.frame

    fields = pd.DataFrame(table).rename(columns=lambda column: str(column).strip().lower())
    fields = fields.loc[:, ~fields.columns.duplicated()].reindex(columns=_FIELDS[layer])
    rows = []
    for number, (geometry, values) in enumerate(
        zip(table.geometry, fields.to_dict("records"), strict=True), 1
    ):
        feature = f"Feature {number} of {name[0].lower() + name[1:] if name.startswith('The ') else name}"
        if geometry is None or geometry.is_empty:
            _log.warning("%s has no shape and is left out.", feature)
            continue
        shapes = _shapes(shapely.force_2d(geometry), layer, feature)
        if not _fits(shapes, frame):
            raise InputError(
                f"{feature} misses the image. With --pixels it must lie within {info.width} × {info.height} "
                "px, with y downwards."
                if pixels
                else f"{feature} misses the image, or runs far beyond it. If it is in pixels, use --pixels. "
                f"In mm the image spans x = 0 to {frame.bounds[2]:.4g} and y = {frame.bounds[1]:.4g} to 0."
            )
        if layer == "boundaries":
            values = {key: whole_number(value, f"{feature}: `{key}`") for key, value in values.items()}
        else:
            values = {"reason": "unspecified" if pd.isna(values["reason"]) else str(values["reason"])}
        rows += [values | {"geometry": shape} for shape in shapes if shape.dwithin(frame, 1e-6)]
    return typed_layer(layer, rows)


def _fits(shapes: np.ndarray, frame: shapely.Polygon) -> bool:
    """Pixels taken for mm lie in one quadrant from the image's corner, and reach far beyond the image."""
    if shapely.get_dimensions(shapes[0]) == 2 and not shapely.area(shapely.intersection(shapes, frame)).any():
        return False
    left, bottom, right, top = shapely.total_bounds(shapes)
    extent = max(right, top, -bottom)
    in_quadrant = max(-left, min(top, -bottom)) < 0.05 * extent
    return bool(shapely.dwithin(shapes, frame, 1e-6).any()) and not (
        in_quadrant and extent > 3 * frame.length
    )


def _read_imagej(path: Path) -> geopandas.GeoDataFrame:
    from roifile import ROI_TYPE, roiread

    try:
        found = roiread(path)
        shapes: list[shapely.Geometry] = []
        for roi in found if isinstance(found, list) else [found]:
            lines = roi.roitype in (ROI_TYPE.LINE, ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE)
            shape = (
                shapely.MultiPoint
                if roi.roitype == ROI_TYPE.POINT
                else shapely.LineString
                if lines
                else shapely.Polygon
            )
            shapes += map(shape, roi.coordinates(multi=True))
    except Exception as error:  # roifile passes on whatever struct and zipfile raise
        raise InputError(
            f"{path} holds no ROIs of ImageJ ({error}). Save them again in its ROI Manager."
        ) from error
    return geopandas.GeoDataFrame(geometry=shapes)


def _read_file(path: Path, layer: str, pixels: bool) -> geopandas.GeoDataFrame:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.suffix.lower() == ".roi" or (pixels and path.suffix.lower() == ".zip"):
        return _read_imagej(path)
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
        raise InputError(
            f"{path} cannot be read as a vector file. Save it as a GeoPackage, or for a zip of ImageJ's ROIs "
            "use --pixels."
        ) from error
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
