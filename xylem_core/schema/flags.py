"""Reasons to look twice at a figure."""

from collections.abc import Mapping

FLAGS = {
    "incomplete": "A boundary is lacking on one side, so the ring has no width.",
    "missing": "Marked as absent from this section.",
    "wedging": "The ring wedges out; that stretch counts as zero width.",
    "partly_open": "Over 10% of its area lacks one of the two boundaries.",
    "short_boundary": "One boundary is much shorter than the other, and faces under 60% of the ring.",
    "oblique": "Its boundaries do not face each other, so the width assumes that they are parallel.",
    "carried_on": "Over 10% of a boundary was not drawn, but carried on or bridged by snapping.",
    "traced_twice": "A second line along one of its boundaries was taken for the same boundary.",
    "very_narrow": "Only a few cells wide: check that it is not one boundary traced twice.",
    "gap": "The wood is broken here. The gap was taken off the width, and rings may be lost in it.",
    "torn": "Over 20% of its width lies outside the wood. If it parted there, exclude that as a gap.",
    "pooled": "Pieces that you dated separately both show this year, and are measured together.",
    "unseen": "It rests on a suggestion that nobody has looked at.",
    "much_excluded": "Over 25% of its area is excluded.",
    "early_excluded": "Over 5% is excluded, three quarters of it in the early half: sizes may be biased.",
    "late_excluded": "Over 5% is excluded, three quarters of it in the late half: sizes may be biased.",
    "many_cut": "Over 25% of its vessels are cut.",
    "mostly_cut": "Over half of its conductivity comes from cut vessels, whose sizes are estimates.",
    "few_pixels": "Over 25% of its vessels are under 6 px wide. Photograph at a higher magnification.",
    "doubled": "Some vessels lie on each other, and count twice.",
    "no_vessels": "No vessel is centred in it.",
    "loose_wood": "In the summary: a piece that no boundary reaches is counted here, but in no ring.",
    "widths_differ": "In a study: another image of this core gives a width that differs by over 25%.",
    "sheet_differs": "In a study: the section's last year or pixel size is not the sample sheet's.",
}
NARROW_PX = 6  # a narrower vessel is not found and measured reliably


def flag_list(raised: Mapping[str, object]) -> str:
    """The names of the flags that are raised, separated by spaces."""
    return " ".join(flag for flag in FLAGS if raised.get(flag))
