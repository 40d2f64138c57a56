"""The names and colours that the core shares with the QGIS plugin. They are JSON, which both can read."""

import json
from pathlib import Path
from typing import Any

_SHARED = json.loads(Path(__file__).with_suffix(".json").read_bytes())

FORMATS: dict[str, dict[str, Any]] = _SHARED["formats"]
COLOURS: dict[str, tuple[int, ...]] = {name: tuple(rgb) for name, rgb in _SHARED["colours"].items()}
DAMAGE: tuple[str, ...] = tuple(_SHARED["damage"])  # the kinds that the ring network tells apart
DRAWN: tuple[str, ...] = tuple(_SHARED["drawn_layers"])


GAP: str = _SHARED["gap"]  # the reason of an exclusion that comes off the ring's width


SUGGESTION: str = _SHARED["unseen"]  # the source of a feature that was accepted unseen
