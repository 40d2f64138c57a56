"""The client of `xylem_core.engine`: JSON lines to and from a child process."""

from __future__ import annotations

import json
from collections import deque
from typing import Any, Callable, NamedTuple

from qgis.core import Qgis, QgsFeedback, QgsMessageLog
from qgis.PyQt.QtCore import QObject, QProcess, QTimer, pyqtSignal

from ..about import VERSION
from .interpreter import child_environment, engine_python

GRACE_MS = 3000  # for a stopped engine to remove its temporary files before it is killed
NOT_SET_UP = "Xylem is not set up yet. Open the Xylem panel and press “Set up”."


class EngineError(Exception):
    """A call that gave no result. `place` is where on the section the trouble lies, in mm."""

    def __init__(self, message: str, place: list[float] | None = None) -> None:
        super().__init__(message)
        self.place = place


class CancelledError(EngineError):
    pass


Done = Callable[[Any], None]
Failed = Callable[[EngineError], None]


class _Call(NamedTuple):
    done: Done
    failed: Failed


class Engine(QObject):
    """Starts the process on demand, again after it died, and answers calls in their order."""

    progressed = pyqtSignal(str, float)
    noted = pyqtSignal(str)

    def __init__(self, parent: QObject | None = None, python: str = "") -> None:
        super().__init__(parent)
        self._python = python
        self._calls: deque[_Call] = deque()
        self._cancelled = False
        self._errors = ""
        self.process = QProcess(self)
        self.process.readyReadStandardOutput.connect(self._read_replies)
        self.process.readyReadStandardError.connect(self._read_errors)
        self.process.finished.connect(self._ended)
        self._killer = QTimer(self, singleShot=True, interval=GRACE_MS)
        self._killer.timeout.connect(self.process.kill)

    def call(self, method: str, parameters: dict[str, Any], done: Done, failed: Failed) -> None:
        """Ask without waiting. Exactly one of `done` and `failed` is called."""
        try:
            self._start()
        except EngineError as error:
            failed(error)
            return
        self._calls.append(_Call(done, failed))
        request = {"version": VERSION, "method": method, "parameters": parameters}
        self.process.write(json.dumps(request).encode() + b"\n")

    def run(self, method: str, parameters: dict[str, Any], feedback: QgsFeedback) -> Any:
        """Ask and wait, for threads without an event loop."""
        outcome: list[Any] = []
        self.call(method, parameters, outcome.append, outcome.append)
        while not outcome:
            if feedback.isCanceled():
                self.shut_down()
                raise CancelledError("Cancelled.")
            self.process.waitForReadyRead(100)
        if isinstance(outcome[0], EngineError):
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
            raise EngineError(NOT_SET_UP)
        self._cancelled, self._errors = False, ""
        self.process.setProcessEnvironment(child_environment())
        self.process.start(python, ["-I", "-u", "-X", "utf8", "-m", "xylem_core.engine"])
        if not self.process.waitForStarted():
            raise EngineError(f"Cannot start {python}. Set Xylem up again in its panel.")

    def _read_replies(self) -> None:
        while self.process.canReadLine():
            line = bytes(self.process.readLine())
            if self._cancelled or not self._calls or not line.startswith(b"{"):
                continue  # a site's start-up script may print before the engine takes over
            reply = json.loads(line)
            if "progress" in reply:
                self.progressed.emit(*reply["progress"])
            elif "note" in reply:
                self.noted.emit(reply["note"])
            elif "error" in reply:
                self._calls.popleft().failed(EngineError(reply["error"], reply["place"]))
            else:
                self._calls.popleft().done(reply["result"])

    def _read_errors(self) -> None:
        self._errors = bytes(self.process.readAllStandardError()).decode(errors="replace").strip()
        QgsMessageLog.logMessage(self._errors, "Xylem", Qgis.MessageLevel.Info, False)

    def _ended(self) -> None:
        self._killer.stop()
        error: EngineError
        if self._cancelled:
            error = CancelledError("Cancelled. Nothing was lost.")
        elif "No module named" in self._errors:
            error = EngineError(
                f"{self.process.program()} lacks Xylem's engine ({self._errors.splitlines()[-1]})."
                " Set Xylem up again in its panel."
            )
        else:
            error = EngineError(
                "The engine stopped unexpectedly. Your work is unchanged, so try again;"
                " View > Panels > Log Messages has the details."
            )
        calls, self._calls = self._calls, deque()
        for call in calls:
            call.failed(error)
