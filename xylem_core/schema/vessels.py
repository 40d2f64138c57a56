"""The vessel as a cell type: its own columns, and how a ring sums them up."""

from xylem_core.schema.cells import CellType
from xylem_core.schema.columns import Column, Summary, by_name

# fmt: off
# ruff: noqa: E501
KH = "m⁴ MPa⁻¹ s⁻¹"
_KS = "m² MPa⁻¹ s⁻¹"

_COLUMNS = by_name(
    Column("dh_um", "Hydraulic diameter", "µm", "√(8a²b²/(a²+b²)), from the semi-axes of the ellipse of the completed area.", roxas="DH"),
    Column("kh", "Kh", KH, "Exact Poiseuille conductivity of that ellipse."),
    Column("kh_roxas", "KH as in ROXAS", KH, "ROXAS's approximation of it, lower for elongated vessels.", roxas="KH"),
    Column("group", "Group", "", "Number shared by vessels whose lumina lie within the grouping distance.", "Int64"),
    Column("group_size", "Group size", "", "Vessels in that group; 1 if solitary.", "Int64", "NBRNO"),
    Column("neighbour_id", "Nearest in group", "", "The vessel of that group whose lumen is nearest.", "Int64", "NBRID"),
    Column("neighbour_gap_um", "Gap to it", "µm", "Shortest distance between the two outlines.", roxas="NBRDST"),
)
_STATISTICS = by_name(
    Column("vessel_count", "Vessels", "", "Vessels centred here and not excluded, cut ones included; uncorrected.", "int64", "CNO", summary=Summary("count")),
    Column("cut_count", "Cut vessels", "", "Those of the count that are cut.", "int64", summary=Summary("cut count")),
    Column("density_mm2", "Vessel density", "mm⁻²", "Vessels per net area, each by its weight.", roxas="CD", summary=Summary("density")),
    Column("lumen_fraction", "Lumen fraction", "", "Share of the net area that is seen to be vessel lumen, 0 to 1.", roxas="RCTA", summary=Summary("cover", "lumen_um2")),
    Column("mean_area_um2", "Mean vessel area", "µm²", "Weighted mean of the completed areas.", roxas="MLA", summary=Summary("mean")),
    Column("median_area_um2", "Median vessel area", "µm²", "Their weighted median.", summary=Summary("median")),
    Column("p95_area_um2", "95th percentile area", "µm²", "Their weighted 95th percentile.", summary=Summary("95th percentile")),
    Column("min_area_um2", "Least vessel area", "µm²", "Smallest uncut vessel.", roxas="MINLA", summary=Summary("least")),
    Column("max_area_um2", "Greatest vessel area", "µm²", "Largest uncut vessel.", roxas="MAXLA", summary=Summary("greatest")),
    Column("mean_diameter_um", "Mean vessel diameter", "µm", "Weighted mean of the equal-area diameters.", summary=Summary("mean diameter")),
    Column("dh_um", "Hydraulic diameter", "µm", "Conductance-weighted mean, ΣD⁵/ΣD⁴.", roxas="DH", summary=Summary("conductance-weighted mean", "dh_um")),
    Column("dh_mean_um", "Mean hydraulic diameter", "µm", "Diameter of the vessel of mean conductance, (ΣD⁴/N)^¼.", roxas="DH2", summary=Summary("fourth-power mean", "dh_um")),
    Column("kh", "Kh", KH, "Theoretical conductivity of the net area, by the exact elliptical Poiseuille law.", summary=Summary("sum", "kh")),
    Column("ks", "Ks", _KS, "Specific conductivity: Kh over the net area.", summary=Summary("sum per m²", "kh")),
    Column("kh_roxas", "KH as in ROXAS", KH, "As Kh, by ROXAS's formula.", roxas="KH", summary=Summary("sum", "kh_roxas")),
    Column("ks_roxas", "KS as in ROXAS", _KS, "As Ks, by ROXAS's formula.", roxas="KS", summary=Summary("sum per m²", "kh_roxas")),
    Column("grouping_index", "Grouping index", "", "Vessels per group, a solitary vessel being a group.", roxas="RVGI", summary=Summary("cells per group", "group")),
    Column("solitary_fraction", "Solitary fraction", "", "Share of the vessels that are solitary, 0 to 1.", roxas="RVSF", summary=Summary("solitary share", "group")),
    Column("mean_group_size", "Mean group size", "", "Mean size of the groups of two or more.", roxas="RGSGV", summary=Summary("cells per multiple", "group")),
    Column("vulnerability_index", "Vulnerability index", "µm mm²", "Carlquist's: mean vessel diameter over vessel density.", summary=Summary("mean diameter over density")),
)
_SEASONAL = by_name(
    Column("vessel_count", "{Part} vessels", "", "{Part} vessels, uncorrected.", "Int64"),
    Column("density_mm2", "{Part} density", "mm⁻²", "{Part} vessels per net area of the whole ring."),
    Column("mean_area_um2", "{Part} mean area", "µm²", "Mean area of the {part} vessels."),
    Column("dh_um", "{Part} hydraulic diameter", "µm", "ΣD⁵/ΣD⁴ of the {part} vessels."),
    Column("kh", "{Part} Kh", KH, "Kh of the {part} vessels."),
)
_PROFILED = ("vessel_count", "density_mm2", "lumen_fraction", "mean_area_um2", "dh_um", "ks")

VESSEL = CellType(_COLUMNS, _STATISTICS, _PROFILED, _SEASONAL)
