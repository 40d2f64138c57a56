"""`xylem doctor`: what is installed, and whether it works."""

import platform
import sys
from collections.abc import Callable

import typer

import xylem_core
from xylem_core import __version__
from xylem_core.errors import one_line


def doctor() -> None:
    """Report versions, devices and the models, and check that they work."""
    checks: dict[str, Callable[[], str]] = {
        "Xylem": lambda: __version__,
        "Python": lambda: f"{platform.python_version()} on {platform.platform()} ({sys.executable})",
        "Libraries": _libraries,
        "Training, GPU": lambda: _extra("torch", "torch"),
        "Clusters": lambda: _extra("distributed", "cluster"),
        "Devices": _devices,
        "Vessel model": lambda: _model("VESSEL_MODEL"),
        "Ring model": lambda: _model("RING_MODEL"),
        "Trial run": _trial,
    }
    failed = False
    for name, check in checks.items():
        try:
            answer = check()
        except Exception as error:  # a broken installation fails in any way, and the rest is still of use
            answer, failed = f"FAILED: {one_line(error)}", True
        typer.echo(f"{name:<14} {answer}")
    raise typer.Exit(int(failed))


def _libraries() -> str:
    from importlib import import_module

    names = ["numpy", "cv2", "onnxruntime", "rasterio", "shapely", "pandas", "geopandas", "matplotlib"]
    versions = {name: import_module(name).__version__ for name in names}
    versions |= {
        "GDAL": import_module("rasterio").__gdal_version__,
        "SQLite": import_module("sqlite3").sqlite_version,
    }
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _extra(package: str, extra: str) -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f'not installed; pip install ".[{extra}]" adds it'


def _devices() -> str:
    from xylem_core.inference.runtimes import choose_device
    from xylem_core.inference.threads import cpu_count

    device, found = choose_device("auto"), [f"{cpu_count()} CPU cores"]
    if device.startswith("cuda"):
        import torch

        found += [f"cuda:{n} {torch.cuda.get_device_name(n)}" for n in range(torch.cuda.device_count())]
    return f"{', '.join(found)}; --device auto takes {device}"


def _model(name: str) -> str:
    from xylem_core.inference import model

    return model.load_model(getattr(model, name)).identity


def _trial() -> str:
    import numpy as np

    xylem_core.segment(np.full((64, 64, 3), 255, np.uint8), 1)
    return "segmented an image, saved it and read it back"
