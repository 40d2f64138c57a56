"""The dock's long jobs, one at a time, in a process that Cancel can end."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from .process import Done, Engine, EngineError


class Jobs(QObject):
    changed = pyqtSignal()
    failed = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.engine = Engine(self)
        self.running = ""  # the title of the job

    def start(self, title: str, method: str, parameters: dict[str, Any], done: Done) -> None:
        if self.running:
            self.failed.emit(EngineError(f"Still busy: {self.running}. Wait, or cancel it."))
            return

        def ended(outcome: Any) -> None:
            self._set("")
            (self.failed.emit if isinstance(outcome, EngineError) else done)(outcome)

        self._set(title)
        self.engine.call(method, parameters, ended, ended)

    def shut_down(self) -> None:
        self.engine.shut_down()
        self._set("")

    def _set(self, title: str) -> None:
        self.running = title
        self.changed.emit()
