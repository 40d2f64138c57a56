"""What Xylem suggests for a section, given what the user has drawn already."""

import math
from dataclasses import dataclass
from typing import Any

import geopandas
import numpy as np
import shapely

from xylem_core.detection.boundaries.pith import locate_pith
from xylem_core.detection.boundaries.tracing import CLEARANCE, trace_boundaries
from xylem_core.detection.damage import outline_damage
from xylem_core.detection.evidence import Evidence
from xylem_core.detection.regions import regions
from xylem_core.inference.card import CONTEXT_STRIDE
from xylem_core.schema.coordinates import to_pixels
from xylem_core.schema.layers import layer_from_pixels
from xylem_core.schema.section import Section

OVERSHOOT = 3  # working pixels by which a line passes the wood's edge


@dataclass
class Suggestions:
    """In mm, each with a `confidence`. What the user has drawn already is left out."""

    boundaries: geopandas.GeoDataFrame
    exclusions: geopandas.GeoDataFrame
    pith: geopandas.GeoDataFrame


def suggestions_for(section: Section, evidence: Evidence) -> Suggestions:
    """Boundaries, damage and the pith from the evidence, less what the section has."""
    view, size = evidence.view, section.info.pixel_size
    step = float(view.step)

    def layer(geometries: list[shapely.Geometry], **fields: Any) -> geopandas.GeoDataFrame:
        simple = shapely.simplify(np.array(geometries, object), 0.3)
        return layer_from_pixels(shapely.transform(simple, view.to_image), size, **fields)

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
        found._replace(area=part)
        for found in outline_damage(evidence)
        for part in shapely.get_parts(found.area & frame)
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
