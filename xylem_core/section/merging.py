"""A new segmentation into an existing section: only untouched model output is replaced."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from xylem_core.anatomy.area import is_ticked
from xylem_core.anatomy.polygons import polygonal
from xylem_core.errors import SectionError
from xylem_core.schema.layers import SUGGESTED
from xylem_core.schema.provenance import SHEET, fingerprints
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.vocabulary import DRAWN, SUGGESTION
from xylem_core.section.features import annotated, layer_area, numbering, vessel_chunks
from xylem_core.section.geopackage import Rows, select
from xylem_core.section.matching import contained, one_to_one
from xylem_core.section.model_output import WOOD
from xylem_core.section.results import clear_measurements, rescale
from xylem_core.section.store import SectionFile

_log = logging.getLogger(__name__)

# A new vessel gives way to a corrected one when they share this much of the smaller one's area,
# and stays deleted when this much of it lies where a deleted one was.
SHARED_WITH_CORRECTED = 0.2
SHARED_WITH_DELETED = 0.3


def holds_work(store: SectionFile, derived: bool = True) -> bool:
    """Whether the user has drawn, corrected or noted anything. `derived` counts what a batch added, too."""
    for layer in filter(None, map(store.layer, DRAWN)):
        rows = layer.read()
        automatic = np.isin(rows.get("source", ""), [] if derived else [SUGGESTION, SHEET])
        if not (
            automatic & (rows.get("fingerprint") == fingerprints(rows["geometry"], store.info.pixel_size))
        ).all():
            return True
    table, untouched = store.layer("vessels"), 0
    for rows in () if table is None else vessel_chunks(store, table):
        if ((rows["origin"] == "user") | is_ticked(rows["excluded"], rows["excluded_by"])).any():
            return True
        untouched += len(rows["fid"])
    deleted = untouched < np.count_nonzero(store.model_output.ids())
    return (
        bool(deleted or store.info.settings.lesson.answers)
        or not wood_is_untouched(store)
        or (table is not None and len(annotated(table)) > 0)
    )


def check_fits(store: SectionFile, info: SectionInfo) -> None:
    """Refuse a segmentation that would carry work to another image, or drop vessels outside its window."""
    old, window = store.info, info.settings.segment.window
    another = "" not in (old.checksum, info.checksum) and old.checksum != info.checksum
    if (another or (old.width, old.height) != (info.width, info.height)) and holds_work(store):
        raise SectionError(
            f"{store.path} holds work drawn on another image ({old.image or 'an array'}, {old.width} × "
            f"{old.height} px). Choose another output file. If it is the same picture saved again, first "
            "use `xylem relink --force`."
        )
    segmented = old.box(old.settings.segment.window or (0, 0, old.height, old.width)) & old.frame
    if window and old.model and not old.box(window).covers(segmented):
        raise SectionError(
            f"{store.path} has vessels outside the window, which would be lost. Segment all of it again, or "
            "choose another output file."
        )


def adopt(store: SectionFile, info: SectionInfo) -> None:
    """Take on a new segmentation's provenance and pixel size."""
    check_fits(store, info)
    old = store.info

    if (old.width, old.height, old.checksum) != (info.width, info.height, info.checksum):
        for name in SUGGESTED:
            store.writable(name).clear()
    rescale(store, info.pixel_size)
    clear_measurements(store)
    settings = store.info.settings.changed(segment=info.settings.segment, roxas=info.settings.roxas)
    store.info = replace(info, settings=settings)


def wood_is_untouched(store: SectionFile) -> bool:
    """Whether the wood outline is as the model left it."""
    output, table = store.model_output, store.layer("wood")
    if table is None or not len(table):
        return not output.has(WOOD)
    rows = table.read()
    by_model = len(table) == 1 and rows.get("origin", [None])[0] != "user"
    return by_model and bool(output.matches(np.array([WOOD]), rows["geometry"])[0])


def put_wood(store: SectionFile, wood: shapely.Geometry | None, origin: str = "model") -> None:
    """Replace the model's wood outline, unless the user has changed or deleted it."""
    table, output = store.writable("wood"), store.model_output
    fids = table.read([])["fid"]
    if not wood_is_untouched(store):
        table.update({"fid": fids, "origin": np.full(len(fids), "user")})
        return
    output.remove(np.array([WOOD]))
    if not (wood := polygonal(wood)):
        table.delete(fids)
        return
    outline = np.array([wood])
    table.write(
        {"fid": np.array([*fids.tolist(), None][:1]), "origin": np.array([origin]), "geometry": outline}
    )
    if origin != "user":
        output.add(np.array([WOOD]), outline)


def merge_vessels(store: SectionFile, chunks: Iterable[Rows]) -> None:
    """A new vessel in the place of an untouched one takes over its number and the user's fields."""
    table, output = store.writable("vessels"), store.model_output
    reviewed = layer_area(store, "reviewed")
    kept, old, intact = _sort_existing(store, reviewed)
    deleted = shapely.STRtree(output.polygons(np.setdiff1d(output.ids(), [WOOD, *intact])))
    noted = np.isin(old["fid"], annotated(table))
    replaced = np.zeros(len(noted), bool)
    numbered = numbering(store, table)

    for rows in chunks:
        polygons = rows["geometry"]
        wanted = ~shapely.intersects(reviewed, shapely.centroid(polygons))
        new, other, shared = _overlaps(polygons, kept)
        smaller = np.minimum(shapely.area(polygons[new]), shapely.area(kept.geometries[other]))
        wanted[new[shared > SHARED_WITH_CORRECTED * smaller]] = False
        new, _, shared = _overlaps(polygons, deleted)
        wanted[new[shared > SHARED_WITH_DELETED * shapely.area(polygons[new])]] = False

        new, before = contained(polygons, old["x"], old["y"], ~replaced)
        wanted &= np.bincount(new, noted[before], len(polygons)) < 2  # or one vessel's notes would be lost
        order = np.argsort(~noted[before], kind="stable")
        new, before = one_to_one(*(side[order][wanted[new[order]]] for side in (new, before)))
        replaced[before] = True

        fids, ids = np.full(len(polygons), None), np.zeros(len(polygons), np.int64)
        fids[new], ids[new] = old["fid"][before], old["vessel_id"][before]
        ids[wanted] = numbered(ids[wanted])
        rows = select(rows | {"fid": fids, "vessel_id": ids}, wanted)
        table.write(rows)
        output.remove(rows["vessel_id"])
        made = rows["origin"] != "user"
        output.add(rows["vessel_id"][made], rows["geometry"][made])

    gone = ~replaced & ~noted
    table.delete(old["fid"][gone])
    output.remove(old["vessel_id"][gone])
    if len(kept) or len(deleted):
        _log.info(
            "Kept %d corrected or reviewed vessels; %d stay replaced or deleted.", len(kept), len(deleted)
        )


def _sort_existing(
    store: SectionFile, reviewed: shapely.Geometry
) -> tuple[shapely.STRtree, Rows, np.ndarray]:
    """The outlines that stay, a point in each vessel that may go, and the numbers of all untouched ones."""
    table = store.writable("vessels")
    kept, old, intact = [], [], []
    for rows in vessel_chunks(store, table):
        polygons, edited = rows.pop("geometry"), rows["origin"] == "user"
        table.update({name: np.array(values.tolist()) for name, values in select(rows, edited).items()})
        stays = edited | is_ticked(rows["excluded"], rows["excluded_by"])
        stays |= shapely.intersects(reviewed, shapely.centroid(polygons))
        x, y = shapely.get_coordinates(shapely.point_on_surface(polygons)).T
        kept.append(polygons[stays])
        old.append(select({"fid": rows["fid"], "vessel_id": rows["vessel_id"], "x": x, "y": y}, ~stays))
        intact.append(rows["vessel_id"][~edited])
    joined = {name: np.concatenate([part[name] for part in old]) for name in old[0]}
    return shapely.STRtree(np.concatenate(kept)), joined, np.concatenate(intact)


def _overlaps(polygons: np.ndarray, tree: shapely.STRtree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    own, other = tree.query(polygons, "intersects")
    return own, other, shapely.area(shapely.intersection(polygons[own], tree.geometries[other]))
