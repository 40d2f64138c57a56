"""The vessels that are most worth a look."""

from typing import Any

import shapely
from geopandas import GeoDataFrame

LENGTH = 100


def review_lists(vessels: GeoDataFrame, reviewed: GeoDataFrame) -> dict[str, list[dict[str, Any]]]:
    """Three rankings of the vessels that count and that nobody has corrected or reviewed."""
    checked = shapely.intersects_xy(reviewed.union_all(), vessels["x_mm"], vessels["y_mm"])
    candidates = ~vessels["excluded"].to_numpy(bool) & (vessels["origin"] != "user").to_numpy(bool) & ~checked
    scores = {
        "doubtful": -vessels["confidence"],
        # Two vessels taken for one have a waist; a crack is long. Cut vessels are odd for a known reason.
        "odd": -(vessels["solidity"] * vessels["circularity"]).where(~vessels["on_edge"].astype(bool)),
        "largest": vessels["area_um2"],
    }
    texts = {
        "doubtful": "confidence {v.confidence:.0%}, {v.diameter_um:.0f} µm across",
        "odd": "circularity {v.circularity:.2f}, {v.diameter_um:.0f} µm across",
        "largest": "{v.diameter_um:.0f} µm across, {v.area_um2:.0f} µm²",
    }
    return {
        order: _entries(vessels.loc[score[candidates].dropna().nlargest(LENGTH).index], texts[order])
        for order, score in scores.items()
    }


def _entries(vessels: GeoDataFrame, text: str) -> list[dict[str, Any]]:
    outlines = vessels.geometry.to_numpy()
    points = shapely.get_coordinates(shapely.point_on_surface(outlines)).tolist()
    return [
        {"text": text.format(v=vessel), "point": point, "bounds": bounds}
        for vessel, point, bounds in zip(
            vessels.itertuples(), points, shapely.bounds(outlines).tolist(), strict=True
        )
    ]
