"""Vessels and growth rings in micrographs of wood.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Section": "section",
    "XylemError": "errors",
    "batch": "study.batch",
    "read_section": "section",
    "recalibrate": "section",
    "relink_image": "section",
    "update_section": "section",
    "write_overlay": "formats.overlay",
    "segment": "api.segment",
    "measure": "api.measure",
    "analyze": "api.analyze",
    "export": "api.export",
    "report": "api.report",
    "crossdate": "api.report",
    "import_roxas": "api.importing",
    "read_rwl": "formats.tucson",
    "Measurement": "rings.measurement",
    "simulate": "api.simulate",
    "suggest": "api.suggest",
    "teach": "api.teach",
    "train": "api.train",
    "fine_tune": "api.train",
    "evaluate": "api.evaluate",
    "evaluate_filaments": "api.evaluate",
    "overlap_table": "api.evaluate",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
