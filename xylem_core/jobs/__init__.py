"""Whole jobs: the Python API, which the commands and the QGIS engine call."""
