"""Proposed boundaries, pith and exclusions. They count for nothing until they are accepted."""

from __future__ import annotations

from typing import Any, NamedTuple

from qgis.core import QgsFeature

from ..section.edits import Edits, from_hex, values_of

ACCEPTED_AS = {
    "suggested_boundaries": "boundaries",
    "suggested_pith": "pith",
    "suggested_exclusions": "exclusions",
}


class Suggestion(NamedTuple):
    layer: str
    feature: QgsFeature


def pending(edits: Edits) -> list[Suggestion]:
    """Boundaries first, and the surest first, in an order that saving does not change."""
    return [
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
    targets = [ACCEPTED_AS[name] for name in sources] if accept else []
    with edits.command("Accept suggestions" if accept else "Reject suggestions", *targets, *sources):
        for name, feature in suggestions:
            edits.layers[name].deleteFeature(feature.id())
            if accept and not (name == "suggested_pith" and edits.features("pith")):  # a drawn pith stays
                edits.add(ACCEPTED_AS[name], feature.geometry(), **values_of(feature))
