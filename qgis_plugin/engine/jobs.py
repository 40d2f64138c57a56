"""The dock's long jobs, one at a time, in a process that Cancel can end."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..errors import Refusal
from .process import Done, Engine


class Jobs(QObject):
    changed = pyqtSignal()
    failed = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.engine = Engine(self)
        self.running = ""  # the title of the job

    def require_idle(self) -> None:
        if self.running:
            raise Refusal(f"Xylem is still busy ({self.running.lower()}). Wait, or press Cancel.")

    def start(
        self,
        title: str,
        method: str,
        parameters: dict[str, Any],
        done: Done,
        tidy: Callable[[], None] | None = None,
    ) -> None:
        """`tidy` runs when the job is over, however it ended, and before `done`."""
        self.require_idle()

        def ended(outcome: Any) -> None:
            self._set("")
            try:
                if tidy:
                    tidy()
                (self.failed.emit if isinstance(outcome, Refusal) else done)(outcome)
            except Refusal as refusal:
                self.failed.emit(refusal)

        self._set(title)
        self.engine.call(method, parameters, ended)

    def shut_down(self) -> None:
        self.engine.shut_down()
        self._set("")

    def _set(self, title: str) -> None:
        self.running = title
        self.changed.emit()
