"""Recognising a file after it has moved."""

import hashlib
from functools import lru_cache
from pathlib import Path


def checksum(path: Path) -> str:
    """The file's SHA-256 in hexadecimal, as `sha256sum` prints it."""
    status = path.stat()
    return _checksum(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(4096)
def _checksum(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
