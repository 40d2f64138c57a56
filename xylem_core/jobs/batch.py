"""From a folder or a sample sheet to the sections and tables of a whole study."""

import logging
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from xylem_core.errors import InputError
from xylem_core.imaging.calibration import check_pixel_size
from xylem_core.jobs.measure import MeasureOptions
from xylem_core.jobs.segment import SegmentOptions
from xylem_core.progress import Progress, silent
from xylem_core.segmentation.model import load_model
from xylem_core.segmentation.runtimes import choose_device
from xylem_core.study import workers
from xylem_core.study.overview import write_overview
from xylem_core.study.pipeline import Outcome, Plan
from xylem_core.study.samples import Sample, folder_samples, named
from xylem_core.study.series import series_notes
from xylem_core.study.sheet import check_pith, read_sheet
from xylem_core.study.tables import Study, check_folder, write_tables

_log = logging.getLogger(__name__)


def batch(
    source: str | Path,
    output: str | Path,
    *,
    pixel_size: float | None = None,
    last_year: int | None = None,
    pith: str | None = None,
    suggest: bool = False,
    accept_suggestions: bool = False,
    model: str | Path | None = None,
    device: str = "auto",
    tta: bool = True,
    scale: float | None = None,
    tile_size: int | None = None,
    overlap: float | None = None,
    min_area: float | None = None,
    max_area: float | None = None,
    group_distance: float | None = None,
    sectors: int | None = None,
    earlywood_area: float | None = None,
    earlywood_position: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Segment and measure a folder of images or a sample sheet into the folder `output`.

    Run again, it does only what is new or stale. A bad image stops nothing: look at the result's `failed`.
    `pixel_size`, `last_year` and `pith` serve where the sheet gives none.
    The options are those of `xylem batch`.
    """
    progress = progress or silent
    samples = _samples(Path(source), pixel_size, last_year, pith)
    devices = [name.strip() for name in device.split(",")]
    if scheduler and len(devices) > 1:
        raise InputError("Give one device with --scheduler. Each worker of a cluster chooses its own GPU.")
    for name in [] if scheduler else devices:
        choose_device(name)
    model = model and Path(model).resolve()
    plan = Plan(
        Path(output).resolve(),
        SegmentOptions(None, model, devices[0], tta, scale, tile_size, overlap, min_area, max_area),
        "" if all(sample.mask for sample in samples) else load_model(model).identity,
        MeasureOptions.of(
            {},
            group_distance=group_distance,
            sectors=sectors,
            earlywood_area=earlywood_area,
            earlywood_position=earlywood_position,
        ),
        "accepted" if accept_suggestions else "proposed" if suggest else "",
    )
    check_folder(plan.folder, Path(source))

    outcomes = _run(samples, plan, devices, scheduler, progress)
    progress("Writing tables", 0)
    study = write_tables(samples, outcomes, plan)
    write_overview(study, samples, outcomes, plan)
    for name, notes in series_notes(study.rings).items():
        for note in notes:
            _log.warning("Series %s: %s", name, note)
    if unused := sorted(set(plan.folder.glob("sections/*.gpkg")) - set(map(plan.section, samples))):
        _log.warning("Not in this study, so left out: %s.", ", ".join(path.name for path in unused))
    return study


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
    def progress_of(place: int) -> Progress:
        return lambda stage, done: progress(f"{samples[place].name}: {stage}", done)

    if scheduler:
        finished = workers.on_cluster(samples, plan, scheduler)
    elif len(devices) > 1:
        finished = workers.on_devices(samples, plan, devices)
    else:
        finished = workers.in_turn(samples, plan, progress_of)
    outcomes = {}
    with closing(finished):
        for place, outcome in finished:
            outcomes[place] = outcome
            name = f"[{len(outcomes)}/{len(samples)}] {samples[place].name}"
            if outcome.error:
                _log.warning("%s failed: %s", name, outcome.error)
            else:
                _log.info("%s: %s", name, " ".join([f"{outcome.status}.", *outcome.notes]))
            progress("Images", len(outcomes) / len(samples))
    return [outcomes[place] for place in range(len(samples))]
