"""Vessels and growth rings in micrographs of wood.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Section": "section",
    "XylemError": "errors",
    "batch": "jobs.batch",
    "read_section": "section",
    "recalibrate": "section",
    "relink_image": "section",
    "update_section": "section",
    "write_overlay": "formats.overlay",
    "segment": "jobs.segment",
    "measure": "jobs.measure",
    "analyze": "jobs.analyze",
    "export": "jobs.export",
    "report": "jobs.report",
    "crossdate": "jobs.report",
    "import_roxas": "jobs.importing",
    "read_rwl": "formats.tucson",
    "Measurement": "jobs.measure",
    "simulate": "jobs.simulate",
    "suggest": "jobs.suggest",
    "train": "jobs.train",
    "fine_tune": "jobs.train",
    "evaluate": "jobs.evaluate",
    "evaluate_filaments": "jobs.evaluate",
    "overlap_table": "jobs.evaluate",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
