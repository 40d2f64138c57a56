"""The tables of a section: vessels, rings, profiles and summary."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely

from xylem_core.columns import PROFILE_COLUMNS, RING_COLUMNS, SUMMARY_COLUMNS, VESSEL_COLUMNS, Column, dtypes
from xylem_core.imaging.coordinates import SLIDE_CRS
from xylem_core.rings.anatomy import USED, anatomy
from xylem_core.rings.flags import ring_flags
from xylem_core.rings.ground import polygonal
from xylem_core.rings.lines import TOUCH
from xylem_core.rings.options import MeasureOptions
from xylem_core.rings.positions import Locator
from xylem_core.rings.strokes import fault
from xylem_core.rings.weights import Stratum, cut_vessels, vessel_weights
from xylem_core.rings.widths import ring_width
from xylem_core.rings.zones import Layout, Zone
from xylem_core.section import Section
from xylem_core.section.layers import empty_layer
from xylem_core.vessels.grouping import group_columns
from xylem_core.vessels.hydraulics import chord
from xylem_core.vessels.inventory import Inventory

__all__ = ["Measurement", "vessel_ids"]

_log = logging.getLogger(__name__)


class Measurement:
    """`vessels` and `rings` are GeoDataFrames, `profiles` is a DataFrame and `summary` a Series.

    `section` is the measured section with its new layers. For very large sections, `vessel_table` is
    `vessels` without the outlines and `drawn` is `section` without the vessels.
    """

    def __init__(
        self,
        section: Section,
        fields: pd.DataFrame,
        inventory: Inventory,
        layout: Layout,
        options: MeasureOptions,
    ) -> None:
        """`fields` are the vessels' fields that are not computed."""
        self.layout, self.inventory, self.options = layout, inventory, options
        self.boundaries, self.exclusions = section.boundaries, section.exclusions
        self._locator = Locator(layout)
        self._nets = [self._net(zone.gross) for zone in layout.zones]
        self._columns, self._members = self._vessel_columns(fields)
        self.vessel_table = _with_columns(fields, self._columns)
        rows = [self._ring(number, zone) for number, zone in enumerate(layout.zones)]
        self.rings = geopandas.GeoDataFrame(
            _table(rows, RING_COLUMNS), geometry=[zone.gross for zone in layout.zones], crs=SLIDE_CRS
        )
        self.drawn = replace(section, vessels=empty_layer("vessels"), rings=self.rings)

    @cached_property
    def vessels(self) -> geopandas.GeoDataFrame:
        return geopandas.GeoDataFrame(self.vessel_table, geometry=self.inventory.outlines[:], crs=SLIDE_CRS)

    @cached_property
    def section(self) -> Section:
        return replace(self.drawn, vessels=self.vessels)

    def outlines(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The vessels' polygons, and which of them are excluded, chunk by chunk."""
        store = self.inventory.outlines
        return ((store[chunk], self._columns["excluded"][chunk]) for chunk in store.chunks())

    def __repr__(self) -> str:
        return f"<Measurement: {self.summary['vessel_count']:,} vessels. {self.statement}>"

    @cached_property
    def summary(self) -> pd.Series:
        ground, complete = self.layout.ground, self.rings[self.rings["complete"]]
        row = {
            "complete_rings": len(complete),
            "first_year": complete["year"].min(),
            "last_year": complete["year"].max(),
            "mean_width_um": complete["width_um"].mean(),
            **_areas(ground.gross, ground.net),
            **self._anatomy(np.flatnonzero(~self._columns["excluded"]), ground.net.area),
        }
        return _table([row], SUMMARY_COLUMNS).astype(object).iloc[0].rename(None)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        rows, count = [], int(self.options.sectors)
        for number, (zone, members) in enumerate(zip(self.layout.zones, self._members, strict=True)):
            if not (zone.complete and zone.inner and zone.outer):
                continue
            areas = self._locator.sector_areas(zone.inner, zone.outer, self._net(zone.enclosed), count)
            sectors = np.minimum(np.floor(self._columns["relative_position"][members] * count), count - 1)
            for sector, area in enumerate(areas):
                place = {"sector": sector + 1, "relative_position": (sector + 0.5) / count, "area_mm2": area}
                found = self._anatomy(members[sectors == sector], area)
                rows.append({"ring": number + 1, "year": self.layout.year(zone), **place, **found})
        return _table(rows, PROFILE_COLUMNS)

    @property
    def statement(self) -> str:
        """The dating in words, for the user to check."""
        rings = self.rings
        if rings.empty:
            return "No boundaries: the section is measured as a whole."
        complete, outermost = rings[rings["complete"]], rings.iloc[-1]
        if rings["year"].isna().all():
            return f"{len(complete)} complete ring{'s' * (len(complete) != 1)}, undated."
        years = complete["year"].tolist()
        text = {0: "No complete ring", 1: "Complete ring {0}"}.get(len(years), "Complete rings {0}-{1}")
        text = text.format(*years[:1], *years[-1:])
        if absent := [str(self.layout.year(zone)) for zone in self.layout.zones if zone.missing]:
            text += f" ({', '.join(absent)} missing)"
        return text + (
            "." if outermost["complete"] else f"; the partial zone outside is {outermost['year']}."
        )

    def _net(self, area: shapely.MultiPolygon) -> shapely.MultiPolygon:
        excluded = self.layout.ground.excluded
        return polygonal(area - excluded) if excluded.intersects(area) else area

    def _anatomy(self, members: np.ndarray, area: float) -> dict[str, float]:
        return anatomy({name: self._columns[name][members] for name in USED}, area)

    def _vessel_columns(self, vessels: pd.DataFrame) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """The computed columns, and for each zone the vessels that count in it."""
        ground, zones, columns = self.layout.ground, self.layout.zones, dict(self.inventory.columns)
        centres = np.column_stack([columns["x_mm"], columns["y_mm"]])
        excluded = shapely.intersects_xy(ground.excluded, *centres.T)
        excluded |= ~shapely.intersects_xy(ground.gross, *centres.T)
        on_edge = cut_vessels(self.inventory.outlines, ground.frame, ground.pixel)
        cut = on_edge | cut_vessels(self.inventory.outlines, ground.net, ground.pixel)
        columns |= {"vessel_id": vessel_ids(vessels), "excluded": excluded, "on_edge": on_edge, "cut": cut}
        columns |= group_columns(self.inventory.pairs, ~excluded, columns["vessel_id"])
        self._warn(columns)

        zone_of = self._locator.zones(centres)
        order = np.argsort(zone_of, kind="stable")
        unzoned, *inside = np.split(order, np.searchsorted(zone_of[order], range(len(zones))))
        distance, relative, _, radial = positions = np.full((4, len(centres)), np.nan)
        for zone, found in zip([None, *zones], [unzoned, *inside], strict=True):
            if len(found):
                positions[:, found] = self._locator.within(zone, centres[found])
        angle = np.radians(columns["orientation_deg"]) - radial
        members = [found[~excluded[found]] for found in inside]
        strata: list[Stratum] = list(zip(zones, self._nets, members, strict=True))
        columns |= {
            "ring": np.where(zone_of < 0, np.nan, zone_of + 1),
            "year": np.array([*map(self.layout.year, zones), None], float)[zone_of],
            "position_um": distance * 1e3,
            "relative_position": relative,
            "radial_diameter_um": chord(columns["area_um2"], columns["aspect"], angle),
            "tangential_diameter_um": chord(columns["area_um2"], columns["aspect"], angle + np.pi / 2),
            "radial_angle_deg": np.abs((np.degrees(angle) + 90) % 180 - 90),
        }
        columns["weight"] = vessel_weights(
            columns, self._locator, strata or [(None, ground.net, np.flatnonzero(~excluded))]
        )
        return columns | {"earlywood": self._earlywood(columns)}, members

    def _earlywood(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """1, 0, or NaN where it cannot be told."""
        area, position = self.options.earlywood_area, self.options.earlywood_position
        if area is not None:
            large = columns["area_um2"] >= area
            return np.where(columns["cut"] & ~large, np.nan, large)
        return np.heaviside((position or np.nan) - columns["relative_position"], 0)

    def _warn(self, columns: Mapping[str, np.ndarray]) -> None:
        ids = columns["vessel_id"]
        if len(void := ids[np.isnan(columns["area_um2"])]):
            _log.warning("Vessels with no area are left out: %s.", ", ".join(map(str, void[:10])))
        doubles = self.inventory.doubles()
        if len(doubles := ids[doubles[~columns["excluded"][doubles].any(axis=1)]]):
            pairs = ", ".join(f"{one} and {other}" for one, other in doubles[:5])
            _log.warning("%d pairs of vessels lie on each other and count twice: %s.", len(doubles), pairs)

    def _ring(self, number: int, zone: Zone) -> dict[str, Any]:
        members, net = self._members[number], self._nets[number]
        widths, facing = self._widths(zone)
        row: dict[str, Any] = {**widths, **_areas(zone.gross, net), **self._anatomy(members, net.area)}
        if row.get("width_um"):
            row["length_mm"] = 1e3 * row["gross_area_mm2"] / row["width_um"]
            row["kh_per_mm"] = row.get("ks", np.nan) * row["width_um"] * 1e-9
        if self.options.earlywood_area or (self.options.earlywood_position and zone.complete):
            for prefix, value in (("ew", 1), ("lw", 0)):
                season = self._anatomy(members[self._columns["earlywood"][members] == value], net.area)
                known = season if "kh" in row else {"vessel_count": season["vessel_count"]}
                row |= {f"{prefix}_{name}": figure for name, figure in known.items()}
        flags = ring_flags(zone, row, facing, self._locator)
        return row | {
            "ring": number + 1,
            "year": self.layout.year(zone),
            "complete": zone.complete,
            "flags": flags,
        }

    def _widths(self, zone: Zone) -> tuple[dict[str, float], bool]:
        names = ("width_um", "min_width_um", "max_width_um")
        if not (zone.complete and zone.inner and zone.outer):
            return dict.fromkeys(names if zone.missing else (), 0.0), True
        mean, least, greatest, facing = ring_width(zone.inner.in_wood, zone.outer.in_wood, zone.enclosed.area)
        ground = self.layout.ground
        if greatest < max(2 * ground.pixel, 0.005):
            raise fault(
                f"{zone.inner.name} and {zone.outer.name} lie on each other near {{place}}. Delete one of "
                "them. For a ring that is absent, set the field `missing` of the other to 1.",
                zone.gross,
            )
        if least < ground.slack:
            shapely.prepare(zone.inner.in_wood)
            least *= not zone.inner.in_wood.dwithin(zone.outer.in_wood, TOUCH)
        return dict(zip(names, (mean * 1e3, least * 1e3, greatest * 1e3), strict=True)), facing


def _areas(gross: shapely.Geometry, net: shapely.Geometry) -> dict[str, float]:
    return {
        "gross_area_mm2": gross.area,
        "excluded_area_mm2": abs(round(gross.area - net.area, 12)),  # less the noise of floating point
        "area_mm2": net.area,
    }


def vessel_ids(vessels: pd.DataFrame) -> np.ndarray:
    """The vessels' own numbers, and further ones for those that have none yet."""
    if "vessel_id" not in vessels:
        return np.arange(len(vessels)) + 1
    ids = vessels["vessel_id"].astype("Int64").to_numpy(np.int64, na_value=0)
    return np.where(ids > 0, ids, ids.max(initial=0) + np.cumsum(ids <= 0))


def _table(rows: list[dict[str, Any]], columns: dict[str, Column]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(dtypes(columns))


def _with_columns(fields: pd.DataFrame, columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The declared columns in their order, then the user's own."""
    table = {}
    for name, column in VESSEL_COLUMNS.items():
        values = columns[name] if name in columns else fields.get(name)
        table[name] = pd.Series(values, fields.index, column.dtype, copy=False)
    return pd.DataFrame(table | {name: fields[name] for name in fields if name not in table}, copy=False)
