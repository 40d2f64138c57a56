"""The section file: one GeoPackage that holds all work on one image."""

from xylem_core.schema.section import Section, SectionInfo
from xylem_core.section.reading import iter_vessels, read_info, read_section, read_table
from xylem_core.section.writing import recalibrate, relink_image, update_section, write_section

__all__ = [
    "Section",
    "SectionInfo",
    "iter_vessels",
    "read_info",
    "read_section",
    "read_table",
    "recalibrate",
    "relink_image",
    "update_section",
    "write_section",
]
