"""The project's own Python environment, in .venv. Run this file to make it for development."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EVERYTHING = ("torch", "cluster", "dev")


def run(*command: object) -> None:
    """Run a command in the repository's root, and stop if it fails."""
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)


def install(*extras: str) -> Path:
    """Install Xylem with these extras, unless that is done, and give the environment's interpreter."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Xylem needs Python 3.11 or newer. This is {sys.version.split()[0]}.")
    done, wanted = FOLDER / "-".join(["installed", *extras]), (ROOT / "pyproject.toml").read_bytes()
    if not (done.exists() and done.read_bytes() == wanted):
        print(f"Installing Xylem into {FOLDER}. The first time, this takes a few minutes.", flush=True)
        if not list(PYTHON.parent.glob("pip*")):
            venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
        target = f".[{','.join(extras)}]" if extras else "."
        run(PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", target)
        run(PYTHON, "-m", "compileall", "-q", "xylem_core")
        done.write_bytes(wanted)
    return PYTHON


if __name__ == "__main__":
    install(*EVERYTHING)
