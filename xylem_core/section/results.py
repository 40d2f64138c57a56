"""Keeping computed fields true when the geometry under them changes."""

import numpy as np
import shapely

from xylem_core.anatomy.area import is_excluded
from xylem_core.anatomy.shape import shape_columns
from xylem_core.schema.layers import LAYERS, SEGMENTED
from xylem_core.section.features import annotated, layer_area
from xylem_core.section.geopackage import quoted, select
from xylem_core.section.store import SectionFile


def flag_excluded(store: SectionFile) -> None:
    """Mark the vessels that are centred outside the wood or in an exclusion."""
    wood, exclusions, table = (
        layer_area(store, "wood"),
        layer_area(store, "exclusions"),
        store.writable("vessels"),
    )
    for rows in table.chunks(["x_mm", "y_mm", "excluded"]):
        excluded = is_excluded(rows["x_mm"].astype(float), rows["y_mm"].astype(float), wood, exclusions)
        changed = rows["excluded"] != excluded
        table.update({"fid": rows["fid"][changed], "excluded": excluded[changed]})


def clear_measurements(store: SectionFile) -> None:
    """Empty what `measure` wrote. A ring that has values of the user's keeps those and its outline."""
    for name, kept in (("vessels", SEGMENTED), ("rings", ())):
        fields = [quoted(field) for field in LAYERS[name].fields if field not in kept]
        store.db.execute(
            f"UPDATE {store.writable(name).sql} SET {', '.join(f'{field} = NULL' for field in fields)} "  # nosec B608
            f"WHERE coalesce({', '.join(fields)}) NOTNULL"
        )
    for name in ("profiles", "summary"):
        if (table := store.layer(name)) is not None and not table.geometry:
            table.clear()
    rings = store.writable("rings")
    rings.delete(np.setdiff1d(rings.read([])["fid"], annotated(rings)))


def rescale(store: SectionFile, pixel_size: float) -> None:
    """Move every layer on the slide, the user's own too, to where it lies at another pixel size."""
    factor = pixel_size / store.info.pixel_size
    if factor == 1:
        return
    store.writable("vessels")
    for (name,) in store.db.execute("SELECT table_name FROM gpkg_geometry_columns").fetchall():
        table = store.layer(name)
        if table is None or not table.on_slide:
            continue
        with table.reindexed():
            for rows in table.chunks(["geometry"]):
                rows = select(rows, ~shapely.is_missing(rows["geometry"]))
                rows["geometry"] = _scaled(rows["geometry"], factor)
                table.update(rows | (shape_columns(rows["geometry"]) if name == "vessels" else {}))
        sides = ", ".join(f"{side} = {side} * :factor" for side in ("min_x", "min_y", "max_x", "max_y"))
        store.db.execute(
            f"UPDATE gpkg_contents SET {sides} WHERE table_name = :name",  # nosec B608
            {"factor": factor, "name": name},
        )
    store.info.pixel_size = pixel_size
    clear_measurements(store)


def _scaled(geometries: np.ndarray, factor: float) -> np.ndarray:
    return shapely.transform(geometries, lambda p: p * (factor, factor, 1)[: p.shape[1]], include_z=None)
