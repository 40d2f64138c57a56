"""What the plugin tells the user when something cannot be done."""

from __future__ import annotations


class Refusal(Exception):
    """Names the cause and the remedy. `place` is where on the section the trouble lies, in mm."""

    def __init__(self, message: str, place: list[float] | None = None) -> None:
        super().__init__(message)
        self.place = place


class Cancelled(Refusal):
    def __init__(self) -> None:
        super().__init__("Cancelled. Nothing was lost.")
