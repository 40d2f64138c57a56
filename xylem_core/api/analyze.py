"""From an image to ring statistics and a report, in one go."""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from xylem_core.api.drawing import changed_layers, with_drawings
from xylem_core.api.measure import measure
from xylem_core.api.report import report as write_report
from xylem_core.api.segment import segment_to_file
from xylem_core.errors import RingError
from xylem_core.formats.outputs import check_output
from xylem_core.imaging.image import open_image, resolve_pixel_size
from xylem_core.imaging.raster import Picture
from xylem_core.progress import Progress
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import DrawingOptions, MeasureOptions, SegmentOptions
from xylem_core.schema.section import Section, SectionInfo
from xylem_core.section.reading import read_info, read_section
from xylem_core.section.store import is_taken, undisturbed
from xylem_core.section.writing import update_section

_log = logging.getLogger(__name__)


@takes(segmenting=SegmentOptions, drawing=DrawingOptions, measuring=MeasureOptions)
def analyze(
    image: Picture,
    pixel_size: float | None = None,
    output: str | Path | None = None,
    *,
    segmenting: SegmentOptions,
    drawing: DrawingOptions,
    measuring: MeasureOptions,
    accept_suggestions: bool = False,
    report: str | Path | bool = True,
    reference: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Measurement:
    """Segment an image, measure its rings and write a report.

    Parameters
    ----------
    image, pixel_size, overwrite, progress
        As for `segment`. The pixel size is in µm.
    output
        The section file to keep, if any.
    accept_suggestions
        Take the proposed boundaries, exclusions and pith unseen.
    report
        Where the HTML report goes: beside `output` if true, and nowhere if false.
    reference
        A .rwl file for the report to check the dating against.

    Returns
    -------
    Measurement
        As from `measure`.
    """
    existing = output and overwrite and is_taken(Path(output)) and read_info(output)
    with open_image(image) as opened:
        size = existing.pixel_size if existing else resolve_pixel_size(opened, pixel_size)
        info = SectionInfo(None, "", opened.width, opened.height, size)
    # A slip in these options should cost no segmenting. An existing section may have its own scale for files.
    with_drawings(Section(info), replace(drawing, boundaries=None, exclusions=None) if existing else drawing)
    if isinstance(report, str | Path):
        check_output(
            report, inputs=[image, segmenting.mask, reference, drawing.boundaries, drawing.exclusions]
        )
    with TemporaryDirectory() as folder:
        path = Path(output or Path(folder, "section.gpkg"))
        segment_to_file(image, path, pixel_size, segmenting, overwrite, progress)
        try:
            if accept_suggestions:
                _suggest(path, drawing, segmenting.device, progress)
            measurement = measure(
                path, drawing=drawing, options=measuring, save=bool(output), progress=progress
            )
        except RingError:
            if output:
                _log.warning("The vessels are saved in %s. Go on from there with `xylem measure`.", output)
            raise
    if page := (output and path.with_suffix(".html")) if report is True else report:
        write_report(measurement, page, reference=reference, progress=progress)
    return measurement


def _suggest(path: Path, drawing: DrawingOptions, device: str, progress: Progress | None) -> None:
    """What the user drew goes in first, since suggestions give way to it."""
    from xylem_core.api.suggest import suggest

    def add_drawings() -> None:
        before = read_section(path, vessels=False)
        after = with_drawings(before, drawing, path.parent)
        update_section(path, changed_layers(before, after), imported_at=after.info.settings.imported_at)

    undisturbed(path, add_drawings)
    suggest(path, accept=True, progress=progress, device=device)
