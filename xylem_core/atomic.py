"""Files that appear whole or not at all, alone or in groups."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock

# The finished files of a group with their destinations, and the scratch folders that hold them.
_group: ContextVar[tuple[list[tuple[Path, Path]], ExitStack] | None] = ContextVar("group", default=None)
_PREFIX = ".xylem-scratch-"


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block ends without error."""
    path = Path(path).resolve()
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "A folder has this name; give a file name", str(path))
    with together() as (finished, folders):
        # One scratch folder serves all files of a folder, since each holds an open lock.
        earlier = next((made.parent for made, goal in finished if goal.parent == path.parent), None)
        temporary = (earlier or folders.enter_context(scratch_folder(path))) / path.name
        try:
            yield temporary
        except OSError as error:  # a full disk names no file
            raise (
                OSError(error.errno, error.strerror, error.filename or str(path)) if error.errno else error
            ) from None
        finished.append((temporary, path))


@contextmanager
def together() -> Iterator[tuple[list[tuple[Path, Path]], ExitStack]]:
    """Hold back the files of all `atomic_path`s until the block ends, so that old and new ones never mix."""
    if group := _group.get():
        yield group
        return
    finished: list[tuple[Path, Path]] = []
    with ExitStack() as folders:
        folders.callback(_group.reset, _group.set((finished, folders)))
        yield finished, folders
        publish(*finished)


def publish(*moves: tuple[Path, Path]) -> None:
    """Move finished files into place once they are safely on the disk. If one cannot be, none is."""
    for finished, _ in moves:
        with finished.open("r+b") as written:
            os.fsync(written.fileno())
    with ExitStack() as undo:
        for finished, path in moves:
            if len(moves) > 1 and path.exists():  # on Windows this fails for a table that Excel has open
                undo.callback(path.replace(finished.with_name(f"{finished.name}.old")).replace, path)
            finished.replace(path)
            undo.callback(path.unlink)
        undo.pop_all()


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as a file, removed afterwards with any side files in it.

    Its owner holds a lock in it, so a folder whose lock is free was left by a process that was killed.
    """
    beside.parent.mkdir(parents=True, exist_ok=True)
    for leftover in beside.parent.glob(f"{_PREFIX}*/.locked"):
        with suppress(OSError):  # Timeout is one
            FileLock(leftover.with_name(".lock"), blocking=False).acquire().lock.release()
            shutil.rmtree(leftover.parent, ignore_errors=True)
    try:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=beside.parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(beside)) from None
    try:
        with FileLock(folder / ".lock"):
            (folder / ".locked").touch()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
