"""The core's formats, colours, kinds of damage and drawn layers, read from the file that it keeps them in."""

import json

from .about import ROOT

_SHARED = json.loads((ROOT / "xylem_core" / "schema" / "vocabulary.json").read_bytes())

FORMATS = _SHARED["formats"]
COLOURS = {name: "#" + bytes(rgb).hex() for name, rgb in _SHARED["colours"].items()}
DAMAGE = _SHARED["damage"]
DRAWN = _SHARED["drawn_layers"]


GAP = _SHARED["gap"]
UNSEEN = _SHARED["unseen"]
