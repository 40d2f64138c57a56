"""Where drawn features came from, so that what Xylem derived can be derived again.

A feature that the user did not draw has a `source` and a `fingerprint` of its shape. Once it is reshaped, the
fingerprint no longer fits, and it is the user's.
"""

from __future__ import annotations

from hashlib import sha256
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

CAMBIUM, PITH_EDGE, SHEET = "cambium", "pith edge", "sample sheet"
FILE = "file: "  # followed by its path from the section's folder


def fingerprints(shapes: Any, pixel_size: float) -> np.ndarray:
    """The same for the same shape, whichever way it runs, and after a new pixel size has rescaled it."""
    shapes = shapely.normalize(np.asarray(shapes, object))
    pixels = [(shapely.get_coordinates(shape) * 1000 / pixel_size + 0.0).astype("<f4") for shape in shapes]
    return np.array([sha256(points.tobytes()).hexdigest()[:16] for points in pixels], object)


def sources_of(layer: GeoDataFrame, pixel_size: float) -> np.ndarray:
    """The source of each feature, or "" for one that the user drew or has reshaped."""
    source, recorded = layer.reindex(columns=["source", "fingerprint"]).to_numpy(object, na_value="").T
    return np.where(recorded == fingerprints(layer.geometry, pixel_size), source, "")


def with_source(layer: GeoDataFrame, source: str, pixel_size: float) -> GeoDataFrame:
    """The features, marked as coming from `source`."""
    return layer.assign(source=source, fingerprint=fingerprints(layer.geometry, pixel_size))
