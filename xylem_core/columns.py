"""Every output column, declared once. Writers, QGIS aliases and the docs are made from this."""

from collections.abc import Iterable
from typing import Any, NamedTuple

__all__ = [
    "PROFILE_COLUMNS",
    "RING_COLUMNS",
    "SHAPE_COLUMNS",
    "SUMMARY_COLUMNS",
    "TABLES",
    "VESSEL_COLUMNS",
    "Column",
    "dtypes",
    "printed",
]


class Column(NamedTuple):
    """`dtype` is a pandas dtype; `roxas` names the classic ROXAS column that corresponds."""

    name: str
    label: str
    unit: str
    meaning: str
    dtype: str = "float64"
    roxas: str = ""

    @property
    def title(self) -> str:
        """The label with its unit, for aliases, table headers and chart axes."""
        return f"{self.label} ({self.unit})" if self.unit else self.label


def dtypes(columns: dict[str, Column]) -> dict[str, str]:
    return {name: column.dtype for name, column in columns.items()}


def printed(value: Any) -> str:
    """Four significant digits, for reading."""
    import pandas

    if pandas.isna(value):
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _table(*groups: Iterable[Column]) -> dict[str, Column]:
    return {column.name: column for group in groups for column in group}


_KH = "m⁴ MPa⁻¹ s⁻¹"
_KS = "m² MPa⁻¹ s⁻¹"

# fmt: off
# ruff: noqa: E501
_SHAPE = [
    Column("area_um2", "Area", "µm²", "Lumen area.", roxas="LA"),
    Column("perimeter_um", "Perimeter", "µm", "Length of the outline."),
    Column("diameter_um", "Diameter", "µm", "Diameter of the circle of equal area."),
    Column("major_axis_um", "Major axis", "µm", "Long axis of the ellipse with the same second moments."),
    Column("minor_axis_um", "Minor axis", "µm", "Short axis of that ellipse."),
    Column("aspect", "Aspect", "", "Major axis over minor axis.", roxas="ASP"),
    Column("orientation_deg", "Orientation", "°", "Major axis against the image's horizontal, anticlockwise, 0 to 180."),
    Column("eccentricity", "Eccentricity", "", "Of that ellipse; 0 for a circle."),
    Column("circularity", "Circularity", "", "4πA/P²; 1 for a circle."),
    Column("solidity", "Solidity", "", "Area over the area of the convex hull."),
    Column("x_mm", "x", "mm", "Centroid, from the image's left edge."),
    Column("y_mm", "y", "mm", "Centroid, from the image's top edge; negative downwards."),
]
_RING = Column("ring", "Ring", "", "Ring number, counted from the pith side.", "Int64")
_YEAR = Column("year", "Year", "", "Calendar year of the ring; empty if undated.", "Int64", "YEAR")
_DENSITY = Column("density_mm2", "Vessel density", "mm⁻²", "Vessels per net area, corrected for cut vessels.", roxas="CD")
_LUMEN = Column("lumen_fraction", "Lumen fraction", "", "Share of the net area that is vessel lumen, 0 to 1.", roxas="RCTA")
_COUNT = Column("vessel_count", "Vessels", "", "Vessels centred here and not excluded, cut ones included; uncorrected.", "int64", "CNO")
_AREA = Column("area_mm2", "Net area", "mm²", "Gross area less the excluded area.", roxas="RA")
_MEAN_AREA = Column("mean_area_um2", "Mean vessel area", "µm²", "Weighted mean of the uncut vessels.", roxas="MLA")
_DH = Column("dh_um", "Hydraulic diameter", "µm", "Conductance-weighted mean, ΣD⁵/ΣD⁴.", roxas="DH")
_SPECIFIC = Column("ks", "Ks", _KS, "Specific conductivity: Kh over the net area.")
_AREAS = [
    Column("gross_area_mm2", "Gross area", "mm²", "Area inside the image and the wood outline."),
    Column("excluded_area_mm2", "Excluded area", "mm²", "Part of the gross area under exclusions."),
    _AREA,
]
_ANATOMY = [
    _COUNT,
    Column("cut_count", "Cut vessels", "", "Those of the count that are cut, whose sizes are not used.", "int64"),
    _DENSITY,
    _LUMEN,
    _MEAN_AREA,
    Column("median_area_um2", "Median vessel area", "µm²", "Weighted median of the uncut vessels."),
    Column("p95_area_um2", "95th percentile area", "µm²", "Weighted 95th percentile of the uncut vessels."),
    Column("min_area_um2", "Least vessel area", "µm²", "Smallest uncut vessel.", roxas="MINLA"),
    Column("max_area_um2", "Greatest vessel area", "µm²", "Largest uncut vessel.", roxas="MAXLA"),
    Column("mean_diameter_um", "Mean vessel diameter", "µm", "Weighted mean of the equal-area diameters."),
    _DH,
    Column("dh_mean_um", "Mean hydraulic diameter", "µm", "Diameter of the vessel of mean conductance, (ΣD⁴/N)^¼.", roxas="DH2"),
    Column("kh", "Kh", _KH, "Theoretical conductivity of the net area, by the exact elliptical Poiseuille law."),
    _SPECIFIC,
    Column("kh_roxas", "KH as in ROXAS", _KH, "As Kh, by ROXAS's formula.", roxas="KH"),
    Column("ks_roxas", "KS as in ROXAS", _KS, "As Ks, by ROXAS's formula.", roxas="KS"),
    Column("grouping_index", "Grouping index", "", "Vessels per group, a solitary vessel being a group.", roxas="RVGI"),
    Column("solitary_fraction", "Solitary fraction", "", "Share of the vessels that are solitary, 0 to 1.", roxas="RVSF"),
    Column("mean_group_size", "Mean group size", "", "Mean size of the groups of two or more.", roxas="RGSGV"),
    Column("vulnerability_index", "Vulnerability index", "µm mm²", "Carlquist's: mean vessel diameter over vessel density."),
]
_SEASONS = [
    column
    for prefix, part in (("ew", "Earlywood"), ("lw", "Latewood"))
    for column in (
        Column(f"{prefix}_vessel_count", f"{part} vessels", "", f"{part} vessels, uncorrected.", "Int64"),
        Column(f"{prefix}_density_mm2", f"{part} density", "mm⁻²", f"{part} vessels per net area of the whole ring."),
        Column(f"{prefix}_mean_area_um2", f"{part} mean area", "µm²", f"Mean area of the {part.lower()} vessels."),
        Column(f"{prefix}_dh_um", f"{part} hydraulic diameter", "µm", f"ΣD⁵/ΣD⁴ of the {part.lower()} vessels."),
        Column(f"{prefix}_kh", f"{part} Kh", _KH, f"Kh of the {part.lower()} vessels."),
    )
]

SHAPE_COLUMNS = _table(_SHAPE)

VESSEL_COLUMNS = _table(
    [
        Column("vessel_id", "Vessel", "", "Stable number within the section.", "Int64", "CID"),
        Column("origin", "Origin", "", "model, mask or user.", "string"),
    ],
    _SHAPE,
    [
        Column("confidence", "Confidence", "", "The model's, 0 to 1; empty for other vessels."),
        Column("on_edge", "On image edge", "", "Reaches the edge of the image.", "bool"),
        Column("excluded", "Excluded", "", "Centred in an exclusion or outside the wood; enters no statistic.", "bool"),
        Column("cut", "Cut", "", "Reaches the image edge, the wood's edge or an exclusion; its size is not used.", "boolean"),
        Column("weight", "Weight", "", "How many vessels this one stands for, making up for cut ones; 0 if cut or excluded."),
        _RING,
        _YEAR,
        Column("position_um", "Position in ring", "µm", "Distance from the centroid to the inner boundary.", roxas="RADDISTR"),
        Column("relative_position", "Relative position", "", "That distance over the sum of the distances to both boundaries, 0 to 1.", roxas="RRADDISTR"),
        Column("earlywood", "Earlywood", "", "Earlywood by the chosen threshold of size or position.", "boolean"),
        Column("radial_diameter_um", "Radial diameter", "µm", "Central chord of the equal-area ellipse, across the ring.", roxas="DRAD"),
        Column("tangential_diameter_um", "Tangential diameter", "µm", "The same, along the ring.", roxas="DTAN"),
        Column("radial_angle_deg", "Angle to radius", "°", "Major axis against the radial direction, 0 to 90.", roxas="MAJAX"),
        Column("dh_um", "Hydraulic diameter", "µm", "√(8a²b²/(a²+b²)), from the semi-axes of the equal-area ellipse.", roxas="DH"),
        Column("kh", "Kh", _KH, "Exact Poiseuille conductivity of that ellipse."),
        Column("kh_roxas", "KH as in ROXAS", _KH, "ROXAS's approximation of it, lower for elongated vessels.", roxas="KH"),
        Column("group", "Group", "", "Number shared by vessels whose lumina lie within the grouping distance.", "Int64"),
        Column("group_size", "Group size", "", "Vessels in that group; 1 if solitary.", "Int64", "NBRNO"),
        Column("neighbour_id", "Nearest in group", "", "The vessel of that group whose lumen is nearest.", "Int64", "NBRID"),
        Column("neighbour_gap_um", "Gap to it", "µm", "Shortest distance between the two outlines.", roxas="NBRDST"),
    ],
)

RING_COLUMNS = _table(
    [
        _RING,
        _YEAR,
        Column("complete", "Complete", "", "A boundary lies on both sides.", "bool"),
        Column("flags", "Flags", "", "Quality flags, separated by spaces.", "string"),
        Column("width_um", "Ring width", "µm", "Mean width; 0 for a missing ring, empty for an incomplete one.", roxas="MRW"),
        Column("min_width_um", "Least width", "µm", "Least local width; 0 where the ring wedges out.", roxas="MINRW"),
        Column("max_width_um", "Greatest width", "µm", "Greatest local width.", roxas="MAXRW"),
        Column("length_mm", "Ring length", "mm", "Gross area over mean width: the tangential length measured."),
    ],
    _AREAS,
    _ANATOMY,
    [Column("kh_per_mm", "Kh per mm", f"{_KH} mm⁻¹", "Conductivity of one millimetre of ring length: Ks times width.")],
    _SEASONS,
)

PROFILE_COLUMNS = _table(
    [
        _RING,
        _YEAR,
        Column("sector", "Sector", "", "Band of equal relative position, from 1 on the pith side.", "int64"),
        Column("relative_position", "Relative position", "", "Middle of the band, 0 to 1."),
        _AREA, _COUNT, _DENSITY, _LUMEN, _MEAN_AREA, _DH, _SPECIFIC,
    ],
)

SUMMARY_COLUMNS = _table(
    [
        Column("complete_rings", "Complete rings", "", "Missing rings included.", "int64"),
        Column("first_year", "First year", "", "Year of the first complete ring.", "Int64"),
        Column("last_year", "Last year", "", "Year of the last complete ring.", "Int64"),
        Column("mean_width_um", "Mean ring width", "µm", "Mean over the complete rings."),
    ],
    _AREAS,
    _ANATOMY,
)
# fmt: on

TABLES = {
    "vessels": VESSEL_COLUMNS,
    "rings": RING_COLUMNS,
    "profiles": PROFILE_COLUMNS,
    "summary": SUMMARY_COLUMNS,
}
