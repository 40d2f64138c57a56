"""The public functions, which the commands and the QGIS engine call."""
