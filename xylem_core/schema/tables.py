"""The four tables of a section, put together from the columns of every cell type."""

from xylem_core.schema.cells import CELL_COLUMNS, FLAG_LIST, RING, YEAR
from xylem_core.schema.columns import Column, by_name
from xylem_core.schema.vessels import KH, VESSEL

CELL_TYPES = (VESSEL,)
SEASONS = {"ew": "earlywood", "lw": "latewood"}

_STATISTICS = [column for kind in CELL_TYPES for column in kind.statistics.values()]
_SEASONAL = [
    column._replace(
        name=f"{prefix}_{column.name}",
        label=column.label.format(Part=part.title()),
        meaning=column.meaning.format(Part=part.title(), part=part),
    )
    for prefix, part in SEASONS.items()
    for kind in CELL_TYPES
    for column in kind.seasonal.values()
]

# fmt: off
# ruff: noqa: E501
_AREA = Column("area_mm2", "Net area", "mm²", "Gross area less the excluded area.", roxas="RA")
_AREAS = [
    Column("gross_area_mm2", "Gross area", "mm²", "Area inside the image and the wood outline."),
    Column("excluded_area_mm2", "Excluded area", "mm²", "Part of the gross area under exclusions."),
    _AREA,
]
VESSEL_COLUMNS = CELL_COLUMNS | {name: column for kind in CELL_TYPES for name, column in kind.columns.items()}
RING_COLUMNS = by_name(
    RING,
    YEAR,
    Column("complete", "Complete", "", "A boundary lies on both sides.", "bool"),
    FLAG_LIST,
    Column("width_um", "Ring width", "µm", "Mean width; 0 for a missing ring, empty for an incomplete one.", roxas="MRW"),
    Column("min_width_um", "Least width", "µm", "Least local width; 0 where the ring wedges out, empty across a gap.", roxas="MINRW"),
    Column("max_width_um", "Greatest width", "µm", "Greatest local width; empty across a gap.", roxas="MAXRW"),
    Column("length_mm", "Ring length", "mm", "Gross area over mean width: the tangential length measured."),
    *_AREAS,
    *_STATISTICS,
    Column("kh_per_mm", "Kh per mm", f"{KH} mm⁻¹", "Conductivity of one millimetre of ring length: Ks times width."),
    *_SEASONAL,
)
PROFILE_COLUMNS = by_name(
    RING,
    YEAR,
    Column("sector", "Sector", "", "Band of equal relative position, from 1 on the pith side.", "int64"),
    Column("relative_position", "Relative position", "", "Middle of the band, 0 to 1."),
    _AREA,
    *(kind.statistics[name] for kind in CELL_TYPES for name in kind.profiled),
    FLAG_LIST,
)
SUMMARY_COLUMNS = by_name(
    Column("complete_rings", "Complete rings", "", "Missing rings included.", "int64"),
    Column("first_year", "First year", "", "Year of the first complete ring.", "Int64"),
    Column("last_year", "Last year", "", "Year of the last complete ring.", "Int64"),
    Column("mean_width_um", "Mean ring width", "µm", "Mean over the complete rings."),
    *_AREAS,
    *_STATISTICS,
    FLAG_LIST,
)
TABLES = {"vessels": VESSEL_COLUMNS, "rings": RING_COLUMNS, "profiles": PROFILE_COLUMNS, "summary": SUMMARY_COLUMNS}
