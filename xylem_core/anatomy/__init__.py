"""Shape, grouping, hydraulics and statistics: pure functions of cells and an area."""
