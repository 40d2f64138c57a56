"""The panel, one page for each step of the work."""
