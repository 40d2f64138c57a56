"""From an image to ring statistics and a report, in one go."""

from __future__ import annotations

import logging
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xylem_core.errors import RingError
from xylem_core.imaging.image import open_image, resolve_pixel_size
from xylem_core.jobs import report as reporting
from xylem_core.jobs.measure import Measurement, MeasureOptions, changed_layers, measure, prepare
from xylem_core.jobs.segment import SegmentOptions, Source, segment_to_file
from xylem_core.progress import Progress
from xylem_core.section import Section, SectionInfo, read_section, update_section

__all__ = ["analyze"]

_log = logging.getLogger(__name__)


def analyze(
    image: Source,
    pixel_size: float | None = None,
    output: str | Path | None = None,
    *,
    accept_suggestions: bool = False,
    report: str | Path | bool = True,
    reference: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Measurement:
    """Segment and measure an image. `options` are those of `segment` and `measure`.

    With `output` the section file is kept, and the report goes beside it unless `report` is false or
    another path. `accept_suggestions` takes the proposed boundaries, exclusions and pith unchecked.
    """
    segmenting = SegmentOptions(
        **{f.name: options.pop(f.name) for f in fields(SegmentOptions) if f.name in options}
    )
    drawn = _checked(image, pixel_size, options)
    with TemporaryDirectory() as folder:
        path = Path(output or Path(folder, "section.gpkg"))
        segment_to_file(image, path, pixel_size, segmenting, overwrite, progress)
        try:
            if accept_suggestions:
                _suggest(path, drawn, segmenting.device, progress)
            measurement = measure(path, **options, save=output is not None, progress=progress)
        except RingError:
            if output:
                _log.warning("The vessels are saved in %s. Go on from there with `xylem measure`.", output)
            raise
    if page := (output and path.with_suffix(".html")) if report is True else report:
        reporting.report(measurement, page, reference=reference, progress=progress)
    return measurement


def _checked(image: Source, pixel_size: float | None, options: dict[str, Any]) -> dict[str, Any]:
    """Try the options on an empty section, so that a slip costs no segmenting. Gives what the user drew."""
    with open_image(image) as opened:
        info = SectionInfo(None, "", opened.width, opened.height, resolve_pixel_size(opened, pixel_size))
    drawn: dict[str, Any] = {name: options.get(name) for name in ("boundaries", "exclusions", "pith")}
    prepare(Section(info), **drawn)
    settings = {field.name for field in fields(MeasureOptions)}
    later = {"last_year", "redate", "cambium", "pith_edge", *drawn}
    MeasureOptions.of(
        {}, **{name: options[name] for name in options if name in settings or name not in later}
    )
    return drawn


def _suggest(path: Path, drawn: dict[str, Any], device: str, progress: Progress | None) -> None:
    """What the user drew goes in first, since suggestions give way to it."""
    from xylem_core.jobs.suggest import suggest

    before = read_section(path, vessels=False)
    after = prepare(before, **drawn)
    update_section(path, changed_layers(before, after), after.info.settings)
    suggest(path, accept=True, progress=progress, device=device)
