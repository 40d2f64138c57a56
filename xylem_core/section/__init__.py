"""The section file: one GeoPackage that holds all work on one image."""

from xylem_core.section.model import Section, SectionInfo

__all__ = ["Section", "SectionInfo"]
