"""Large regions, such as the wood, from a coarse probability map."""

import contourpy
import cv2
import numpy as np
import shapely

from xylem_core.anatomy.polygons import repaired


def regions(probability: np.ndarray, least_area: float, least_hole: float, blur: float = 1) -> np.ndarray:
    """Polygons where uint8 `probability` is over a half, in its pixels; they overshoot its edges."""
    smooth = cv2.GaussianBlur(np.pad(probability, 2, "edge"), (0, 0), blur, borderType=cv2.BORDER_REPLICATE)
    # contourpy takes 30 bytes a pixel, so a large map is contoured in bands that share a row.
    pieces = []
    for top in range(0, len(smooth) - 1, 256):
        generator = contourpy.contour_generator(
            z=smooth[top : top + 257], fill_type="ChunkCombinedOffsetOffset"
        )
        (points,), (rings,), (outers,) = generator.filled(127.5, 256)  # type: ignore[misc]
        if points is not None:
            offsets = (np.asarray(rings, np.int64), np.asarray(outers, np.int64))
            pieces += list(
                shapely.from_ragged_array(
                    shapely.GeometryType.POLYGON, np.add(points, (-1.5, top - 1.5)), offsets
                )
            )
    parts = shapely.get_parts(shapely.union_all(repaired(pieces)))
    kept = [
        shapely.Polygon(
            part.exterior, [hole for hole in part.interiors if shapely.Polygon(hole).area >= least_hole]
        )
        for part in parts[shapely.area(parts) >= least_area]
    ]
    return shapely.get_parts(shapely.simplify(shapely.union_all(kept), 0.15)) if kept else np.empty(0, object)
