"""Keeping computed fields true when the geometry under them changes."""

from typing import Any

import numpy as np
import shapely

from xylem_core.anatomy.area import exclusion_columns, is_excluded, is_ticked
from xylem_core.anatomy.polygons import repaired
from xylem_core.anatomy.shape import shape_columns
from xylem_core.errors import SectionError
from xylem_core.schema.layers import SEGMENTED, field_types
from xylem_core.schema.tables import TABLES
from xylem_core.section.features import annotated, layer_area
from xylem_core.section.geopackage import Rows, Table, has_table, quoted, select
from xylem_core.section.matching import contained, one_to_one
from xylem_core.section.store import SectionFile


def flag_excluded(store: SectionFile) -> None:
    """Mark the vessels that are centred outside the wood or in an exclusion."""
    wood, exclusions, table = (
        layer_area(store, "wood"),
        layer_area(store, "exclusions"),
        store.writable("vessels"),
    )
    for rows in table.chunks(["x_mm", "y_mm", "excluded", "excluded_by"]):
        outside = is_excluded(rows["x_mm"].astype(float), rows["y_mm"].astype(float), wood, exclusions)
        marks = exclusion_columns(is_ticked(rows["excluded"], rows["excluded_by"]), outside)
        changed = (rows["excluded"] != marks["excluded"]) | (rows["excluded_by"] != marks["excluded_by"])
        table.update(select(marks | {"fid": rows["fid"]}, changed))


def clear_measurements(store: SectionFile) -> None:
    """Empty what `measure` wrote. A row that has values of the user's stays, with what it is known by."""
    _empty(store.writable("vessels"), SEGMENTED)
    store.writable("snapped_boundaries").clear()
    tables = [table for table in map(store.layer, ("rings", "profiles", "summary")) if table is not None]
    # A note on a missing ring or a profile is known by the rings round it, so all their outlines then stay.
    noted = any(len(annotated(table)) for table in tables if table.name != "summary")
    for table in tables:
        if bool(table.geometry) == (table.name == "rings"):
            _keep_only_notes(
                table, ("ring", "year", "sector"), table.read([])["fid"] if noted and table.geometry else ()
            )


def put_results(store: SectionFile, rings: Rows, profiles: Rows, summary: Rows) -> None:
    """Each new row takes the place, and so the user's fields, of the one for the same wood."""
    now = put_rings(store, rings)
    table = plain_table(store, "profiles", profiles)
    old = table.read(["ring", "sector"])
    fids = {(now.get(ring), sector): fid for fid, ring, sector in zip(*old.values(), strict=True)}
    keys = list(zip(profiles["ring"].tolist(), profiles["sector"].tolist(), strict=True))
    new = np.flatnonzero([key in fids for key in keys])
    _replace_rows(table, profiles, new, np.array([fids[keys[row]] for row in new]))

    table = plain_table(store, "summary", summary)
    first = table.read([])["fid"][:1]
    _replace_rows(table, summary, np.arange(len(first)), first)


def put_rings(store: SectionFile, rings: Rows) -> dict[int, int]:
    """Replace the rings, which keep the user's fields. Gives the new number for each old one."""
    table = store.writable("rings")
    old = table.read(["ring", "geometry"])
    old = select(old, np.argsort(~np.isin(old["fid"], annotated(table)), kind="stable"))
    new, before = _same_rings(rings, old)
    _replace_rows(table, rings, new, old["fid"][before])
    return (
        dict(zip(old["ring"][before].tolist(), rings["ring"][new].tolist(), strict=True))
        if "ring" in rings
        else {}
    )


def plain_table(store: SectionFile, name: str, rows: Rows) -> Table:
    """A table without geometry that has the fields of `rows`, made if there is none."""
    table = Table(store.db, name) if has_table(store.db, name) else Table.create(store.db, name, {}, "")
    if table.geometry or "geometry" in rows or name in ("section", "layer_styles"):
        raise SectionError(f"The name {name} is needed for a plain table in {store.path}. Rename that layer.")
    table.add_fields(field_types(TABLES.get(name, {})))
    return table


def _same_rings(new: Rows, old: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a new and an old row. A missing ring has no shape, and is known by the ring before it."""
    x, y, *_ = shapely.bounds(shapely.point_on_surface(repaired(old["geometry"]))).T
    inside = contained(new["geometry"], x, y, ~np.isnan(x))
    pairs = dict(zip(*one_to_one(*inside[:, np.argsort(inside[1], kind="stable")]), strict=True))
    absent = {number: row for row, number in enumerate(old["ring"]) if np.isnan(x[row])}
    for row in np.flatnonzero(shapely.is_empty(new["geometry"])):
        previous = old["ring"][pairs[row - 1]] if row - 1 in pairs else None
        # If the years now run the other way, it came before that ring.
        for number in () if previous is None else (previous + 1, previous - 1):
            if number in absent and row not in pairs:
                pairs[row] = absent.pop(number)
    return np.array(list(pairs), int), np.array(list(pairs.values()), int)


def _replace_rows(table: Table, rows: Rows, matched: np.ndarray, their_fids: np.ndarray) -> None:
    """An old row that has values of the user's but no successor stays, with nothing else in it."""
    fids = np.full(len(next(iter(rows.values()))), None)
    fids[matched] = their_fids.tolist()
    _keep_only_notes(table, (), their_fids)
    table.write(rows | {"fid": fids})


def _keep_only_notes(table: Table, kept: tuple[str, ...], spared: Any = ()) -> None:
    table.delete(np.setdiff1d(table.read([])["fid"], [*annotated(table), *spared]))
    _empty(table, kept)


def _empty(table: Table, kept: tuple[str, ...]) -> None:
    fields = [quoted(name) for name in TABLES[table.name] if name in table.fields and name not in kept]
    if fields:
        table.db.execute(
            f"UPDATE {table.sql} SET {', '.join(f'{field} = NULL' for field in fields)} "  # nosec B608
            f"WHERE coalesce({', '.join(fields)}, NULL) NOTNULL"
        )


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
