"""The settings of a measurement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from xylem_core.errors import InputError

__all__ = ["MeasureOptions"]


@dataclass(frozen=True)
class MeasureOptions:
    group_distance: float = 10  # µm from lumen to lumen
    sectors: int = 5
    earlywood_area: float | None = None  # µm²; earlywood vessels are at least this large
    earlywood_position: float | None = None  # or lie before this relative position

    def __post_init__(self) -> None:
        if not 0 <= self.group_distance <= 200:
            raise InputError(f"The grouping distance is {self.group_distance} µm. Give 0 to 200.")
        if self.sectors not in range(1, 101):
            raise InputError(f"The number of sectors is {self.sectors}. Give a whole number from 1 to 100.")
        if self.earlywood_area is not None and self.earlywood_position is not None:
            raise InputError("Earlywood is told by vessel area or by position in the ring. Give only one.")
        if self.earlywood_area is not None and not 0 < self.earlywood_area < 1e9:
            raise InputError(f"The earlywood area is {self.earlywood_area} µm². Give one above 0.")
        if self.earlywood_position is not None and not 0 < self.earlywood_position < 1:
            raise InputError(
                f"The earlywood position is {self.earlywood_position}. Give one between 0 and 1."
            )

    @classmethod
    def of(cls, settings: Mapping[str, Any], **given: Any) -> MeasureOptions:
        """Those stored in a section's settings, changed by any that are given and not None."""
        saved = settings.get("measure") or {}
        stored = asdict(cls()) | {
            field.name: saved[field.name] for field in fields(cls) if field.name in saved
        }
        given = {name: value for name, value in given.items() if value is not None}
        if given.keys() & {"earlywood_area", "earlywood_position"}:
            stored |= {"earlywood_area": None, "earlywood_position": None}
        return cls(**stored | given)
