"""Proposed ring boundaries, pith and exclusions for a section."""

import math
from dataclasses import dataclass
from pathlib import Path

import geopandas
import numpy as np
import pandas
import shapely

from xylem_core.imaging.coordinates import SLIDE_CRS, to_pixels, to_section
from xylem_core.progress import Progress, silent
from xylem_core.section import Section, check_writable, read_section, update_section
from xylem_core.section.layers import LAYERS
from xylem_core.segmentation.card import CONTEXT_STRIDE
from xylem_core.suggestions.boundaries import CLEARANCE, trace_boundaries
from xylem_core.suggestions.damage import outline_damage
from xylem_core.suggestions.evidence import Evidence, gather
from xylem_core.suggestions.pith import locate_pith
from xylem_core.vessels.regions import regions

OVERSHOOT = 3  # working pixels by which a line passes the wood's edge


@dataclass
class Suggestions:
    """In mm, each with a `confidence`. What the user has drawn already is left out."""

    boundaries: geopandas.GeoDataFrame
    exclusions: geopandas.GeoDataFrame
    pith: geopandas.GeoDataFrame


def suggest(
    section: Section | str | Path,
    accept: bool = False,
    progress: Progress | None = None,
    device: str = "auto",
) -> Suggestions:
    """Propose boundaries, damaged areas and the pith, in layers of their own that enter no statistic.

    `accept` adds them to the drawn layers instead, and records that. A file is updated; a `Section` in memory
    is changed only by `accept`.
    """
    path = None if isinstance(section, Section) else Path(section)
    if not isinstance(section, Section):
        check_writable(section, overwrite=True)
        section = read_section(section, vessels=False)
    found = _propose(section, gather(section.info, None, device, progress or silent))
    layers = {f"suggested_{name}": layer.iloc[:0] if accept else layer for name, layer in vars(found).items()}
    settings = {}
    if accept:
        layers |= {
            name: _joined(name, getattr(section, name), new) for name, new in vars(found).items() if len(new)
        }
        earlier = section.info.settings.get("accepted_unseen", {})
        settings["accepted_unseen"] = {
            name: len(new) + earlier.get(name, 0) for name, new in vars(found).items()
        }
        vars(section).update(layers)
        section.info.settings.update(settings)
    if path:
        update_section(path, layers, settings)
    return found


def _propose(section: Section, evidence: Evidence) -> Suggestions:
    view, size = evidence.view, section.info.pixel_size
    step = float(view.step)

    def layer(
        geometries: list[shapely.Geometry], **fields: list[float] | list[str]
    ) -> geopandas.GeoDataFrame:
        in_mm = to_section(
            shapely.transform(shapely.simplify(np.array(geometries, object), 0.3), view.to_image), size
        )
        return geopandas.GeoDataFrame(fields, geometry=in_mm, crs=SLIDE_CRS)

    def drawn(name: str) -> shapely.Geometry:
        return shapely.transform(
            to_pixels(getattr(section, name).union_all(), size), lambda points: points / step
        )

    frame = shapely.box(0, 0, section.info.width / step, section.info.height / step)
    seen = shapely.transform(regions(evidence.wood, 10, np.inf), lambda points: points * CONTEXT_STRIDE)
    wood = shapely.union_all([*seen, drawn("wood")]) & frame
    boundaries = trace_boundaries(evidence, wood.buffer(OVERSHOOT))
    pith = None if len(section.pith) else locate_pith(boundaries, math.hypot(view.width, view.height))
    near_drawn = drawn("boundaries").buffer(CLEARANCE)
    new = [
        b
        for b in boundaries
        if not b.line.intersects(drawn("boundaries")) and (b.line & near_drawn).length < b.line.length / 4
    ]
    damage = [
        harm._replace(area=part)
        for harm in outline_damage(evidence)
        for part in shapely.get_parts(harm.area & frame)
        if (part & wood).area > part.area / 4 and (part & drawn("exclusions")).area < part.area / 2
    ]
    return Suggestions(
        layer([b.line for b in new], confidence=[b.confidence for b in new]),
        layer(
            [d.area for d in damage],
            confidence=[d.confidence for d in damage],
            reason=[d.reason for d in damage],
        ),
        layer([pith[0]] if pith else [], confidence=[pith[1]] if pith else []),
    )


def _joined(name: str, drawn: geopandas.GeoDataFrame, new: geopandas.GeoDataFrame) -> geopandas.GeoDataFrame:
    first = max(drawn.index, default=0) + 1
    new = new.filter([*LAYERS[name].fields, "geometry"]).set_axis(pandas.RangeIndex(first, first + len(new)))
    return pandas.concat([drawn, new]).rename_axis("fid")
