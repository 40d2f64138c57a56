"""Bringing one sample's section up to date, doing only what is stale.

The section file remembers what the batch last asked of it. A value from the sheet is applied when it
changes, so what the user has changed in the section since then stays.
"""

import base64
import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import pandas

import xylem_core
from xylem_core.api.measure import measure
from xylem_core.api.segment import segment_to_file
from xylem_core.errors import ImageError, InputError, XylemError, one_line
from xylem_core.formats.overlay import write_overlay
from xylem_core.imaging.checksum import checksum
from xylem_core.progress import Progress, silent
from xylem_core.rings.direction import pith_layer
from xylem_core.schema.options import MeasureOptions, SegmentOptions
from xylem_core.schema.provenance import SHEET, with_source
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.settings import BatchRecord
from xylem_core.section import read_info, read_table, relink_image, update_section
from xylem_core.section.reading import read_digest
from xylem_core.study.samples import Sample

_log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()  # an image takes all cores, or a whole GPU
CACHE = ".xylem"  # the folder of thumbnails, which also marks a study's folder as such
THUMBNAIL_PX = 480


@dataclass(frozen=True)
class Plan:
    """What is the same for every sample."""

    folder: Path
    segmenting: SegmentOptions
    model: str  # its identity
    measuring: MeasureOptions
    suggestions: str  # "", "proposed" or "accepted"


@dataclass
class Outcome:
    """What became of one sample."""

    status: str  # "segmented", "measured", "up to date" or "failed"
    error: str = ""
    notes: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)  # that only the study can raise
    thumbnail: str = ""  # a JPEG in base 64


def process(sample: Sample, plan: Plan, progress: Progress = silent) -> Outcome:
    """Bring a sample's section up to date. Whatever is wrong with it is told in the outcome."""
    path, picture = sample.section, plan.folder / CACHE / f"{sample.name}.jpg"
    outcome = Outcome("up to date")
    with _one_at_a_time:
        try:
            if sample.conflict:
                raise InputError(sample.conflict)
            if _segment(sample, plan, progress):
                outcome.status = "segmented"
            if _asked(path).measured != _inputs(sample, plan) or outcome.status == "segmented":
                with _warnings() as notes:
                    _measure(sample, plan, progress)
                _remember(path, measured=_inputs(sample, plan), warnings=notes)
                outcome.status = outcome.status.replace("up to date", "measured")
            outcome.notes = list(dict.fromkeys(_asked(path).notes + _asked(path).warnings))
            summary = read_table(path, "summary").assign(pixel_size_um=read_info(path).pixel_size)
            outcome.summary = summary.astype(object).where(summary.notna(), None).iloc[0].to_dict()
            differences = _differences(sample, outcome.summary)
            outcome.notes, outcome.flags = outcome.notes + differences, ["sheet_differs"] * bool(differences)
        except Exception as error:  # even a fault of ours on one image must not cost the others
            expected = isinstance(error, XylemError | OSError)
            outcome = Outcome("failed", one_line(error) if expected else f"Unexpected {error!r}")
        with suppress(Exception), _warnings():  # a section that failed may have nothing to show
            if outcome.status != "up to date" or not picture.exists():
                write_overlay(path, picture, THUMBNAIL_PX)
            outcome.thumbnail = base64.b64encode(picture.read_bytes()).decode()
    return outcome


def _inputs(sample: Sample, plan: Plan) -> str:
    """A digest of all that a section's results depend on."""
    asked = [sample.pith, sample.last_year, plan.measuring, plan.suggestions]
    asked += [] if sample.image == sample.section else _stamp(sample.image)
    return sha256(repr([xylem_core.__version__, read_digest(sample.section), *asked]).encode()).hexdigest()


def _stamp(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns]


def _network(sample: Sample, plan: Plan) -> dict[str, Any]:
    """The settings that decide the vessels. The device does not."""
    options = asdict(plan.segmenting) | {"model": plan.model}
    del options["device"]
    options = {key: value for key, value in options.items() if not sample.mask or key.endswith("_area")}
    return options | {"mask": sample.mask and checksum(sample.mask)}


def _asked(path: Path) -> BatchRecord:
    return read_info(path).settings.batch


def _remember(path: Path, layers: dict[str, Any] | None = None, **asked: Any) -> None:
    update_section(path, layers, batch=msgspec.structs.replace(_asked(path), **asked))


def _adopt(sample: Sample, plan: Plan, info: SectionInfo) -> SectionInfo:
    """Take a section that no batch has made as it is, unless an option asks for other vessels."""
    made, options = info.settings.segment, plan.segmenting
    if info.settings.batch.size_used is None:
        given: list[tuple[object, object]] = [
            (options.min_area, made.min_area),
            (options.max_area, made.max_area),
            (options.scale, made.scale),
        ]
        given += [(options.model and plan.model, info.model), (sample.mask and "mask", info.model)]
        given += [(sample.mask and made.mask_checksum and checksum(sample.mask), made.mask_checksum)]
        fits = info.model and not made.window and all(asked in (None, had) for asked, had in given)
        _remember(
            sample.section,
            vessels=_network(sample, plan) if fits else None,
            pixel_size=sample.pixel_size,
            size_used=sample.pixel_size or info.pixel_size,
            pith=sample.pith,
            last_year=sample.last_year,
        )
    return read_info(sample.section)


def _segment(sample: Sample, plan: Plan, progress: Progress) -> bool:
    """Whether it was needed."""
    path = sample.section
    if not sample.image.is_file():
        raise ImageError(f"{sample.image} does not exist. Correct its name in the sample sheet.")
    info = read_info(path) if path.exists() else None
    if info and (info.settings.batch.size_used is None or sample.image == path):
        info = _adopt(sample, plan, info)
    if info and sample.image == path:
        if info.model:
            return False
        raise InputError(f"{path} has no vessels yet. Segment it, or list its image.")
    asked = info.settings.batch if info else BatchRecord()
    wanted = _network(sample, plan)
    same_size = asked.size_used is not None and asked.pixel_size == sample.pixel_size
    stamp = _stamp(sample.image)
    if info and same_size and asked.vessels == wanted:
        if asked.stamp == stamp and info.image == sample.image:
            return False
        if info.checksum == checksum(sample.image):
            relink_image(path, sample.image)
            _remember(path, stamp=stamp)
            return False
    recalibrated = info and same_size and info.pixel_size != asked.size_used
    pixel_size = info.pixel_size if info and recalibrated else sample.pixel_size
    if info:
        _remember(path, vessels=None)  # so that after a kill no settings pass for current
    with _warnings() as notes:
        options = replace(plan.segmenting, mask=sample.mask)
        segment_to_file(sample.image, path, pixel_size, options, True, progress)
    used = asked.size_used if recalibrated else read_info(path).pixel_size
    _remember(path, vessels=wanted, stamp=stamp, notes=notes, pixel_size=sample.pixel_size, size_used=used)
    return True


def _measure(sample: Sample, plan: Plan, progress: Progress) -> None:
    path = sample.section
    info, asked = read_info(path), _asked(path)
    if sample.pith and (read_table(path, "pith").empty or sample.pith != asked.pith):
        pith = with_source(pith_layer(sample.pith, info), SHEET, info.pixel_size)
        _remember(path, {"pith": pith}, pith=sample.pith)
    if plan.suggestions and asked.suggestions not in ("accepted", plan.suggestions):
        accept = plan.suggestions == "accepted" and read_table(path, "boundaries").empty
        xylem_core.suggest(path, accept, progress, plan.segmenting.device)
        _remember(path, suggestions=plan.suggestions)

    years = read_table(path, "boundaries")["year"]
    year = (
        sample.last_year
        if len(years) and (sample.last_year != asked.last_year or years.isna().all())
        else None
    )
    summary = measure(path, options=plan.measuring, last_year=year, progress=progress).summary
    if year is not None:
        _remember(path, last_year=year)
    if years.empty:
        _log.warning("No ring boundaries yet.")
    elif summary["complete_rings"] and pandas.isna(summary["last_year"]):
        _log.warning("The rings have no years, so they are in no series.")


def _differences(sample: Sample, summary: dict[str, Any]) -> list[str]:
    """Where the user has changed the section away from the sheet."""
    notes, year, size = [], summary["last_year"], summary["pixel_size_um"]
    if None not in (year, sample.last_year) and year != sample.last_year:
        notes.append(f"The last year is {year} by the section's dates, not {sample.last_year} as given.")
    if sample.pixel_size and not math.isclose(size, sample.pixel_size, rel_tol=1e-4):
        notes.append(f"The pixel size is {size:g} µm in the section, not {sample.pixel_size:g} as given.")
    return notes


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Collect the library's warnings instead of printing them without the sample's name."""
    notes: list[str] = []
    library, collector = logging.getLogger("xylem_core"), logging.Handler(logging.WARNING)
    collector.emit = lambda record: notes.append(record.getMessage())  # type: ignore[method-assign]
    before = library.handlers, library.propagate
    library.handlers, library.propagate = [collector], False
    try:
        yield notes
    finally:
        library.handlers, library.propagate = before
