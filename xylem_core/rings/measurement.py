"""The tables of a section: vessels, rings, profiles and summary."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely

from xylem_core.anatomy.area import is_excluded, on_edge
from xylem_core.anatomy.cells import CellTable
from xylem_core.anatomy.grouping import group_columns
from xylem_core.anatomy.hydraulics import chord
from xylem_core.anatomy.polygons import polygonal
from xylem_core.anatomy.statistics import summarise
from xylem_core.rings.flags import ring_flags
from xylem_core.rings.polylines import TOUCH
from xylem_core.rings.positions import RingLocator
from xylem_core.rings.strokes import ring_error
from xylem_core.rings.weights import RingSample, cut_vessels, vessel_weights
from xylem_core.rings.widths import ring_width
from xylem_core.rings.zones import RingLayout, Zone
from xylem_core.schema.columns import Columns, dtypes
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.schema.layers import typed_layer
from xylem_core.schema.section import Section
from xylem_core.schema.tables import PROFILE_COLUMNS, RING_COLUMNS, SEASONS, SUMMARY_COLUMNS, VESSEL_COLUMNS
from xylem_core.schema.vessels import VESSEL

_log = logging.getLogger(__name__)


class Measurement:
    """The results for one section. Each column's name ends in its unit, and geometry is in mm.

    Attributes
    ----------
    vessels, rings
        GeoDataFrame: A row for each vessel, and for each ring from the pith outwards.
    profiles
        DataFrame: A row for each sector of each complete ring.
    summary
        Series: The whole section.
    section
        Section: The measured section with its new layers.
    vessel_table, drawn
        `vessels` without the outlines and `section` without the vessels, for very large sections.
    """

    def __init__(self, section: Section, cells: CellTable, layout: RingLayout) -> None:
        self.layout, self.cells, self.options = layout, cells, section.info.settings.measure
        self.cell_type = VESSEL
        self.boundaries, self.exclusions = section.boundaries, section.exclusions
        self._locator = RingLocator(layout)
        self._nets = [self._net(zone.gross) for zone in layout.zones]
        self._columns, self._members = self._vessel_columns()
        self.vessel_table = _with_columns(cells.fields, self._columns)
        rows = [self._ring(number, zone) for number, zone in enumerate(layout.zones)]
        self.rings = geopandas.GeoDataFrame(
            _table(rows, RING_COLUMNS), geometry=[zone.gross for zone in layout.zones], crs=SLIDE_CRS
        )
        self.drawn = replace(section, vessels=typed_layer("vessels"), rings=self.rings)

    @cached_property
    def vessels(self) -> geopandas.GeoDataFrame:
        """Each vessel with its outline."""
        return geopandas.GeoDataFrame(self.vessel_table, geometry=self.cells.outlines[:], crs=SLIDE_CRS)

    @cached_property
    def section(self) -> Section:
        """The measured section with its new layers."""
        return replace(self.drawn, vessels=self.vessels)

    def outlines(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The vessels' polygons, and which of them are excluded, chunk by chunk."""
        store = self.cells.outlines
        return ((store[chunk], self._columns["excluded"][chunk]) for chunk in store.chunks())

    def __repr__(self) -> str:
        return f"<Measurement: {self.summary['vessel_count']:,} vessels. {self.statement}>"

    @cached_property
    def summary(self) -> pd.Series:
        """The figures of the whole section."""
        wood_area, complete = self.layout.wood_area, self.rings[self.rings["complete"]]
        row = {
            "complete_rings": len(complete),
            "first_year": complete["year"].min(),
            "last_year": complete["year"].max(),
            "mean_width_um": complete["width_um"].mean(),
            **_areas(wood_area.gross, wood_area.net),
            **self._statistics(np.flatnonzero(~self._columns["excluded"]), wood_area.net.area),
        }
        return _table([row], SUMMARY_COLUMNS).astype(object).iloc[0].rename(None)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """The figures of each sector of each complete ring."""
        rows, count = [], int(self.options.sectors or 1)
        for number, (zone, members) in enumerate(zip(self.layout.zones, self._members, strict=True)):
            if not (zone.complete and zone.inner and zone.outer):
                continue
            areas = self._locator.sector_areas(zone.inner, zone.outer, self._net(zone.enclosed), count)
            sectors = np.minimum(np.floor(self._columns["relative_position"][members] * count), count - 1)
            for sector, area in enumerate(areas):
                place = {
                    "sector": sector + 1,
                    "relative_position": (sector + 0.5) / count,
                    "area_mm2": area,
                }
                found = self._statistics(members[sectors == sector], area, self.cell_type.profiled)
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
        excluded = self.layout.wood_area.excluded
        return polygonal(area - excluded) if excluded.intersects(area) else area

    def _statistics(self, members: np.ndarray, area: float, names: Iterable[str] = ()) -> dict[str, float]:
        wanted = {name: self.cell_type.statistics[name] for name in names or self.cell_type.statistics}
        read = {"weight", *(column.summary.of for column in wanted.values() if column.summary)}
        return summarise(wanted, {name: self._columns[name][members] for name in read}, area)

    def _vessel_columns(self) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """The computed columns, and for each zone the vessels that count in it."""
        wood_area, zones, columns = self.layout.wood_area, self.layout.zones, dict(self.cells.columns)
        centres = np.column_stack([columns["x_mm"], columns["y_mm"]])
        excluded = is_excluded(columns["x_mm"], columns["y_mm"], wood_area.gross, wood_area.excluded)
        at_edge = on_edge(self.cells.outlines.bounds, wood_area.frame, wood_area.pixel)
        cut = at_edge | cut_vessels(self.cells.outlines, wood_area.net, wood_area.pixel)
        pairs = self.cells.neighbours(self.options.group_distance or 0)
        columns |= {"excluded": excluded, "on_edge": at_edge, "cut": cut}
        columns |= group_columns(pairs, ~excluded, columns["vessel_id"])
        self._warn(columns, self.cells.doubles(pairs))

        zone_of = self._locator.zones(centres)
        order = np.argsort(zone_of, kind="stable")
        unzoned, *inside = np.split(order, np.searchsorted(zone_of[order], range(len(zones))))
        distance, relative, _, radial = positions = np.full((4, len(centres)), np.nan)
        for zone, found in zip([None, *zones], [unzoned, *inside], strict=True):
            if len(found):
                positions[:, found] = self._locator.within(zone, centres[found])
        angle = np.radians(columns["orientation_deg"]) - radial
        members = [found[~excluded[found]] for found in inside]
        strata: list[RingSample] = list(zip(zones, self._nets, members, strict=True))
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
            columns, self._locator, strata or [(None, wood_area.net, np.flatnonzero(~excluded))]
        )
        return columns | {"earlywood": self._earlywood(columns)}, members

    def _earlywood(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """1, 0, or NaN where it cannot be told."""
        area, position = self.options.earlywood_area, self.options.earlywood_position
        if area is not None:
            large = columns["area_um2"] >= area
            return np.where(columns["cut"] & ~large, np.nan, large)
        return np.heaviside((position or np.nan) - columns["relative_position"], 0)

    def _warn(self, columns: Mapping[str, np.ndarray], doubles: np.ndarray) -> None:
        ids = columns["vessel_id"]
        if len(void := ids[np.isnan(columns["area_um2"])]):
            _log.warning("Vessels with no area are left out: %s.", ", ".join(map(str, void[:10])))

        if len(doubles := ids[doubles[~columns["excluded"][doubles].any(axis=1)]]):
            pairs = ", ".join(f"{one} and {other}" for one, other in doubles[:5])
            _log.warning("%d pairs of vessels lie on each other and count twice: %s.", len(doubles), pairs)

    def _ring(self, number: int, zone: Zone) -> dict[str, Any]:
        members, net = self._members[number], self._nets[number]
        widths, facing = self._widths(zone)
        row: dict[str, Any] = {**widths, **_areas(zone.gross, net), **self._statistics(members, net.area)}
        if row.get("width_um"):
            row["length_mm"] = 1e3 * row["gross_area_mm2"] / row["width_um"]
            row["kh_per_mm"] = row["ks"] * row["width_um"] * 1e-9
        if self.options.earlywood_area or (self.options.earlywood_position and zone.complete):
            for prefix, value in zip(SEASONS, (1, 0), strict=True):
                own = members[self._columns["earlywood"][members] == value]
                season = self._statistics(own, net.area, self.cell_type.seasonal)
                known = season if row["kh"] >= 0 else {"vessel_count": season["vessel_count"]}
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
        wood_area = self.layout.wood_area
        if greatest < max(2 * wood_area.pixel, 0.005):
            raise ring_error(
                f"{zone.inner.name} and {zone.outer.name} lie on each other near {{place}}. Delete one of "
                "them. For a ring that is absent, set the field `missing` of the other to 1.",
                zone.gross,
            )
        if least < wood_area.slack:
            shapely.prepare(zone.inner.in_wood)
            least *= not zone.inner.in_wood.dwithin(zone.outer.in_wood, TOUCH)
        return dict(zip(names, (mean * 1e3, least * 1e3, greatest * 1e3), strict=True)), facing


def _areas(gross: shapely.Geometry, net: shapely.Geometry) -> dict[str, float]:
    return {
        "gross_area_mm2": gross.area,
        "excluded_area_mm2": abs(round(gross.area - net.area, 12)),  # less the noise of floating point
        "area_mm2": net.area,
    }


def _table(rows: list[dict[str, Any]], columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(dtypes(columns))


def _with_columns(fields: pd.DataFrame, columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The declared columns in their order, then the user's own."""
    table = {}
    for name, column in VESSEL_COLUMNS.items():
        values = columns[name] if name in columns else fields.get(name)
        table[name] = pd.Series(values, fields.index, column.dtype, copy=False)
    return pd.DataFrame(table | {name: fields[name] for name in fields if name not in table}, copy=False)
