"""When each flag is raised."""

import numpy as np
import shapely

from xylem_core.anatomy.polygons import merged_area, polygonal
from xylem_core.rings.canvas import STRAY
from xylem_core.rings.placement import Placement
from xylem_core.rings.polylines import TOUCH
from xylem_core.rings.positions import RingLocator
from xylem_core.rings.widths import Width
from xylem_core.rings.zones import Ring, RingBoundary, Zone
from xylem_core.schema.flags import NARROW_PX
from xylem_core.schema.provenance import sources_of
from xylem_core.schema.section import Section
from xylem_core.schema.vocabulary import SUGGESTION

Raised = dict[str, object]


def cell_flags(placement: Placement, members: np.ndarray, pixel_size: float) -> Raised:
    """The doubts about a set of cells. `pixel_size` is in µm."""
    columns = placement.columns
    counted, cut = members[~columns["excluded"][members]], columns["cut"]
    conductivity = np.nan_to_num(columns["weight"][members] * columns["kh"][members])
    whole = counted[~cut[counted]]
    return {
        "many_cut": cut[counted].sum() > len(counted) / 4,
        "mostly_cut": conductivity @ cut[members] > conductivity.sum() / 2,
        "few_pixels": (columns["minor_axis_um"][whole] < NARROW_PX * pixel_size).sum() > len(whole) / 4,
        "doubled": placement.doubled[counted].any(),
        "no_vessels": not len(counted),
    }


def shape_flags(ring: Ring, widths: list[Width], locator: RingLocator) -> Raised:
    """The doubts about a ring's boundaries. `widths` are those of its complete zones."""
    zones, area = [zone for zone in ring.zones if zone.complete], locator.layout.wood_area
    sides = [side for zone in ring.zones for side in (zone.inner, zone.outer) if side]
    return {
        "incomplete": not ring.complete,
        "wedging": any(width.least == 0 for width in widths),
        "partly_open": zones and sum(zone.enclosed.area for zone in zones) < 0.9 * ring.gross.area,
        "short_boundary": any(map(_has_short_boundary, zones, widths)),
        "oblique": any(not width.facing for width in widths),
        "carried_on": any(carried_length(side) > 0.1 * side.in_wood.length for side in sides),
        "traced_twice": any(stroke.retraced for side in sides for stroke in side.strokes),
        "very_narrow": any(width.greatest < 1.5 * STRAY * area.tolerance for width in widths),
        "gap": any(zone.gap or zone.span is not None for zone in ring.zones),
        "torn": any(map(_is_torn, zones, widths)),
        "pooled": sum(1 if zone.span is None else 0.5 for zone in ring.zones) > 1,
    }


def exclusion_flags(ring: Ring, excluded_mm2: float, locator: RingLocator) -> Raised:
    """The doubts that come from what is excluded of a ring."""
    halves, excluded = np.zeros(2), locator.layout.wood_area.excluded
    for zone in ring.zones if excluded_mm2 > 0.05 * ring.gross.area else ():
        if zone.complete:
            halves += locator.sector_areas(zone, polygonal((zone.enclosed & excluded) - zone.gap), 2)
    return {
        "much_excluded": excluded_mm2 > 0.25 * ring.gross.area,
        "early_excluded": halves[0] > 3 * halves[1],
        "late_excluded": halves[1] > 3 * halves[0],
    }


def carried_length(boundary: RingBoundary) -> float:
    """How many mm of a boundary in the wood nobody drew."""
    stretches = [stretch for stroke in boundary.strokes for stretch in stroke.carried]
    if not any(shapely.length(stretches) > 1000 * TOUCH):
        return 0
    return (boundary.in_wood & shapely.MultiLineString(stretches).buffer(10 * TOUCH, 1)).length


def _is_torn(zone: Zone, width: Width) -> bool:
    return not zone.gap and zone.span is None and zone.enclosed.area < 0.8 * width.facing


def _has_short_boundary(zone: Zone, width: Width) -> bool:
    lengths = [side.in_wood.length for side in (zone.inner, zone.outer) if side]
    return min(lengths) < 0.6 * max(lengths) and width.facing < 0.6 * zone.enclosed.area


class Unseen:
    """The suggestions of a section that were accepted without a look."""

    def __init__(self, section: Section) -> None:
        self._boundaries, exclusions, self._pith = (
            sources_of(layer, section.info.pixel_size) == SUGGESTION
            for layer in (section.boundaries, section.exclusions, section.pith)
        )
        self._excluded = merged_area(section.exclusions.geometry[exclusions])

    def __bool__(self) -> bool:
        return bool(self._boundaries.any() or self._excluded)

    def bears_on(self, ring: Ring) -> bool:
        """Whether one of them bounds the ring, is excluded from it, or gives its direction."""
        sides = [side for zone in ring.zones for side in (zone.inner, zone.outer) if side]
        bounded = any(self._boundaries[side.rows].any() for side in sides)
        return bool(bounded or self._pith.any() or self._excluded.intersects(ring.gross))
