"""Files that appear whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block ends without error."""
    path = Path(path).resolve()
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "A folder has this name; give a file name", str(path))
    with scratch_folder(path) as folder:
        yield folder / path.name
        publish(folder / path.name, path)


def publish(finished: Path, path: Path) -> None:
    """Move a file into place once it is safely on the disk."""
    with finished.open("r+b") as written:
        os.fsync(written.fileno())
    finished.replace(path)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as a file, removed afterwards with any side files in it."""
    beside.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".xylem-{sha256(os.fsencode(beside.name)).hexdigest()[:12]}-"
    for leftover in beside.parent.glob(f"{prefix}*"):  # from a killed attempt at the same file
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=beside.parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(beside)) from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
