"""The child process of the QGIS plugin: `python -m xylem_core.engine`.

Each line on stdin is a request, {"version", "method", "parameters"}. It is answered on stdout by any number
of {"progress"} and {"note"} lines and then one {"result"} or {"error"}. Geometry is WKB in hexadecimal.
"""
