"""From a folder or a sample sheet to the sections and tables of a whole study."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from xylem_core.atomic import together
from xylem_core.errors import InputError
from xylem_core.inference.model import load_model
from xylem_core.inference.runtimes import choose_device
from xylem_core.progress import Progress, silent
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import (
    DetectOptions,
    MeasureOptions,
    SegmentOptions,
    StudyOptions,
    check_pixel_size,
)
from xylem_core.study.overview import write_overview
from xylem_core.study.pipeline import CACHE, Outcome, Plan
from xylem_core.study.samples import Sample, folder_samples, named
from xylem_core.study.sections import with_sections
from xylem_core.study.series import series_notes
from xylem_core.study.sheet import check_pith, read_sheet
from xylem_core.study.tables import Study, check_folder, write_tables
from xylem_core.study.workers import process_all

_log = logging.getLogger(__name__)


@takes(options=StudyOptions, segmenting=DetectOptions, measuring=MeasureOptions)
def batch(
    source: str | Path,
    output: str | Path,
    *,
    options: StudyOptions,
    segmenting: DetectOptions,
    measuring: MeasureOptions,
    pixel_size: float | None = None,
    progress: Progress | None = None,
) -> Study:
    """Segment and measure a whole study into one set of tables.

    Run again, it does only what is new or stale. `pixel_size`, `last_year` and `pith` serve where the sheet
    gives none, and `device` may list several, with commas.

    Parameters
    ----------
    source
        A folder of images, or a sample sheet as CSV or xlsx.
    output
        The study's folder.
    pixel_size
        µm per pixel.
    progress
        As for `segment`.

    Returns
    -------
    Study
        Its tables. A bad image stops nothing, so look at `failed`.
    """
    progress = progress or silent
    samples = _samples(Path(source), pixel_size, options.last_year, options.pith)
    devices, scheduler = [name.strip() for name in segmenting.device.split(",")], options.scheduler
    if scheduler and len(devices) > 1:
        raise InputError("Give one device with --scheduler. Each worker of a cluster chooses its own GPU.")
    for name in [] if scheduler else devices:
        choose_device(name)
    model = segmenting.model and Path(segmenting.model).resolve()
    plan = Plan(
        Path(output).resolve(),
        replace(SegmentOptions(**vars(segmenting)), model=model, device=devices[0]),
        "" if all(sample.mask for sample in samples) else load_model(model).identity,
        measuring,
        "accepted" if options.accept_suggestions else "proposed" if options.suggest else "",
    )
    check_folder(plan.folder, Path(source))

    with _alone_in(plan.folder):
        samples = with_sections(samples, plan.folder)
        outcomes = _run(samples, plan, devices, scheduler, progress)
        progress("Writing tables", 0)
        with together():
            study = write_tables(samples, outcomes, plan)
            write_overview(study, samples, outcomes, plan)

    for name, notes in series_notes(study.rings).items():
        for note in notes:
            _log.warning("Series %s: %s", name, note)
    if unused := sorted(set(plan.folder.glob("sections/*.gpkg")) - {sample.section for sample in samples}):
        _log.warning("Not in this study, so left out: %s.", ", ".join(path.name for path in unused))
    return study


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """A second batch in the same folder waits, and then finds the work done."""
    lock = FileLock(folder / CACHE / "lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        _log.info("Waiting for another batch in %s to finish.", folder)
        held = lock.acquire()
    with held:
        yield


def _samples(source: Path, pixel_size: float | None, last_year: int | None, pith: str | None) -> list[Sample]:
    pixel_size = None if pixel_size is None else check_pixel_size(pixel_size)
    return [
        replace(
            sample,
            pixel_size=sample.pixel_size or pixel_size,
            last_year=last_year if sample.last_year is None else sample.last_year,
            pith=sample.pith or check_pith(pith or ""),
        )
        for sample in named(folder_samples(source) if source.is_dir() else read_sheet(source))
    ]


def _run(
    samples: list[Sample], plan: Plan, devices: list[str], scheduler: str | None, progress: Progress
) -> list[Outcome]:
    outcomes = {}
    with closing(process_all(samples, plan, devices, scheduler, progress)) as finished:
        for place, outcome in finished:
            outcomes[place] = outcome
            name = f"[{len(outcomes)}/{len(samples)}] {samples[place].name}"
            if outcome.error:
                _log.warning("%s failed: %s", name, outcome.error)
            else:
                _log.info("%s: %s", name, " ".join([f"{outcome.status}.", *outcome.notes]))
            progress("Images", len(outcomes) / len(samples))
    return [outcomes[place] for place in range(len(samples))]
