"""The section as the user sees it: the file's vessels, and the edits that QGIS has not saved."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely

from xylem_core.anatomy.polygons import repaired
from xylem_core.imaging.image import open_section_image
from xylem_core.schema.layers import typed_layer
from xylem_core.section import Section, SectionInfo, read_info, read_table

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from xylem_core.inference.view import Pixels

_VESSEL_FIELDS = ("vessel_id", "origin", "confidence", "excluded", "excluded_by")
_open_images = ExitStack()


def drawn_section(state: dict[str, Any]) -> Section:
    """Without vessels."""
    layers = {name: _layer(name, records) for name, records in state["drawn"].items()}
    return Section(read_info(state["path"]), **layers)


def whole_section(state: dict[str, Any]) -> Section:
    """The section on screen, with its vessels."""
    import pandas

    section = drawn_section(state)
    vessels = _stored_vessels(state["path"], state["revision"])
    stored, vessels = (
        vessels,
        vessels.drop([*state["deleted"], *(v["fid"] for v in state["changed"])], errors="ignore"),
    )
    if len(changed := _layer("vessels", state["changed"])[list(vessels)]):
        changed["origin"] = "user"
        changed.update(stored[["excluded", "excluded_by"]])
        vessels = pandas.concat([vessels, changed]) if len(vessels) else changed
    for fid, ticked in state["ticked"]:
        if fid in vessels.index:
            vessels.loc[fid, ["excluded", "excluded_by"]] = ticked, None
    return replace(section, vessels=vessels)


def kept_image(info: SectionInfo) -> Pixels:
    """The section's image with bright lumina, left open so that a second click does not decode it again."""
    return _image(info.image, info.checksum, info.width, info.height)


@lru_cache(1)
def _image(path: Path, checksum: str, width: int, height: int) -> Pixels:
    from xylem_core.detection.polarity import bright_field

    _open_images.close()
    info = SectionInfo(path, checksum, width, height, 1)
    return bright_field(_open_images.enter_context(open_section_image(info)))


@lru_cache(1)
def _stored_vessels(path: str, revision: str) -> GeoDataFrame:
    return read_table(path, "vessels")[[*_VESSEL_FIELDS, "geometry"]]


def _layer(name: str, records: list[dict[str, Any]]) -> GeoDataFrame:
    shapes = repaired(shapely.from_wkb([record["geometry"] for record in records], on_invalid="fix"))
    kept = {r["fid"]: r | {"geometry": shape} for r, shape in zip(records, shapes, strict=True) if shape}
    return typed_layer(name, kept.values()).set_axis(list(kept)).rename_axis("fid")
