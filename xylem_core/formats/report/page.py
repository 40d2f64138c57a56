"""Filling the report's template."""

from base64 import b64encode
from typing import Any

import cv2
import jinja2
import numpy as np
import pandas as pd

from xylem_core import __version__
from xylem_core.formats.overlay import overlay
from xylem_core.formats.report import charts
from xylem_core.rings.crossdating import verdict
from xylem_core.rings.measurement import Measurement
from xylem_core.schema.columns import printed
from xylem_core.schema.flags import FLAGS
from xylem_core.schema.settings import Lesson
from xylem_core.schema.tables import RING_COLUMNS, SUMMARY_COLUMNS

_SHARED = ["area_mm2", "vessel_count", "density_mm2", "lumen_fraction", "mean_area_um2", "dh_um", "ks"]
_SEASONS = ["ew_vessel_count", "ew_mean_area_um2"]


def page(measurement: Measurement, name: str, comparison: pd.DataFrame | None) -> str:
    """HTML that needs no other file and runs no script."""
    rings, info, vessels = measurement.rings, measurement.drawn.info, measurement.vessel_table
    time = "year" if rings["year"].notna().any() else "ring"
    complete = rings[rings["complete"]]
    whole = vessels.loc[vessels["weight"] > 0, ["completed_area_um2", "kh", "weight", time]]
    whole = whole.assign(diameter_um=2 * np.sqrt(whole["completed_area_um2"] / np.pi))
    drawn = {
        "series": len(complete) and charts.series_chart(complete, time),
        "sizes": len(whole) and charts.size_chart(whole, time),
        "profiles": len(measurement.profiles) and charts.profile_chart(measurement.profiles, time),
        "lags": comparison is not None and charts.lag_chart(comparison),
    }
    picture = cv2.imencode(
        ".jpg",
        overlay(measurement.drawn, vessels=measurement.outlines())[..., ::-1],
        [cv2.IMWRITE_JPEG_QUALITY, 88],
    )[1]
    shown = [time, "width_um", *_SHARED, "grouping_index", *rings[_SEASONS].dropna(axis=1, how="all")]
    places = [*zip(rings[time], rings["flags"], strict=True), ("whole section", measurement.summary["flags"])]
    raised = {flag: [place for place, flags in places if flag in flags.split()] for flag in FLAGS}
    reasons = measurement.exclusions.reindex(columns=["reason"])["reason"].fillna("unspecified").to_numpy()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["printed"] = printed
    return templates.get_template("page.html").render(
        name=name,
        statement=measurement.statement,
        overlay=b64encode(picture.tobytes()).decode(),
        charts={key: b64encode(svg).decode() for key, svg in drawn.items() if svg},
        headline=[(SUMMARY_COLUMNS[key], measurement.summary[key]) for key in _SHARED],
        summary=[(SUMMARY_COLUMNS[key], value) for key, value in measurement.summary.dropna().items()],
        ring_columns=[RING_COLUMNS[key] for key in shown],
        rings=rings.drop(columns="geometry").to_dict("records"),
        flags=[(flag, FLAGS[flag], ", ".join(map(str, when))) for flag, when in raised.items() if when],
        exclusions=measurement.exclusions.area.groupby(reasons).agg(["size", "sum"]).itertuples(),
        verdict=comparison is not None and verdict(comparison),
        settings={
            "Image": f"{info.image.name if info.image else 'none'}, {info.width} × {info.height} px",
            "SHA-256": info.checksum,
            "Pixel size": f"{info.pixel_size:g} µm",
            "Model": info.model,
            "Vessels drawn or corrected": str(np.count_nonzero(vessels["origin"].fillna("") == "user")),
            **({"Taught on": str(info.settings.lesson)} if info.settings.lesson.examples else {}),
            **_flat(
                {"measure": vars(measurement.options)}
                | info.settings.changed(imported_at={}, lesson=Lesson()).as_json()
            ),
            "Xylem": __version__,
        },
    )


def _flat(settings: dict[str, Any]) -> dict[str, str]:
    flat = pd.json_normalize(settings, sep=": ").to_dict("records")
    return {
        key.replace("_", " "): str(value) for row in flat for key, value in row.items() if value is not None
    }
