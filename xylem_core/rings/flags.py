"""Reasons to look twice at a ring."""

from collections.abc import Mapping

from xylem_core.anatomy.polygons import polygonal
from xylem_core.rings.positions import RingLocator
from xylem_core.rings.zones import Zone
from xylem_core.schema.flags import FLAGS


def ring_flags(zone: Zone, row: Mapping[str, float], facing: bool, locator: RingLocator) -> str:
    """The names of a ring's flags, separated by spaces."""
    gross, excluded, early = row["gross_area_mm2"], row["excluded_area_mm2"], 0.5
    if zone.inner and zone.outer and zone.complete and excluded > 0.05 * gross:
        hidden = polygonal(zone.enclosed & locator.layout.wood_area.excluded)
        halves = locator.sector_areas(zone.inner, zone.outer, hidden, 2)
        early = halves[0] / halves.sum() if halves.any() else early
    raised = {
        "incomplete": not zone.complete,
        "missing": zone.missing,
        "wedging": not zone.missing and row.get("min_width_um") == 0,
        "partly_open": zone.complete and zone.enclosed.area < 0.9 * gross,
        "oblique": not facing,
        "much_excluded": excluded > 0.25 * gross,
        "early_excluded": early > 0.75,
        "late_excluded": early < 0.25,
        "many_cut": row["cut_count"] > 0.25 * row["vessel_count"],
        "no_vessels": not zone.missing and not row["vessel_count"],
    }
    return " ".join(flag for flag in FLAGS if raised[flag])
