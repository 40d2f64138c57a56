"""Requests in, replies out, until the input ends."""

import _thread
import inspect
import json
import logging
import os
import signal
import threading
import time
import traceback
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, TextIO

from xylem_core import __version__
from xylem_core.errors import InputError, XylemError, one_line

PROGRESS_SECONDS = 0.1
# Each module is imported when one of its functions is first called.
_MODULES = {
    "server": ["hello"],
    "opening": ["open_file", "create", "recalibrate", "relink"],
    "vessels": ["preview", "stage_vessels", "store_vessels", "pick"],
    "live": ["refresh", "save", "last_year", "wood_edge"],
    "teaching": ["lesson"],
    "proposals": ["propose", "follow"],
    "files": ["segment", "measure", "analyze", "suggest", "export", "report", "teach", "fine_tune"],
}
METHODS = {method: f"xylem_core.engine.{module}" for module, names in _MODULES.items() for method in names}


def hello() -> str:
    """The engine's version."""
    return __version__


class _Replies(logging.Handler):
    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream
        self._stage, self._time = "", 0.0

    def send(self, **reply: Any) -> None:
        self._stream.write(json.dumps(reply, default=str, allow_nan=False) + "\n")
        self._stream.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send(note=record.getMessage(), warning=record.levelno >= logging.WARNING)

    def progress(self, stage: str, fraction: float) -> None:
        if stage != self._stage or time.monotonic() > self._time + PROGRESS_SECONDS:
            self._stage, self._time = stage, time.monotonic()
            self.send(progress=[stage, float(fraction)])


def serve() -> None:
    """Answer the requests on stdin until it ends."""
    # Private copies of the pipes: libraries print to stdout, and on Windows some hang while stdin is read.
    source = os.fdopen(os.dup(0), encoding="utf-8")
    replies = _Replies(os.fdopen(os.dup(1), "w", encoding="utf-8"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    log = logging.getLogger("xylem_core")
    log.addHandler(replies)
    log.setLevel(logging.INFO)

    # Cancelling needs this handler, which a QGIS started in the background does not pass on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    queue: SimpleQueue[str] = SimpleQueue()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=_listen, args=(source, queue), daemon=True).start()
        while line := queue.get():
            _answer(json.loads(line), replies)


def _listen(source: TextIO, queue: SimpleQueue[str]) -> None:
    """The input ends when the user cancels, and when QGIS ends, however it does."""
    for line in source:
        queue.put(line)
    _thread.interrupt_main()
    queue.put("")


def _consent(open_in_qgis: bool) -> AbstractContextManager[None]:
    """QGIS keeps its lock on a file after saving, so the plugin vouches that no edit is pending."""
    if not open_in_qgis:
        return nullcontext()
    from xylem_core.section.store import editor_consents

    return editor_consents()


def _answer(request: dict[str, Any], replies: _Replies) -> None:
    try:
        if request["version"] != __version__:
            raise InputError(
                f"The plugin is version {request['version']} but its engine is {__version__}. "
                "Press “Set-up…” in the Xylem panel to update the engine."
            )
        method = getattr(import_module(METHODS[request["method"]]), request["method"])
        reports = {"progress": replies.progress} if "progress" in inspect.signature(method).parameters else {}
        with _consent(request["parameters"].pop("open_in_qgis", False)):
            result = method(**request["parameters"], **reports)
        replies.send(result=result)
    except (XylemError, OSError) as error:
        replies.send(error=one_line(error), place=getattr(error, "place", None))
    except Exception as error:
        traceback.print_exc()
        replies.send(error=f"Xylem failed ({error!r}). Please report this, with QGIS's log.", place=None)
