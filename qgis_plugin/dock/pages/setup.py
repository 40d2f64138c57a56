"""Before the first use: build the engine's environment, or name an existing one."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QPlainTextEdit, QProgressBar

from ...engine.installer import Installer
from ...engine.interpreter import engine_python, remember_python
from ...engine.process import Engine
from ...errors import Refusal
from .. import dialogs
from ..page import Page
from ..workbench import Workbench


class SetupPage(Page):
    finished = pyqtSignal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.installer = Installer(self)
        self.heading("Set up Xylem")
        self.text(
            "Xylem keeps its libraries in a folder of their own. Fetching them needs the internet once,"
            " takes a few minutes and 1 GB of disk, and changes nothing in QGIS."
        )
        self.torch = QCheckBox("With GPU support and fine-tuning (several GB)")
        self.column.addWidget(self.torch)
        self._idle = [
            self.torch,
            self.row(self.button("Set up", self._install, icon="mActionStart")),
            self.row(
                self.button("Use an existing Python…", self._choose, "One that has xylem-core installed")
            ),
        ]
        self._back = self.row(self.button("Back to the steps", self.finished.emit))
        self._bar = QProgressBar(maximum=100)
        self._running = self.row(self._bar, self.button("Cancel set-up", self.installer.cancel))
        self.log = QPlainTextEdit(readOnly=True, visible=False)
        self.column.addWidget(self.log, 1)
        self.installer.progressed.connect(self._progressed)
        self.installer.logged.connect(self.log.appendPlainText)
        self.installer.finished.connect(self._installed)
        self._set_running(False)

    def shut_down(self) -> None:
        self.installer.cancel()
        for probe in self.findChildren(Engine):
            probe.shut_down()

    def _install(self) -> None:
        self._stop_engines()
        self.log.clear()
        self.log.show()
        self._set_running(True)
        self.installer.start(self.torch.isChecked())

    def _progressed(self, title: str, fraction: float) -> None:
        self._bar.setValue(round(100 * fraction))
        self.bench.say(f"{title}…", "hint")

    def _installed(self, problem: str) -> None:
        self._set_running(False)
        if problem:
            self.bench.say(problem, "problem")
        else:
            self.bench.say("Xylem is ready.")
            self.finished.emit()

    def _choose(self) -> None:
        if not (python := dialogs.python(self)):
            return
        probe = Engine(self, python)

        def answered(outcome: Any) -> None:
            probe.cancel()
            if not isinstance(outcome, Refusal):
                self._stop_engines()
                remember_python(python)
            self._installed(str(outcome) if isinstance(outcome, Refusal) else "")

        self.bench.say("Checking that Python…", "hint")
        probe.call("hello", {}, lambda outcome: self.bench.attempt(answered, outcome))

    def _stop_engines(self) -> None:
        self.bench.jobs.require_idle()
        self.bench.jobs.shut_down()
        self.bench.helper.cancel()

    def _set_running(self, running: bool) -> None:
        for widget in self._idle:
            widget.setEnabled(not running)
        self._running.setVisible(running)
        self._back.setVisible(not running and bool(engine_python()))
