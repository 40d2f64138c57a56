"""Run a command with conda-forge's QGIS, which is installed first where it is missing (3 GB).

    .venv/bin/python scripts/in_qgis.py python -m pytest tests/plugin
    .venv/bin/python scripts/in_qgis.py qgis

XYLEM_QGIS names the folder that it lives in.
"""

import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import rattler
from rattler.shell import ActivationVariables, Shell, activate

PREFIX = Path(os.environ.get("XYLEM_QGIS") or Path.home() / ".cache/xylem/qgis").resolve()
SITE_PACKAGES = "Lib/site-packages" if os.name == "nt" else "lib/python3.11/site-packages"
PACKAGES = ["qgis 3.44.*", "python 3.11.*", "pytest", "pip"]


async def install_qgis() -> None:
    packages = await rattler.solve(
        ["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, PREFIX, execute_link_scripts=True, show_progress=sys.stderr.isatty())


def run_activated(command: list[str]) -> int:
    shell, join = (Shell.cmd_exe, subprocess.list2cmdline) if os.name == "nt" else (Shell.bash, shlex.join)
    activation = activate(PREFIX, ActivationVariables(current_path=[]), shell).script
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "run.bat")
        script.write_text(f"{activation}\n{join(command)}\n", "utf-8")
        launch = ["cmd", "/q", "/c"] if os.name == "nt" else ["bash"]
        return subprocess.call([*launch, str(script)], env={"XYLEM_PYTHON": sys.executable, **os.environ})


def main() -> int:
    # pytest-qgis comes last, so an interrupted installation is taken up again.
    if not any((PREFIX / SITE_PACKAGES).glob("pytest_qgis*")):
        print(f"Installing QGIS into {PREFIX}. This takes a few minutes, once.", flush=True)
        asyncio.run(install_qgis())
        if status := run_activated(["python", "-m", "pip", "install", "-q", "pytest-qgis"]):
            return status
    return run_activated(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
