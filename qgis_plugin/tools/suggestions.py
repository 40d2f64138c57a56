"""Proposed boundaries, pith and exclusions. They count for nothing until they are accepted."""

from __future__ import annotations

from typing import Any, NamedTuple

from qgis.core import QgsFeature

from ..section.edits import Edits, from_hex, values_of
from ..vocabulary import UNSEEN

ACCEPTED_AS = {
    "suggested_boundaries": "boundaries",
    "suggested_pith": "pith",
    "suggested_exclusions": "exclusions",
}


class Suggestion(NamedTuple):
    layer: str
    feature: QgsFeature


def pending(edits: Edits) -> list[Suggestion]:
    """Those accepted unseen come first. Then boundaries, the surest first, in an order that saving keeps."""
    unseen = [
        Suggestion(name, feature)
        for name in ACCEPTED_AS.values()
        for feature in edits.features(name)
        if values_of(feature).get("source") == UNSEEN
    ]
    return unseen + [
        Suggestion(name, feature)
        for name in ACCEPTED_AS
        for feature in sorted(edits.features(name), key=lambda f: -values_of(f).get("confidence", 0))
    ]


def replace(edits: Edits, proposed: dict[str, list[dict[str, Any]]]) -> None:
    with edits.command("Suggest", *ACCEPTED_AS):
        for name in ACCEPTED_AS:
            edits.clear(name)
            for record in proposed[name]:
                edits.add(name, from_hex(record.pop("geometry")), **record)


def decide(edits: Edits, suggestions: list[Suggestion], accept: bool) -> None:
    sources = list(dict.fromkeys(suggestion.layer for suggestion in suggestions))
    targets = [ACCEPTED_AS[name] for name in sources if accept and name in ACCEPTED_AS]
    names = dict.fromkeys([*targets, *sources])
    with edits.command("Accept suggestions" if accept else "Reject suggestions", *names):
        for name, feature in suggestions:
            if accept and name not in ACCEPTED_AS:  # it counts already, and has now been seen
                edits.set(name, feature.id(), source=None, fingerprint=None)
                continue
            edits.layers[name].deleteFeature(feature.id())
            if accept and not (name == "suggested_pith" and edits.features("pith")):  # a drawn pith stays
                edits.add(ACCEPTED_AS[name], feature.geometry(), **values_of(feature))
