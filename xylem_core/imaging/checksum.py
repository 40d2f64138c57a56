"""Recognising a file after it has moved."""

import hashlib
from pathlib import Path


def checksum(path: Path) -> str:
    """The file's SHA-256 in hexadecimal, as `sha256sum` prints it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
