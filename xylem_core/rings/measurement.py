"""The tables of a section: vessels, rings, profiles and summary."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import geopandas
import numpy as np
import pandas as pd

from xylem_core.anatomy.cells import CellTable
from xylem_core.anatomy.polygons import parts
from xylem_core.anatomy.statistics import summarise
from xylem_core.rings.flags import Unseen, carried_length, cell_flags, exclusion_flags, shape_flags
from xylem_core.rings.layout import RingLayout
from xylem_core.rings.placement import Placement, lumen_by_sector, net_of
from xylem_core.rings.positions import RingLocator
from xylem_core.rings.widths import zone_width
from xylem_core.rings.zones import Ring
from xylem_core.schema.columns import Columns, dtypes
from xylem_core.schema.flags import flag_list
from xylem_core.schema.layers import slide_crs, typed_layer
from xylem_core.schema.section import Section
from xylem_core.schema.tables import PROFILE_COLUMNS, RING_COLUMNS, SEASONS, SUMMARY_COLUMNS, VESSEL_COLUMNS
from xylem_core.schema.vessels import VESSEL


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
        self.cell_type, self.boundaries, self.exclusions = VESSEL, section.boundaries, section.exclusions
        self._locator, self._unseen, self._pixel_size = (
            RingLocator(layout),
            Unseen(section),
            section.info.pixel_size,
        )
        self._placement = Placement(cells, self._locator, self.options)
        self._columns = self._placement.columns
        # For each ring, the places of its zones in the locator's list.
        self._zones = np.split(
            np.arange(len(self._locator.zones)), np.cumsum([len(r.zones) for r in layout.rings])
        )
        rows = [self._ring(number, ring) for number, ring in enumerate(layout.rings)]
        self.rings = geopandas.GeoDataFrame(
            _table(rows, RING_COLUMNS), geometry=[ring.gross for ring in layout.rings], crs=slide_crs()
        )
        flags = np.array([self.summary["flags"], *self.rings["flags"]], object)
        in_ring = np.nan_to_num(self._columns["ring"]).astype(int)
        self.vessel_table = _with_columns(cells.fields, self._columns | {"flags": flags[in_ring]})
        snapped = [
            {"geometry": line, "carried_um": 1e3 * carried_length(boundary)}
            for boundary in layout.boundaries
            for line in parts(boundary.in_wood, 1)
        ]
        self.drawn = replace(
            section,
            vessels=typed_layer("vessels"),
            rings=self.rings,
            snapped_boundaries=typed_layer("snapped_boundaries", snapped),
        )

    @cached_property
    def vessels(self) -> geopandas.GeoDataFrame:
        """Each vessel with its outline."""
        return geopandas.GeoDataFrame(self.vessel_table, geometry=self.cells.outlines[:], crs=slide_crs())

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
        area, complete, seen = (
            self.layout.wood_area,
            self.rings[self.rings["complete"]],
            self._placement.seen_um2,
        )
        members = np.flatnonzero((seen > 0) | ~self._columns["excluded"])
        loose = len(self.rings) and self.rings["gross_area_mm2"].sum() < 0.99 * area.gross.area
        doubts = {"unseen": self._unseen, "loose_wood": loose}
        row = {
            "complete_rings": len(complete),
            "first_year": complete["year"].min(),
            "last_year": complete["year"].max(),
            "mean_width_um": complete["width_um"].mean(),
            **_areas(area.gross.area, area.net.area),
            **self._statistics(members, area.net.area, seen),
            "flags": flag_list(cell_flags(self._placement, members, self._pixel_size) | doubts),
        }
        return _table([row], SUMMARY_COLUMNS).astype(object).iloc[0].rename(None)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """The figures of each sector of each complete ring."""
        rows, count, placement = [], int(self.options.sectors or 1), self._placement
        for ring, places in zip(
            self.rings[["ring", "year", "flags"]].to_dict("records"), self._zones, strict=False
        ):
            zones = {place: zone for place in places if (zone := self._locator.zones[place]).complete}
            if not zones:
                continue
            areas, lumen = np.zeros((2, count))
            for place, zone in zones.items():
                areas += self._locator.sector_areas(zone, net_of(zone.enclosed, self.layout.wood_area), count)
                lumina = placement.lumina[place]
                lumen += lumen_by_sector(lumina, self._locator.within(zone, lumina.centres), count)
            members = np.concatenate([placement.members[place] for place in zones])
            sectors = np.minimum(np.floor(self._columns["relative_position"][members] * count), count - 1)
            for sector, area in enumerate(areas):
                band = {"sector": sector + 1, "relative_position": (sector + 0.5) / count, "area_mm2": area}
                found = self._statistics(
                    members[sectors == sector], area, lumen[sector], self.cell_type.profiled
                )
                rows.append(ring | band | found)
        return _table(rows, PROFILE_COLUMNS)

    @property
    def statement(self) -> str:
        """The dating in words, for the user to check."""
        loose = " A piece of wood that no boundary reaches is in no ring."
        return self._dating() + loose * ("loose_wood" in self.summary["flags"])

    def _dating(self) -> str:
        rings = self.rings
        if rings.empty:
            return "No boundaries: the section is measured as a whole."
        complete, outermost = rings[rings["complete"]], rings.iloc[-1]
        if rings["year"].isna().all():
            return f"{len(complete)} complete ring{'s' * (len(complete) != 1)}, undated."
        years = complete["year"].tolist()
        text = {0: "No complete ring", 1: "Complete ring {0}"}.get(len(years), "Complete rings {0}-{1}")
        text = text.format(*years[:1], *years[-1:])
        if absent := [str(self.layout.year(ring)) for ring in self.layout.rings if ring.missing]:
            text += f" ({', '.join(absent)} missing)"
        return text + (
            "." if outermost["complete"] else f"; the partial zone outside is {outermost['year']}."
        )

    def _statistics(
        self, members: np.ndarray, area: float, lumen_um2: np.ndarray, names: Iterable[str] = ()
    ) -> dict[str, float]:
        wanted = {name: self.cell_type.statistics[name] for name in names or self.cell_type.statistics}
        read = {
            "weight",
            "cut",
            "excluded",
            *(column.summary.of for column in wanted.values() if column.summary),
        }
        cells = {name: self._columns[name][members] for name in read & self._columns.keys()}
        return summarise(wanted, cells | {"lumen_um2": lumen_um2}, area)

    def _ring(self, number: int, ring: Ring) -> dict[str, Any]:
        placement, places = self._placement, self._zones[number]
        members = np.concatenate([np.empty(0, int), *(placement.members[place] for place in places)])
        net = sum(placement.nets[place].area for place in places)
        lumen = np.array([placement.lumina[place].area_um2.sum() for place in places])
        complete = [zone for zone in ring.zones if zone.complete]
        widths = [zone_width(zone, self.layout.wood_area.tolerance) for zone in complete]
        row: dict[str, Any] = {"ring": number + 1, "year": self.layout.year(ring), "complete": ring.complete}
        row |= _areas(ring.gross.area, net) | self._statistics(members, net, lumen)
        if ring.missing:
            return row | dict.fromkeys(("width_um", "min_width_um", "max_width_um"), 0) | {"flags": "missing"}
        if widths:
            mean, least, greatest, _ = 1e3 * np.array(widths).T
            lengths = [
                zone.gross.area / (width.mean or 1) + 1e-300
                for zone, width in zip(complete, widths, strict=True)
            ]
            width = np.average(mean, weights=lengths)
            row |= {"width_um": width, "min_width_um": least.min(), "max_width_um": greatest.max()}
            grown = sum((zone.gross - zone.gap).area for zone in ring.zones)
            row |= {"length_mm": 1e3 * grown / (width or np.nan), "kh_per_mm": row["ks"] * width * 1e-9}
        if self.options.earlywood_area or (self.options.earlywood_position and ring.complete):
            for prefix, value in zip(SEASONS, (1, 0), strict=True):
                own = members[self._columns["earlywood"][members] == value]
                season = self._statistics(own, net, placement.seen_um2[own], self.cell_type.seasonal)
                row |= {f"{prefix}_{name}": figure for name, figure in season.items()}
        raised = cell_flags(placement, members, self._pixel_size) | shape_flags(ring, widths, self._locator)
        raised |= exclusion_flags(ring, row["excluded_area_mm2"], self._locator) | {
            "unseen": self._unseen.bears_on(ring)
        }
        return row | {"flags": flag_list(raised)}


def _areas(gross: float, net: float) -> dict[str, float]:
    excluded = gross - net if gross - net > 1e-12 * gross else 0  # less the noise of floating point
    return {"gross_area_mm2": gross, "excluded_area_mm2": excluded, "area_mm2": net}


def _table(rows: list[dict[str, Any]], columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(dtypes(columns))


def _with_columns(fields: pd.DataFrame, columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The declared columns in their order, then the user's own."""
    table = {}
    for name, column in VESSEL_COLUMNS.items():
        values = columns[name] if name in columns else fields.get(name)
        table[name] = pd.Series(values, fields.index, column.dtype, copy=False)
    return pd.DataFrame(table | {name: fields[name] for name in fields if name not in table}, copy=False)
