"""All work on one image, in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely

from xylem_core.schema.layers import typed_layer
from xylem_core.schema.settings import Settings

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


@dataclass
class SectionInfo:
    """Where a section's vessels came from."""

    image: Path | None
    checksum: str  # SHA-256 of the image; empty if it is not known
    width: int  # px
    height: int  # px
    pixel_size: float  # µm per pixel
    model: str = ""
    settings: Settings = field(default_factory=Settings)

    @property
    def frame(self) -> shapely.Polygon:
        """The image's outline in mm."""
        return self.box((0, 0, self.height, self.width))

    def box(self, window: Sequence[float]) -> shapely.Polygon:
        """The outline in mm of (top, left, height, width) in pixels."""
        (top, left, height, width), step = window, self.pixel_size / 1000
        return shapely.box(left * step, -(top + height) * step, (left + width) * step, 0 - top * step)


@dataclass
class Section:
    """The layers of a section file. A layer that was read from a file is indexed by feature id."""

    info: SectionInfo
    vessels: GeoDataFrame = field(default_factory=partial(typed_layer, "vessels"))
    boundaries: GeoDataFrame = field(default_factory=partial(typed_layer, "boundaries"))
    exclusions: GeoDataFrame = field(default_factory=partial(typed_layer, "exclusions"))
    pith: GeoDataFrame = field(default_factory=partial(typed_layer, "pith"))
    wood: GeoDataFrame = field(default_factory=partial(typed_layer, "wood"))
    reviewed: GeoDataFrame = field(default_factory=partial(typed_layer, "reviewed"))
    suggested_boundaries: GeoDataFrame = field(default_factory=partial(typed_layer, "suggested_boundaries"))
    suggested_exclusions: GeoDataFrame = field(default_factory=partial(typed_layer, "suggested_exclusions"))
    suggested_pith: GeoDataFrame = field(default_factory=partial(typed_layer, "suggested_pith"))
    snapped_boundaries: GeoDataFrame = field(default_factory=partial(typed_layer, "snapped_boundaries"))
    rings: GeoDataFrame = field(default_factory=partial(typed_layer, "rings"))

    def with_settings(self, **parts: Any) -> Section:
        """A copy with these parts of its settings replaced."""
        return replace(self, info=replace(self.info, settings=self.info.settings.changed(**parts)))
