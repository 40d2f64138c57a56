"""A picture of what a segmentation got right and wrong."""

from pathlib import Path

import cv2
import numpy as np
import shapely

from xylem_core.atomic import atomic_path
from xylem_core.evaluation.labelled import Labelled
from xylem_core.evaluation.rasters import rasterize_labels
from xylem_core.evaluation.vessels import Comparison
from xylem_core.imaging.image import open_image
from xylem_core.inference.view import View

LONGEST_SIDE = 4000
RIGHT, MISSED, INVENTED = (0, 158, 115), (0, 90, 255), (255, 60, 0)


def write_error_map(labelled: Labelled, comparison: Comparison, path: Path) -> None:
    """The labelled part of the image in grey. Green was found, blue missed, and red invented."""
    left, top, right, bottom = shapely.bounds(labelled.region).round().astype(int).tolist()
    with open_image(labelled.image) as image:
        window = (top, left, bottom - top, right - left)
        view = View(image, min(1, LONGEST_SIDE / max(window[2:])), window)
        grey = cv2.cvtColor(view.read(0, 0, view.height, view.width), cv2.COLOR_RGB2GRAY)
    picture = np.dstack([grey] * 3)
    for polygons, colour in (
        (comparison.true, RIGHT),
        (comparison.missed, MISSED),
        (comparison.invented, INVENTED),
    ):
        inside = rasterize_labels(polygons, view) > 0
        picture[inside] = 0.35 * picture[inside] + np.multiply(0.65, colour[::-1])
    picture[rasterize_labels([labelled.region], view) == 0] //= 2
    with atomic_path(path) as temporary:
        temporary.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
