"""The export formats, by the core's names for them."""

from typing import NamedTuple


class Format(NamedTuple):
    title: str
    suffix: str  # empty for a folder of files
    contents: str


FORMATS = {
    "xlsx": Format("Excel workbook", ".xlsx", "Rings, vessels, profiles and summary, with units"),
    "csv": Format("CSV tables", ".csv", "The same tables, one file each"),
    "roxas": Format("ROXAS text files", "", "For R scripts that read classic ROXAS output"),
    "rwl": Format("Tucson ring widths", ".rwl", "For dplR, COFECHA and the like; needs years"),
    "mask": Format("Label mask", ".tif", "An image with a number for each vessel"),
}
