"""The report's charts, as SVG."""

import io

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from xylem_core.anatomy.statistics import weighted_quantiles
from xylem_core.schema.columns import Column
from xylem_core.schema.tables import PROFILE_COLUMNS, RING_COLUMNS, VESSEL_COLUMNS

INK, PALE, WARNING = "#1f5f8b", "#a9c9de", "#c2571a"
_YEARS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.85, 64)))


def _panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure((11, 2.7 * rows))
    layout = {"left": 0.07, "right": 0.985, "top": 1 - 0.12 / rows, "bottom": 0.19 / rows, "hspace": 0.55}
    panels = list(figure.subplots(rows, columns, squeeze=False, gridspec_kw=layout | {"wspace": 0.26}).flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", color="#e6e6e6")
        panel.set_axisbelow(True)
    return figure, panels


def _label(panel: Axes, title: str, across: Column, years: bool = False) -> None:
    panel.set_title(title.replace("⁻¹", "$^{-1}$"), loc="left", fontsize=10.5)
    panel.set_xlabel(across.title)
    panel.set_ylim(bottom=0)
    if years:
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        panel.ticklabel_format(axis="x", useOffset=False)


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def series_chart(rings: pd.DataFrame, time: str) -> bytes:
    """Complete rings by `time`: year or ring."""
    figure, panels = _panels(2, 3)
    x, flagged = rings[time].to_numpy(float), (rings["flags"] != "").to_numpy(bool)
    names = ("width_um", "density_mm2", "mean_area_um2", "lumen_fraction", "dh_um", "ks")
    for panel, name in zip(panels, names, strict=True):
        values = rings[name].to_numpy(float)
        panel.plot(x, values, "o-", color=INK, markersize=4 if len(x) < 40 else 2)
        panel.plot(x[flagged], values[flagged], "o", color=WARNING, markersize=6 if len(x) < 40 else 3)
        panel.update_datalim([(x[0], 0)])
        _label(panel, RING_COLUMNS[name].title, RING_COLUMNS[time], years=True)
    return _svg(figure)


def size_chart(vessels: pd.DataFrame, time: str) -> bytes:
    """The completed diameters, each by its weight."""
    by_ring = vessels[time].notna().any()
    figure, panels = _panels(1, 3 if by_ring else 2)
    column = VESSEL_COLUMNS["diameter_um"]
    diameters, weights = vessels["diameter_um"].to_numpy(), vessels["weight"].to_numpy()
    for panel, title, share in zip(
        panels, ("Share of vessels (%)", "Share of Kh (%)"), (weights, weights * vessels["kh"]), strict=False
    ):
        heights, edges = np.histogram(diameters, 30, (0, diameters.max()), weights=100 * share / share.sum())
        panel.stairs(heights, edges, fill=True, color=INK)
        _label(panel, title, column)
    if by_ring:
        quantiles = {
            when: weighted_quantiles(
                own["diameter_um"].to_numpy(), own["weight"].to_numpy(), [0.05, 0.25, 0.5, 0.75, 0.95]
            )
            for when, own in vessels.groupby(time)
        }
        x, levels = list(quantiles), np.array(list(quantiles.values())).T
        panels[2].vlines(x, levels[0], levels[4], PALE, linewidth=1.5)
        panels[2].vlines(x, levels[1], levels[3], PALE, linewidth=min(9, 130 / len(x)))
        panels[2].plot(x, levels[2], "o", color=INK, markersize=4 if len(x) < 40 else 2)
        _label(panels[2], f"{column.title}: median, 50% and 90%", VESSEL_COLUMNS[time], years=True)
    return _svg(figure)


def profile_chart(profiles: pd.DataFrame, time: str) -> bytes:
    """Each ring's figures from its start to its end."""
    figure, panels = _panels(1, 3)
    colours = ScalarMappable(Normalize(profiles[time].min() - 0.5, profiles[time].max() + 0.5), _YEARS)
    for panel, name in zip(panels, ("mean_area_um2", "density_mm2", "lumen_fraction"), strict=True):
        table = profiles.pivot(index="relative_position", columns=time, values=name)
        for when, values in table.items():
            panel.plot(table.index, values, ".-", color=colours.to_rgba(when), linewidth=1, alpha=0.8)
        panel.set_xlim(0, 1)
        _label(panel, PROFILE_COLUMNS[name].title, PROFILE_COLUMNS["relative_position"])
    ticks = MaxNLocator(4, integer=True, min_n_ticks=1)
    figure.colorbar(colours, ax=panels, fraction=0.04, pad=0.02, ticks=ticks, format="%d")
    return _svg(figure)


def lag_chart(comparison: pd.DataFrame) -> bytes:
    """The agreement with a reference at each lag."""
    figure, panels = _panels(1, 2)
    colours = np.where(comparison["lag"] == 0, INK, PALE)
    for panel, name, title, chance in zip(
        panels,
        ("correlation", "gleichlaeufigkeit"),
        ("Correlation", "Gleichläufigkeit"),
        (0, 0.5),
        strict=True,
    ):
        panel.bar(comparison["lag"], comparison[name] - chance, bottom=chance, color=colours)
        _label(panel, title, Column("lag", "Years added to the dating", "", ""), years=True)
        panel.set_ylim(2 * chance - 1, 1)
    return _svg(figure)
