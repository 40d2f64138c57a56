"""Reasons to look twice at a figure."""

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
