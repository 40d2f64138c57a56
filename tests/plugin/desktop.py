"""Runs a scenario in the real QGIS desktop, in a clean profile, with the plugin installed from its zip."""

import os
import runpy
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# No news, fonts or updates, so that QGIS stays off the network.
SETTINGS = r"""
[core]
NewsFeed\httpsfeedqgisorg\disabled=true
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
plugin_installer\checkOnStart=false
[fonts]
downloadMissingFonts=false
[plugins]
automatically-check-for-updates=false
"""


def launch(scenario, *arguments, set_up=False):
    """Call `play(iface, user, folder, *arguments)` of the scenario's file there. Gives the exit status."""
    # Not in the temporary folder, whose layers QGIS marks with a badge.
    with tempfile.TemporaryDirectory(prefix="xylem-", dir=Path.home()) as name:
        folder = Path(name)
        settings = folder / "profiles/default/QGIS/QGIS3.ini"
        settings.parent.mkdir(parents=True)
        settings.write_text(SETTINGS)
        subprocess.run(
            [sys.executable, ROOT / "scripts/package_plugin.py", "-o", folder / "xylem_qgis.zip"], check=True
        )
        call = f"desktop.start({str(Path(scenario).resolve())!r}, {name!r}, {[str(a) for a in arguments]!r})"
        (folder / "start.py").write_text(
            f"import sys; sys.path.append({str(HERE)!r}); import desktop; {call}"
        )
        environment = {k: v for k, v in os.environ.items() if not (set_up and k == "XYLEM_PYTHON")}
        environment.pop("QGIS_CUSTOM_CONFIG_PATH", None)
        environment.setdefault("DISPLAY", "")  # QGIS insists on the variable even when it draws off screen
        command = [
            "qgis",
            "--nologo",
            "--noversioncheck",
            "--profiles-path",
            folder,
            "--code",
            folder / "start.py",
        ]
        return subprocess.run(command, env=environment, check=False).returncode


def start(scenario, folder, arguments):
    from qgis.PyQt.QtCore import QTimer

    def fail(*error):
        traceback.print_exception(*error, file=sys.__stderr__)
        os._exit(1)

    def run():
        sys.excepthook, sys.stdout = fail, sys.__stdout__
        import pyplugin_installer
        from qgis.utils import iface, plugins, unloadPlugin
        from user import User, wait_until

        pyplugin_installer.instance().installFromZipFile(f"{folder}/xylem_qgis.zip")
        iface.messageBar().clearWidgets()
        user = User(plugins["xylem_qgis"].dock)
        if "XYLEM_PYTHON" not in os.environ:
            user.press("Set up")
            wait_until(lambda: user.dock.footer.tone != "hint", 1800)
            assert user.dock.footer.tone == "done", user.dock.setup.log.toPlainText()
        runpy.run_path(scenario)["play"](iface, user, Path(folder), *arguments)
        assert unloadPlugin("xylem_qgis")
        sys.stdout.flush()
        os._exit(0)

    QTimer.singleShot(0, run)
