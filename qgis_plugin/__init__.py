"""Xylem for QGIS. Imports only `qgis` and the standard library; the anatomy is in the engine."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin import XylemPlugin

    return XylemPlugin(iface)
