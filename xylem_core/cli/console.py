"""What commands print on stderr: notes, errors and the progress bar."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from xylem_core.progress import Progress, silent

_log = logging.getLogger("xylem_core")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, since the progress bar redirects it to print above itself.
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


_NOTES = _Notes()


def show_notes(quiet: bool) -> None:
    """Print the library's log messages."""
    _log.addHandler(_NOTES)
    _log.setLevel(logging.WARNING if quiet else logging.INFO)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress bar on a terminal, and nothing in a pipe or log file."""
    if not (sys.stderr.isatty() and _log.isEnabledFor(logging.INFO)):
        yield silent
        return

    import rich.console
    import rich.progress

    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def report(stage: str, fraction: float) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage)
            bar.update(task, completed=fraction)

        yield report
