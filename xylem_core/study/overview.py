"""One page that shows which sections of a study need a look."""

import jinja2
import pandas

from xylem_core import __version__
from xylem_core.atomic import atomic_path
from xylem_core.schema.flags import FLAGS
from xylem_core.schema.names import relative_path
from xylem_core.study.pipeline import Outcome, Plan
from xylem_core.study.samples import Sample
from xylem_core.study.series import series_notes, unbroken_widths
from xylem_core.study.tables import Study


def write_overview(study: Study, samples: list[Sample], outcomes: list[Outcome], plan: Plan) -> None:
    """Write index.html into the study's folder."""
    flags = {name: _flagged(rings) for name, rings in study.rings.groupby("section")}
    cards = [
        {
            "sample": sample,
            "outcome": outcome,
            "flags": _of_section(outcome) | flags.get(sample.name, {}),
            "link": relative_path(sample.section, plan.folder),
        }
        for sample, outcome in sorted(zip(samples, outcomes, strict=True), key=lambda pair: not pair[1].error)
    ]
    notes = series_notes(study.rings)
    series = [
        {
            "name": name,
            "years": (own.year.min(), own.year.max()),
            "images": own.section.nunique(),
            "mean_width": own.width_um.mean(),
            "lines": _lines(own, study.series),
            "notes": notes[name],
        }
        for name, own in study.series.groupby("series")
    ]
    environment = jinja2.Environment(loader=jinja2.PackageLoader("xylem_core", ""), autoescape=True)
    page = environment.get_template("study/overview.html").render(
        study=study, cards=cards, series=series, plan=plan, meanings=FLAGS, version=__version__
    )
    with atomic_path(study.folder / "index.html") as temporary:
        temporary.write_text(page, "utf-8")


def _of_section(outcome: Outcome) -> dict[str, list[str]]:
    return {flag: ["all"] for flag in (outcome.summary.get("flags") or "").split()}


def _flagged(rings: pandas.DataFrame) -> dict[str, list[str]]:
    """The rings under each flag. Nearly every section begins and ends with an incomplete one."""
    flagged: dict[str, list[str]] = {}
    for ring in rings[rings.complete].itertuples():
        for flag in [] if pandas.isna(ring.flags) else ring.flags.split():
            flagged.setdefault(flag, []).append(
                f"ring {ring.ring}" if pandas.isna(ring.year) else str(ring.year)
            )
    return flagged


def _lines(own: pandas.DataFrame, everything: pandas.DataFrame) -> list[str]:
    """SVG points in a box of 100 × 10. All series share the years, so that matching peaks line up."""
    first, span = everything.year.min(), max(everything.year.max() - everything.year.min(), 1)
    widest = own.width_um.max() or 1
    lines = []
    for widths in unbroken_widths(own).values():
        points = [
            f"{100 * (year - first) / span:.2f},{10 - 10 * w / widest:.2f}" for year, w in widths.items()
        ]
        lines.append(" ".join([points[0], *points]))  # so that a single year shows as a dot
    return lines
