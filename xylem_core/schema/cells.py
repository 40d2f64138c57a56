"""The cell table: the columns that every cell has, and what a cell type adds to them."""

from typing import NamedTuple

from xylem_core.schema.columns import Column, Columns, by_name


class CellType(NamedTuple):
    """All that the tables need to know about one kind of cell."""

    columns: Columns  # of each cell, besides CELL_COLUMNS
    statistics: Columns  # of a ring or a section, each with its `summary`
    profiled: tuple[str, ...]  # the statistics that profiles repeat for each sector
    seasonal: Columns  # those for earlywood and latewood; the label and meaning have a {part} to fill in


# fmt: off
# ruff: noqa: E501
SHAPE_COLUMNS = by_name(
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
)
RING = Column("ring", "Ring", "", "Ring number, counted from the pith side.", "Int64")
YEAR = Column("year", "Year", "", "Calendar year of the ring; empty if undated.", "Int64", "YEAR")
FLAG_LIST = Column("flags", "Flags", "", "Quality flags, separated by spaces.", "string")
CELL_COLUMNS = by_name(
    Column("vessel_id", "Vessel", "", "Stable number within the section.", "Int64", "CID"),
    Column("origin", "Origin", "", "model, mask or user.", "string"),
    *SHAPE_COLUMNS.values(),
    Column("confidence", "Confidence", "", "The model's, 0 to 1; empty for other vessels."),
    Column("on_edge", "On image edge", "", "Reaches the edge of the image.", "bool"),
    Column("excluded", "Excluded", "", "Ticked by you, or centred in an exclusion or outside the wood. It is not counted.", "bool"),
    Column("excluded_by", "Excluded by", "", "user or area; empty if it is not excluded.", "string"),
    Column("cut", "Cut", "", "Reaches the image edge, the wood's edge or an exclusion.", "boolean"),
    Column("weight", "Weight", "", "The share of it that is seen in the net area: 1 if whole, 0 if ticked as excluded."),
    Column("completed_area_um2", "Completed area", "µm²", "Area of the whole lumen: for a cut one, as completed from its uncut arc."),
    RING,
    YEAR,
    Column("position_um", "Position in ring", "µm", "Distance from the centroid to the inner boundary.", roxas="RADDISTR"),
    Column("relative_position", "Relative position", "", "That distance over the sum of the distances to both boundaries, 0 to 1.", roxas="RRADDISTR"),
    FLAG_LIST._replace(meaning="Those of its ring, or of the section if it is in none."),
    Column("earlywood", "Earlywood", "", "Earlywood by the chosen threshold of size or position.", "boolean"),
    Column("radial_diameter_um", "Radial diameter", "µm", "Central chord of the equal-area ellipse, across the ring.", roxas="DRAD"),
    Column("tangential_diameter_um", "Tangential diameter", "µm", "The same, along the ring.", roxas="DTAN"),
    Column("radial_angle_deg", "Angle to radius", "°", "Major axis against the radial direction, 0 to 90.", roxas="MAJAX"),
)
