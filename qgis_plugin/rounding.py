"""Numbers as people read them."""

from __future__ import annotations

import math
from typing import Any


def round_step(limit: float) -> float:
    """The greatest of 1, 2 and 5 times a power of ten that is within the limit."""
    decade = 10.0 ** math.floor(math.log10(limit))
    return max(step * decade for step in (1, 2, 5) if step <= max(1, limit / decade))


def readable(value: Any) -> str:
    """Four significant digits, and no thousands separator to be mistaken for a decimal one."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    return str(value)
