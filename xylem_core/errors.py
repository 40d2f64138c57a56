"""Errors that the user can act on. Each message names the cause and the remedy."""


class XylemError(Exception):
    """Base of every error that Xylem raises on purpose."""


class InputError(XylemError):
    """An option, table or vector file cannot be used."""


class ImageError(XylemError):
    """An image or mask cannot be read, or has no scale."""


class ModelError(XylemError):
    """A model cannot be loaded or run."""


class SectionError(XylemError):
    """A section file cannot be read or written."""


class RingError(XylemError):
    """Boundaries, pith and dates do not describe a series of rings. `place` is (x, y) in mm, if known."""

    def __init__(self, message: str, place: tuple[float, float] | None = None) -> None:
        super().__init__(message)
        self.place = place


class DirectionError(RingError):
    """Nothing tells which side of the boundaries the pith is on."""


def one_line(error: Exception) -> str:
    """An error's message, without error numbers or line breaks."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return " ".join(str(error).split())
