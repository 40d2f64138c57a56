"""Writing a section. A new file appears whole or not at all; an existing one changes in one transaction."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from xylem_core.anatomy.area import on_edge
from xylem_core.anatomy.polygons import merged_area
from xylem_core.anatomy.shape import shape_columns
from xylem_core.atomic import publish, scratch_folder
from xylem_core.errors import ImageError
from xylem_core.imaging.checksum import checksum
from xylem_core.schema.layers import LAYERS
from xylem_core.schema.numbering import Numbering
from xylem_core.schema.options import check_pixel_size
from xylem_core.schema.section import Section, SectionInfo
from xylem_core.schema.vocabulary import DRAWN
from xylem_core.section import merging
from xylem_core.section.geopackage import CHUNK, Rows, select
from xylem_core.section.results import (
    clear_measurements,
    flag_excluded,
    plain_table,
    put_results,
    put_rings,
    rescale,
)
from xylem_core.section.store import (
    FORMAT_VERSION,
    SectionFile,
    check_writable,
    creating,
    header,
    is_taken,
    reading,
    updating,
)

if TYPE_CHECKING:
    from pandas import DataFrame

_log = logging.getLogger(__name__)


def write_segmentation(
    path: str | Path,
    info: SectionInfo,
    chunks: Iterable[Rows],
    wood: Callable[[], shapely.Geometry | None] = lambda: None,
    overwrite: bool = False,
) -> int:
    """Stream vessels into a section file, and give the number that it then holds.

    Each chunk has an array per field and one named "geometry". One with the field "doubtful" holds no
    vessels, but candidates for `teach`. `wood` is called after the last chunk.
    """
    return _write(Path(path), info, chunks, lambda store: merging.put_wood(store, wood()), overwrite)


def write_section(path: str | Path, section: Section, overwrite: bool = False) -> None:
    """Save a section.

    Parameters
    ----------
    path
        The section file (.gpkg).
    section
        Its layers, in mm.
    overwrite
        Merge it into an existing file, where the user's work wins. To change that work, use `update_section`.
    """
    vessels = _rows(section.vessels)
    vessels.pop("fid", None)
    wood = _rows(section.wood)
    origin = next(iter(wood.get("origin", [])), None) or "user"

    def write_rest(store: SectionFile) -> None:

        merging.put_wood(store, merged_area(wood["geometry"]), origin)
        for name in [name for name in LAYERS if name not in ("vessels", "wood")]:
            if name == "rings" and is_taken(store.path):
                continue  # they are measured again, and keep the user's notes until then
            if name not in DRAWN or not len(store.geometries(name)):
                _put(store, name, getattr(section, name).reset_index(drop=True))
            elif len(getattr(section, name)):
                _log.warning("%s keeps the %s that it already has.", store.path, name)
        if is_taken(store.path):
            clear_measurements(store)

    starts = range(0, len(section.vessels), CHUNK)
    chunks = (select(vessels, slice(start, start + CHUNK)) for start in starts)
    _write(Path(path), section.info, chunks, write_rest, overwrite)


def update_section(path: str | Path, layers: Mapping[str, DataFrame] | None = None, **settings: Any) -> None:
    """Change layers and settings of a section file in one transaction.

    Parameters
    ----------
    path
        A section file.
    layers
        Frames by layer name. One without geometry, indexed by feature id, sets only those fields of those
        features. One with geometry, in mm, becomes the layer; where its index is named "fid", as
        `read_section` gives it, features keep their other fields. Any name but a standard layer's is a plain
        table, which is replaced.
    **settings
        Parts of `Settings` to replace.
    """
    with updating(path) as store:
        for name, frame in (layers or {}).items():
            _put(store, name, frame)
        store.info.settings = store.info.settings.changed(**settings)


def write_results(path: str | Path, tables: Mapping[str, DataFrame], **settings: Any) -> None:
    """As `update_section`, for a measurement: rings, profiles and the summary keep the user's own fields."""
    computed = ("rings", "profiles", "summary")
    with updating(path) as store:
        put_results(store, *(_rows(tables[name]) for name in computed))
        for name in tables.keys() - computed:
            _put(store, name, tables[name])
        store.info.settings = store.info.settings.changed(**settings)


def restore_layers(path: str | Path) -> SectionInfo:
    """Give a section file all standard layers and fields, for an editor that expects them."""
    with reading(path) as store:
        whole = all(
            (table := store.layer(name)) is not None and table.fields.keys() >= layer.fields.keys()
            for name, layer in LAYERS.items()
        )
    if not (whole and header(path)[1] == FORMAT_VERSION):
        with updating(path) as store:
            for name in LAYERS:
                store.writable(name)
    return store.info


def recalibrate(path: str | Path, pixel_size: float) -> None:
    """Give a section another pixel size. All geometry follows, and rings must be measured again.

    Parameters
    ----------
    path
        A section file.
    pixel_size
        µm per pixel.
    """
    with updating(path) as store:
        rescale(store, check_pixel_size(pixel_size, store.info.settings.segment.fibre_px))


def _write(
    path: Path,
    info: SectionInfo,
    chunks: Iterable[Rows],
    write_rest: Callable[[SectionFile], None],
    overwrite: bool,
) -> int:
    """The vessels go to a scratch file first, so that an existing section is locked only briefly."""
    check_writable(path, overwrite)
    if is_taken(path):
        with reading(path) as existing:
            merging.check_fits(existing, info)
    with scratch_folder(path) as folder:
        with creating(folder / "partial", path, info) as store:
            count, fields = _stream(store, chunks)
            check_writable(path, overwrite)
            if is_taken(path):
                with updating(path) as target:
                    merging.adopt(target, info)
                    with target.writable("vessels").reindexed():
                        merging.merge_vessels(target, store.writable("vessels").chunks(fields))
                    write_rest(target)
                    flag_excluded(target)
                    _renew_candidates(target, store)
                    return len(target.writable("vessels"))
            write_rest(store)
            flag_excluded(store)
        for suffix in ("-wal", "-shm", "-journal"):  # those of a deleted file would be replayed into this one
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        publish((folder / "partial", path))
    return count


def _renew_candidates(target: SectionFile, segmented: SectionFile) -> None:
    target.spare_output.remove(target.spare_output.ids())
    for rows in segmented.spare_output.doubtful():
        target.spare_output.add_doubtful(rows)
    if target.info.settings.lesson.examples:
        from xylem_core.section.candidates import Candidates  # it needs the image, and so GDAL

        Candidates(target).apply(target)


def _stream(store: SectionFile, chunks: Iterable[Rows]) -> tuple[int, list[str]]:
    """Fill a new file's vessel layer; gives their number and the fields that they came with."""
    table, output = store.writable("vessels"), store.model_output
    bounds, fields, count, numbered = [np.empty((0, 4))], {"origin": 0, "geometry": 0}, 0, Numbering()
    for rows in chunks:
        if "doubtful" in rows:
            store.spare_output.add_doubtful(rows)
            continue
        polygons = np.asarray(rows["geometry"], object)
        rows = {"origin": np.full(len(polygons), "user"), "excluded": np.zeros(len(polygons), bool)} | rows
        rows.setdefault("excluded_by", np.full(len(polygons), None))
        if "x_mm" not in rows or np.isnan(rows["x_mm"].astype(float)).any():
            rows |= shape_columns(polygons)
        ids = numbered(rows.get("vessel_id", np.zeros(len(polygons))))
        rows |= {"on_edge": on_edge(shapely.bounds(polygons), store.info.frame, store.info.pixel_size / 1000)}
        table.write(rows | {"vessel_id": ids})
        made = rows["origin"] != "user"
        output.add(ids[made], polygons[made])
        bounds.append(shapely.bounds(polygons))
        fields |= dict.fromkeys(rows, 0)
        count += len(polygons)
    table.index(np.arange(count) + 1, np.concatenate(bounds))
    return count, list(fields)


def _put(store: SectionFile, name: str, frame: DataFrame) -> None:
    rows = _rows(frame)
    if name not in LAYERS:
        table = plain_table(store, name, rows)
        table.clear()
        table.write(rows)
        return
    table = store.writable(name)
    if "geometry" not in rows:
        table.update(rows | {"fid": frame.index.to_numpy(np.int64)})
        return
    if name == "rings" and "fid" not in rows:
        put_rings(store, rows)
        return
    rows.setdefault("fid", np.full(len(frame), None))
    table.delete(np.setdiff1d(table.read([])["fid"], [fid for fid in rows["fid"] if fid is not None]))
    table.write(rows)


def _rows(frame: DataFrame) -> Rows:
    rows = {}
    for name, column in frame.items():
        if column.dtype.name == "geometry":
            rows["geometry"] = column.to_numpy()
        elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            rows[str(name)] = column.to_numpy()
        else:
            plain = column.astype("string") if column.dtype.kind == "M" else column.convert_dtypes()
            rows[str(name)] = plain.to_numpy(object, na_value=None)
    if frame.index.name == "fid" and frame.index.is_unique:
        rows["fid"] = frame.index.to_numpy(object, na_value=None)
    return rows


def relink_image(path: str | Path, image: str | Path, force: bool = False) -> None:
    """Say where a section's image is now.

    Parameters
    ----------
    path
        A section file.
    image
        The image, which is known by its checksum.
    force
        Accept another file of the same size in pixels.
    """
    from xylem_core.imaging.image import open_section_image  # GDAL takes long to import

    with updating(path) as store:
        info = store.info
        made_from, info.checksum = info.checksum, ""
        had_file, info.image = info.image, Path(image).resolve()
        with open_section_image(info):
            info.checksum = checksum(info.image)
        if had_file and made_from not in ("", info.checksum) and not force:
            raise ImageError(
                f"{image} is not the file that {path} was made from. If it is the same picture saved again, "
                "use --force."
            )
