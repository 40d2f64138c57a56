"""Boundaries and damaged areas that Xylem proposes for the section on screen."""

from typing import Any

import shapely

from xylem_core.api.suggest import suggest
from xylem_core.detection.boundaries.follow import follow_boundary
from xylem_core.engine.state import drawn_section
from xylem_core.progress import Progress
from xylem_core.section import read_info


def propose(state: dict[str, Any], progress: Progress) -> dict[str, list[dict[str, Any]]]:
    """The features of each layer of suggestions."""
    found = suggest(drawn_section(state), progress=progress)
    layers = {name: getattr(found, name) for name in ("boundaries", "exclusions", "pith")}
    return {f"suggested_{name}": layer.to_wkb(hex=True).to_dict("records") for name, layer in layers.items()}


def follow(state: dict[str, Any], line: str) -> str:
    """The boundary that runs through the line's vertices."""
    return follow_boundary(read_info(state["path"]), shapely.get_coordinates(shapely.from_wkb(line))).wkb_hex
