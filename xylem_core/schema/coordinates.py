"""Section coordinates: millimetres from the image's top-left corner, x = column × size, y = −row × size."""

from typing import Any

import numpy as np
import shapely

# A projected CRS in millimetres is the only kind in which QGIS measures true lengths without a prompt.
# The text must stay exactly as it is: QGIS compares it between the image and the layers.
SLIDE_CRS = (
    'PROJCS["Microscope slide (mm)",GEOGCS["Microscope slide",DATUM["Microscope_slide",'
    'SPHEROID["WGS 84",6378137,298.257223563,AUTHORITY["EPSG","7030"]]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433,AUTHORITY["EPSG","9122"]]],PROJECTION["Transverse_Mercator"],'
    'PARAMETER["latitude_of_origin",0],PARAMETER["central_meridian",0],PARAMETER["scale_factor",1],'
    'PARAMETER["false_easting",0],PARAMETER["false_northing",0],'
    'UNIT["millimetre",0.001,AUTHORITY["EPSG","1025"]],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'
)


def to_section(geometries: Any, pixel_size: float) -> Any:
    """A geometry, or an array of them, from (column, row) to mm. Pixel (0, 0) spans 0 to 1 on both axes."""
    step = _mm_per_pixel(pixel_size)
    return shapely.transform(geometries, lambda points: points * step)


def to_pixels(geometries: Any, pixel_size: float) -> Any:
    """The inverse of `to_section`."""
    step = _mm_per_pixel(pixel_size)
    return shapely.transform(geometries, lambda points: points / step)


def _mm_per_pixel(pixel_size: float) -> np.ndarray:
    return np.array([pixel_size, -pixel_size]) / 1000
