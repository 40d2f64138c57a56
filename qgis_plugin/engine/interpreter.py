"""Which Python runs the engine, and the environment it gets."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QProcessEnvironment

from ..about import private_folder

SETTING = "xylem/python"
# QGIS exports these for its own libraries; they break the different copies in wheels.
_FOREIGN = ("PYTHON", "PROJ_", "GDAL_", "CPL_", "QT_", "QGIS_", "DYLD_", "LD_PRELOAD")
_FOREIGN_TO_INSTALLS = ("VIRTUAL_ENV", "CONDA_PREFIX", "PIP_USER", "PIP_TARGET", "PIP_PREFIX")
_MAY_POINT_INTO_QGIS = ("LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE")


def engine_python() -> str:
    """The engine's interpreter; empty until set-up has finished or the user has chosen one."""
    return os.environ.get("XYLEM_PYTHON") or QgsSettings().value(SETTING, "")


def remember_python(python: str) -> None:
    QgsSettings().setValue(SETTING, python)


def private_python(environment: str) -> Path:
    inside = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    return private_folder(environment) / inside


def base_pythons() -> list[str]:
    """Interpreters that may start the set-up, QGIS's own first. `sys.executable` is QGIS itself."""
    prefix, program = Path(sys.base_prefix), Path(sys.executable).parent
    bundled = [
        prefix / "python.exe",  # OSGeo4W and conda on Windows
        prefix / "bin" / "python3",  # Linux, conda
        program / "bin" / "python3",  # QGIS.app
        program / "python",  # newer QGIS.app
    ]
    on_path = [shutil.which(name) for name in ("python3", "python", "py")]
    found = [str(path) for path in bundled if path.is_file()] + [p for p in on_path if p]
    return list(dict.fromkeys(found))


def child_environment() -> QProcessEnvironment:
    """This process's environment without what belongs to QGIS."""
    environment = QProcessEnvironment()
    for name, value in os.environ.items():
        if name.startswith(_FOREIGN + _FOREIGN_TO_INSTALLS):
            continue
        if name in _MAY_POINT_INTO_QGIS:  # the rest may lead to CUDA or to a proxy's certificate
            value = os.pathsep.join(p for p in value.split(os.pathsep) if not _inside_qgis(p))
            if not value:
                continue
        environment.insert(name, value)
    return environment


def _inside_qgis(path: str) -> bool:
    shared_with_system = sys.base_prefix == "/usr"
    return "qgis" in path.lower() or (path.startswith(sys.base_prefix) and not shared_with_system)
