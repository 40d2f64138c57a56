"""How long jobs report where they are."""

from collections.abc import Callable

# Called with the stage's name and the fraction of it that is done. Raising from it cancels the job.
Progress = Callable[[str, float], None]


def silent(stage: str, fraction: float) -> None:
    """Report nothing."""


def prefixed(progress: Progress, name: str) -> Progress:
    """Report each stage under a name, such as that of the image."""
    return lambda stage, fraction: progress(f"{name}: {stage}", fraction)
