"""Install what the tests need, and run them all: the core's in .venv, the plugin's in real QGIS."""

import subprocess
import sys
import tempfile

from environment import EVERYTHING, ROOT, install


def main() -> int:
    python = install(*EVERYTHING)
    # The two suites run side by side. The plugin's output is shown afterwards.
    with tempfile.TemporaryFile() as log:
        in_qgis = [str(python), "scripts/in_qgis.py", "python", "-m", "pytest", "-q", "tests/plugin"]
        with subprocess.Popen(in_qgis, cwd=ROOT, stdout=log, stderr=log) as plugin:
            core = subprocess.call([python, "-m", "pytest", "-q", "--ignore", "tests/plugin"], cwd=ROOT)
            print("\nThe plugin's tests in QGIS, which is installed first where it is missing:", flush=True)
        log.seek(0)
        sys.stdout.buffer.write(log.read())
    return core or plugin.returncode


if __name__ == "__main__":
    sys.exit(main())
