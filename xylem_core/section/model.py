"""All work on one image, in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely

from xylem_core.section.layers import empty_layer

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from xylem_core.imaging.image import Image
    from xylem_core.imaging.mask import Mask


@dataclass
class SectionInfo:
    """Where a section's vessels came from."""

    image: Path | None
    checksum: str  # of the image file; empty without one
    width: int  # px
    height: int  # px
    pixel_size: float  # µm per pixel
    model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, image: Image | Mask, pixel_size: float, model: str = "", settings: dict[str, Any] | None = None
    ) -> SectionInfo:
        """Describe an open image."""
        from xylem_core.imaging.checksum import checksum

        digest = checksum(image.path) if image.path else ""
        return cls(image.path, digest, image.width, image.height, pixel_size, model, dict(settings or {}))

    @property
    def frame(self) -> shapely.Polygon:
        """The image's outline in mm."""
        step = self.pixel_size / 1000
        return shapely.box(0, -self.height * step, self.width * step, 0)


@dataclass
class Section:
    """The layers of a section file. A layer that was read from a file is indexed by feature id."""

    info: SectionInfo
    vessels: GeoDataFrame = field(default_factory=partial(empty_layer, "vessels"))
    boundaries: GeoDataFrame = field(default_factory=partial(empty_layer, "boundaries"))
    exclusions: GeoDataFrame = field(default_factory=partial(empty_layer, "exclusions"))
    pith: GeoDataFrame = field(default_factory=partial(empty_layer, "pith"))
    wood: GeoDataFrame = field(default_factory=partial(empty_layer, "wood"))
    reviewed: GeoDataFrame = field(default_factory=partial(empty_layer, "reviewed"))
    suggested_boundaries: GeoDataFrame = field(default_factory=partial(empty_layer, "suggested_boundaries"))
    suggested_exclusions: GeoDataFrame = field(default_factory=partial(empty_layer, "suggested_exclusions"))
    suggested_pith: GeoDataFrame = field(default_factory=partial(empty_layer, "suggested_pith"))
    rings: GeoDataFrame = field(default_factory=partial(empty_layer, "rings"))
