"""The section file: one GeoPackage that holds all work on one image."""

from xylem_core.section.images import open_section_image, relink_image
from xylem_core.section.model import Section, SectionInfo
from xylem_core.section.reading import iter_outlines, iter_vessels, read_info, read_section, read_table
from xylem_core.section.store import check_writable, editor_consents
from xylem_core.section.writing import recalibrate, update_section, write_section, write_segmentation

__all__ = [
    "Section",
    "SectionInfo",
    "check_writable",
    "editor_consents",
    "iter_outlines",
    "iter_vessels",
    "open_section_image",
    "read_info",
    "read_section",
    "read_table",
    "recalibrate",
    "relink_image",
    "update_section",
    "write_section",
    "write_segmentation",
]
