"""Bringing one sample's section up to date, doing only what is stale.

The section file remembers what the batch last asked of it. A value from the sheet is applied when it
changes, so what the user has changed in the section since then stays.
"""

from __future__ import annotations

import base64
import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import pandas

import xylem_core
from xylem_core.errors import ImageError, XylemError, one_line
from xylem_core.formats.atomic import atomic_path
from xylem_core.formats.overlay import overlay
from xylem_core.imaging.checksum import checksum
from xylem_core.jobs.measure import MeasureOptions, measure
from xylem_core.jobs.segment import SegmentOptions, segment_to_file
from xylem_core.progress import Progress, silent
from xylem_core.rings.direction import pith_layer
from xylem_core.section import read_info, read_table, relink_image, update_section
from xylem_core.study.samples import Sample

_log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()  # an image takes all cores, or a whole GPU
CACHE = ".xylem"  # the folder of outcomes, by which a finished image is recognised
THUMBNAIL_PX = 480


@dataclass(frozen=True)
class Plan:
    """What is the same for every sample."""

    folder: Path
    segmenting: SegmentOptions
    model: str  # its identity
    measuring: MeasureOptions
    suggestions: str  # "", "proposed" or "accepted"

    def section(self, sample: Sample) -> Path:
        return self.folder / "sections" / f"{sample.name}.gpkg"


@dataclass
class Outcome:
    status: str  # "segmented", "measured", "up to date" or "failed"
    error: str = ""
    notes: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    thumbnail: str = ""  # a JPEG in base 64


def process(sample: Sample, plan: Plan, progress: Progress = silent) -> Outcome:
    """Whatever is wrong with the sample is told in the outcome."""
    path, cache = plan.section(sample), plan.folder / CACHE / f"{sample.name}.json"
    with _one_at_a_time:
        with suppress(OSError, ValueError, KeyError, TypeError):
            saved = json.loads(cache.read_bytes())
            if saved["state"] == _state(sample, plan):
                return Outcome(**saved["outcome"] | {"status": "up to date"})
        outcome = Outcome("measured")
        try:
            if _segment(sample, plan, progress):
                outcome.status = "segmented"
            with _warnings(outcome.notes):
                outcome.summary = _measure(sample, plan, progress)
                state = _state(sample, plan)
                outcome.thumbnail = _thumbnail(path)
            outcome.notes = list(dict.fromkeys(_asked(path).get("notes", []) + outcome.notes))
            with atomic_path(cache) as temporary:
                temporary.write_text(json.dumps({"state": state, "outcome": asdict(outcome)}), "utf-8")
        except Exception as error:  # even a fault of ours on one image must not cost the others
            expected = isinstance(error, XylemError | OSError)
            outcome = Outcome("failed", one_line(error) if expected else f"Unexpected {error!r}")
            with suppress(Exception), _warnings([]):
                outcome.thumbnail = _thumbnail(path)
        return outcome


def _state(sample: Sample, plan: Plan) -> str:
    """All that an outcome depends on."""
    path = plan.section(sample)
    files = [_stamp(file) for file in (sample.image, sample.mask, path, Path(f"{path}-wal"))]
    settings = [_network(sample, plan), plan.measuring, plan.suggestions]
    return repr([xylem_core.__version__, replace(sample, labels={}), *settings, *files])


def _stamp(path: Path | None) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns] if path and path.is_file() else []


def _network(sample: Sample, plan: Plan) -> dict[str, Any]:
    """The settings that decide the vessels. The device does not."""
    options = asdict(plan.segmenting) | {"model": plan.model}
    del options["device"]
    return {key: value for key, value in options.items() if not sample.mask or key.endswith("_area")}


def _asked(path: Path) -> dict[str, Any]:
    return dict(read_info(path).settings.get("batch", {}))


def _remember(path: Path, layers: dict[str, Any] | None = None, **asked: Any) -> None:
    update_section(path, layers, {"batch": _asked(path) | asked})


def _segment(sample: Sample, plan: Plan, progress: Progress) -> bool:
    """Whether it was needed."""
    path = plan.section(sample)
    if not sample.image.is_file():
        raise ImageError(f"{sample.image} does not exist. Correct its name in the sample sheet.")
    info = read_info(path) if path.exists() else None
    asked = info.settings.get("batch", {}) if info else {}
    wanted = _network(sample, plan) | {"mask": sample.mask and checksum(sample.mask)}
    same_size = "pixel_size" in asked and asked["pixel_size"] == sample.pixel_size
    stamp = _stamp(sample.image)
    if info and same_size and asked.get("vessels") == wanted:
        if asked["stamp"] == stamp and info.image == sample.image:
            return False
        if info.checksum == checksum(sample.image):
            relink_image(path, sample.image)
            _remember(path, stamp=stamp)
            return False
    recalibrated = info and same_size and info.pixel_size != asked["size_used"]
    pixel_size = info.pixel_size if info and recalibrated else sample.pixel_size
    if info:
        _remember(path, vessels=None)  # so that after a kill no settings pass for current
    with _warnings([]) as notes:
        options = replace(plan.segmenting, mask=sample.mask)
        segment_to_file(sample.image, path, pixel_size, options, True, progress)
    used = asked["size_used"] if recalibrated else read_info(path).pixel_size
    _remember(path, vessels=wanted, stamp=stamp, notes=notes, pixel_size=sample.pixel_size, size_used=used)
    return True


def _measure(sample: Sample, plan: Plan, progress: Progress) -> dict[str, Any]:
    path = plan.section(sample)
    info, asked = read_info(path), _asked(path)
    if sample.pith and (read_table(path, "pith").empty or sample.pith != asked.get("pith")):
        _remember(path, {"pith": pith_layer(sample.pith, info)}, pith=sample.pith)
    if plan.suggestions and asked.get("suggestions") not in ("accepted", plan.suggestions):
        accept = plan.suggestions == "accepted" and read_table(path, "boundaries").empty
        xylem_core.suggest(path, accept, progress, plan.segmenting.device)
        _remember(path, suggestions=plan.suggestions)

    years, year = read_table(path, "boundaries")[["year"]], sample.last_year
    if year is not None and asked.get("last_year") not in (None, year):
        ours = years.year.eq(asked["last_year"]).fillna(False)
        _remember(path, {"boundaries": pandas.DataFrame({"year": None}, years.index[ours])}, last_year=None)
    applies = len(years) and (year != asked.get("last_year") or years.year.isna().all())
    update_section(path, settings={"measure": asdict(plan.measuring)})  # the same for the whole study
    result = measure(path, last_year=year if applies else None, progress=progress)
    if applies and year is not None:
        _remember(path, last_year=year)

    summary = {name: None if pandas.isna(v) else float(v) for name, v in result.summary.items()}
    if years.empty:
        _log.warning("No ring boundaries yet.")
    elif summary["complete_rings"] and summary["last_year"] is None:
        _log.warning("The rings have no years, so they are in no series.")
    elif year is not None and summary["last_year"] not in (None, year):
        _log.warning(
            "The last year is %d by the section's dates, not %d as given.", summary["last_year"], year
        )
    if info.pixel_size != asked["size_used"]:
        _log.warning("The pixel size was changed in the section, to %g µm.", info.pixel_size)
    if result.drawn.info.settings.get("accepted_unseen", {}).get("boundaries"):
        _log.warning("Suggested boundaries were accepted unseen.")
    return {"pixel_size_um": info.pixel_size, **summary}


def _thumbnail(path: Path) -> str:
    _, data = cv2.imencode(".jpg", overlay(path, THUMBNAIL_PX)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
    return base64.b64encode(data.tobytes()).decode()


@contextmanager
def _warnings(notes: list[str]) -> Iterator[list[str]]:
    """Collect the library's warnings instead of printing them without the sample's name."""
    library, collector = logging.getLogger("xylem_core"), logging.Handler(logging.WARNING)
    collector.emit = lambda record: notes.append(record.getMessage())  # type: ignore[method-assign]
    before = library.handlers, library.propagate
    library.handlers, library.propagate = [collector], False
    try:
        yield notes
    finally:
        library.handlers, library.propagate = before
