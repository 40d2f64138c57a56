"""Reasons to look twice at a ring."""

from collections.abc import Mapping

from xylem_core.rings.ground import polygonal
from xylem_core.rings.positions import Locator
from xylem_core.rings.zones import Zone

__all__ = ["FLAGS", "ring_flags"]

FLAGS = {
    "incomplete": "A boundary is lacking on one side, so the ring has no width.",
    "missing": "Marked as absent from this section.",
    "wedging": "The ring wedges out; that stretch counts as zero width.",
    "partly_open": "Over 10% of its area lacks one of the two boundaries.",
    "oblique": "Its boundaries do not face each other, so the width assumes that they are parallel.",
    "much_excluded": "Over 25% of its area is excluded.",
    "early_excluded": "Over 5% is excluded, three quarters of it in the early half: sizes may be biased.",
    "late_excluded": "Over 5% is excluded, three quarters of it in the late half: sizes may be biased.",
    "many_cut": "Over 25% of its vessels are cut, so the correction for them is large.",
    "no_vessels": "No vessel is centred in it.",
}


def ring_flags(zone: Zone, row: Mapping[str, float], facing: bool, locator: Locator) -> str:
    gross, excluded, early = row["gross_area_mm2"], row["excluded_area_mm2"], 0.5
    if zone.inner and zone.outer and zone.complete and excluded > 0.05 * gross:
        hidden = polygonal(zone.enclosed & locator.layout.ground.excluded)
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
