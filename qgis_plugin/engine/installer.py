"""Builds the engine's private environment.

Any Python can fetch uv, and uv finds or downloads the newer Python that the core needs.
"""

from __future__ import annotations

import os
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QObject, QProcess, pyqtSignal
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..about import ROOT, private_folder
from .interpreter import (
    base_pythons,
    child_environment,
    engine_python,
    private_python,
    remember_python,
)

Step = tuple[str, list[list[str]]]  # a title, and commands to try until one succeeds


def steps(torch: bool) -> list[Step]:
    tools, python = str(private_python("installer")), str(private_python("engine"))
    venv = ["-I", "-m", "venv", "--clear", str(private_folder("installer"))]
    uv = [tools, "-I", "-m", "uv"]
    create = [*uv, "venv", "--clear", "--no-project", "--python", ">=3.11,<3.14"]
    package = f"xylem-core{'[torch]' if torch else ''} @ {ROOT.as_uri()}"
    install = [*uv, "pip", "install", "--no-cache", "--compile-bytecode", "--python", python]
    if torch and os.name == "nt":  # there, PyPI's PyTorch has no GPU support
        install += ["--torch-backend", "auto"]
    return [
        ("Finding Python", [[base, *venv] for base in base_pythons()]),
        ("Fetching the installer", [[tools, "-I", "-m", "pip", "install", "uv>=0.8"]]),
        ("Creating the environment", [[*create, str(private_folder("engine"))]]),
        ("Downloading the libraries", [[*install, package]]),
        ("Checking the engine", [[python, "-I", "-m", "xylem_core", "doctor"]]),
    ]


class Installer(QObject):
    progressed = pyqtSignal(str, float)
    logged = pyqtSignal(str)
    finished = pyqtSignal(str)  # what went wrong; empty on success

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: list[Step] = []
        self._step = 0
        self._cancelled = False
        self.process = QProcess(self)
        self.process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self.process.readyRead.connect(self._read)
        self.process.finished.connect(self._command_ended)

    def start(self, torch: bool) -> None:
        environment = child_environment()
        environment.insert("UV_NATIVE_TLS", "1")  # trust what the institution's computers trust
        environment.insert("UV_PYTHON_INSTALL_DIR", str(private_folder("python")))
        if proxy := _qgis_proxy():
            environment.insert("HTTPS_PROXY", proxy)
        self.process.setProcessEnvironment(environment)
        self._steps, self._step, self._cancelled = steps(torch), 0, False
        self._run()

    def cancel(self) -> None:
        self._cancelled = True
        self.process.kill()
        self.process.waitForFinished()

    def _run(self) -> None:
        title, commands = self._steps[self._step]
        self.progressed.emit(title, self._step / len(self._steps))
        while commands:
            command = commands.pop(0)
            if str(private_folder("engine")) in command:
                self._forget_private_engine()
            self.logged.emit(f"> {' '.join(command)}")
            self.process.start(command[0], command[1:])
            if self.process.waitForStarted():
                return
            self.logged.emit(self.process.errorString())
        remedy = (
            "Install Python 3 (on Debian: python3-venv)"
            if self._step == 0
            else "Check the internet connection"
        )
        self.finished.emit(f"{title} failed; the log says why. {remedy} and try again.")

    def _command_ended(self, code: int, status: QProcess.ExitStatus) -> None:
        if self._cancelled:
            self.finished.emit("Set-up was cancelled.")
            return
        if code == 0 and status == QProcess.ExitStatus.NormalExit:
            self._step += 1
        if self._step < len(self._steps):
            self._run()
        else:
            remember_python(str(private_python("engine")))
            self.finished.emit("")

    def _forget_private_engine(self) -> None:
        """A half-built environment must not count as set up."""
        if engine_python() == str(private_python("engine")):
            remember_python("")

    def _read(self) -> None:
        self.logged.emit(bytes(self.process.readAll()).decode(errors="replace").rstrip())


def _qgis_proxy() -> str:
    """The HTTP proxy of Settings > Options > Network, as a URL."""
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    if proxy.type() != QNetworkProxy.ProxyType.HttpProxy:
        return ""
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    return f"http://{login}{proxy.hostName()}:{proxy.port()}"
