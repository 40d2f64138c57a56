"""What the two kinds of ROXAS project have in common."""

from collections.abc import Callable, Iterable
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd

from xylem_core.detection.cells.detector import all_outlines, mask_outlines
from xylem_core.errors import InputError
from xylem_core.imaging.formats import IMAGE_SUFFIXES
from xylem_core.progress import Progress
from xylem_core.schema.layers import layer_from_pixels
from xylem_core.section import SectionInfo


def beside(stem: Path, endings: Iterable[str]) -> Path | None:
    """The project's file with the first of these endings that there is, in any letter case."""
    files = {path.name.lower(): path for path in stem.parent.iterdir()}
    return next(filter(None, (files.get(f"{stem.name}{ending}".lower()) for ending in endings)), None)


def image_beside(stem: Path, infix: str = "") -> Path:
    """The project's image, whatever its suffix."""
    image = beside(stem, [infix + suffix for suffix in (".jpg", ".jpeg", *sorted(IMAGE_SUFFIXES))])
    if image is None:
        raise InputError(
            f"The project's image {stem}{infix}.jpg is not there. Put it beside the other files."
        )
    return image


def read_table(path: Path, separator: str, needed: Iterable[str], renamed: dict[str, str]) -> pd.DataFrame:
    """All cells as text, under the present names of the columns."""
    try:
        table = pd.read_csv(path, sep=separator, dtype=str, encoding_errors="replace", usecols=lambda _: True)
    except ValueError as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Let ROXAS write it again.") from error
    table = table.rename(columns={old: new for old, new in renamed.items() if new not in table})
    if lacking := [name for name in needed if name not in table]:
        raise InputError(f"{path} has no column {lacking[0]}. Give the file as ROXAS wrote it.")
    return table


def traced(read: Callable[..., np.ndarray], info: SectionInfo, progress: Progress) -> geopandas.GeoDataFrame:
    """The vessels of a mask that is read by window."""
    polygons = all_outlines(mask_outlines(read, (0, 0, info.height, info.width), progress))
    return layer_from_pixels(polygons, info.pixel_size, origin=["mask"] * len(polygons))
