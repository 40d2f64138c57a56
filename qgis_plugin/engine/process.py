"""The client of `xylem_core.engine`: JSON lines to and from a child process."""

from __future__ import annotations

import json
from collections import deque
from typing import Any, Callable

from qgis.core import Qgis, QgsFeedback, QgsMessageLog
from qgis.PyQt.QtCore import QObject, QProcess, QTimer, pyqtSignal

from ..about import VERSION
from ..errors import Cancelled, Refusal
from .interpreter import child_environment, engine_python

GRACE_MS = 3000  # for a stopped engine to remove its temporary files before it is killed
NOT_SET_UP = "Xylem is not set up yet. Open the Xylem panel and press “Set up”."

Done = Callable[[Any], None]


class Engine(QObject):
    """Starts the process on demand, again after it died, and answers calls in their order."""

    progressed = pyqtSignal(str, float)
    noted = pyqtSignal(str)
    warned = pyqtSignal(str)

    def __init__(self, parent: QObject | None = None, python: str = "") -> None:
        super().__init__(parent)
        self._python = python
        self._calls: deque[Done] = deque()
        self._cancelled = False
        self._errors = ""
        self.process = QProcess(self)
        self.process.readyReadStandardOutput.connect(self._read_replies)
        self.process.readyReadStandardError.connect(self._read_errors)
        self.process.finished.connect(self._ended)
        self._killer = QTimer(self, singleShot=True, interval=GRACE_MS)
        self._killer.timeout.connect(self.process.kill)

    @property
    def busy(self) -> bool:
        return bool(self._calls)

    def call(self, method: str, parameters: dict[str, Any], done: Done) -> None:
        """Ask without waiting. `done` gets the result, or else a Refusal."""
        try:
            self._start()
        except Refusal as refusal:
            done(refusal)
            return
        self._calls.append(done)
        request = {"version": VERSION, "method": method, "parameters": parameters}
        self.process.write(json.dumps(request).encode() + b"\n")

    def run(self, method: str, parameters: dict[str, Any], feedback: QgsFeedback) -> Any:
        """Ask and wait, for threads without an event loop."""
        outcome: list[Any] = []
        self.call(method, parameters, outcome.append)
        while not outcome:
            if feedback.isCanceled():
                raise Cancelled
            self.process.waitForReadyRead(100)
        if isinstance(outcome[0], Refusal):
            raise outcome[0]
        return outcome[0]

    def cancel(self) -> None:
        """End the process without waiting; open calls fail once it is gone."""
        if self.process.state() != QProcess.ProcessState.NotRunning:
            self._cancelled = True
            self.process.closeWriteChannel()  # the engine stops when its input ends
            self._killer.start()

    def shut_down(self) -> None:
        """End the process now, and answer no open call."""
        self._calls.clear()
        self.cancel()
        if not self.process.waitForFinished(GRACE_MS):
            self.process.kill()
            self.process.waitForFinished(GRACE_MS)

    def _start(self) -> None:
        if self.process.state() != QProcess.ProcessState.NotRunning:
            return
        python = self._python or engine_python()
        if not python:
            raise Refusal(NOT_SET_UP)
        self._cancelled, self._errors = False, ""
        self.process.setProcessEnvironment(child_environment())
        self.process.start(python, ["-I", "-u", "-X", "utf8", "-m", "xylem_core.engine"])
        if not self.process.waitForStarted():
            raise Refusal(f"Cannot start {python}. Set Xylem up again in its panel.")

    def _read_replies(self) -> None:
        while self.process.canReadLine():
            line = bytes(self.process.readLine())
            if self._cancelled or not self._calls or not line.startswith(b"{"):
                continue  # a site's start-up script may print before the engine takes over
            reply = json.loads(line)
            if "progress" in reply:
                self.progressed.emit(*reply["progress"])
            elif "note" in reply:
                (self.warned if reply["warning"] else self.noted).emit(reply["note"])
            else:
                outcome = Refusal(reply["error"], reply["place"]) if "error" in reply else reply["result"]
                self._calls.popleft()(outcome)

    def _read_errors(self) -> None:
        text = bytes(self.process.readAllStandardError()).decode(errors="replace")
        self._errors = (self._errors + text)[-2000:]
        QgsMessageLog.logMessage(text.strip(), "Xylem", Qgis.MessageLevel.Info, False)

    def _ended(self) -> None:
        self._killer.stop()
        refusal = Refusal(
            "The engine stopped unexpectedly. Your work is unchanged, so try again;"
            " View > Panels > Log Messages has the details."
        )
        if self._cancelled:
            refusal = Cancelled()
        elif "No module named" in self._errors:
            refusal = Refusal(
                f"{self.process.program()} lacks Xylem's engine. Install xylem-core into it with pip,"
                " or press “Set up” in the Xylem panel."
            )
        calls, self._calls = self._calls, deque()
        for done in calls:
            done(refusal)
