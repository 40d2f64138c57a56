"""The algorithms. Each one's docstring is its help text."""

from __future__ import annotations

from typing import ClassVar

from ..vocabulary import FORMATS
from . import parameters as p
from .base import Algorithm
from .parameters import Parameter

_VESSELS = {"VESSEL_COUNT": "Vessels"}
_RINGS = {**_VESSELS, "RING_COUNT": "Complete rings"}


class Segment(Algorithm):
    """Finds and measures the vessels in a micrograph of wood.

    The result is a section file: a GeoPackage in millimetres that holds all work on the image. Open it in
    the Xylem panel to draw rings and correct vessels.

    The pixel size is a scale bar's length in µm divided by its length in pixels.
    """

    NAME, TITLE, METHOD = "segment", "Segment vessels", "segment"
    LAYERS, NUMBERS = ("vessels",), _VESSELS

    def parameters(self) -> list[Parameter]:
        return [*p.image(), *p.network(), *p.new_section()]


class VesselsFromMask(Algorithm):
    """Measures the vessels of a mask that was made elsewhere, without running the model.

    The mask has the image's size. It may be binary (0 and 1, or 0 and 255), or have a number or a colour
    for each vessel. The result is a section file like that of “Segment vessels”.
    """

    NAME, TITLE, METHOD = "vesselsfrommask", "Vessels from mask", "segment"
    LAYERS, NUMBERS = ("vessels",), _VESSELS

    def parameters(self) -> list[Parameter]:
        return [*p.image(), p.mask(), *p.new_section()]


class Suggest(Algorithm):
    """Proposes ring boundaries, the pith side and damaged areas for a section file.

    Suggestions go into layers of their own and enter no statistic until you accept them, in the Xylem
    panel or with the option here. What you have drawn is never changed.
    """

    NAME, TITLE, METHOD = "suggest", "Suggest boundaries and damage", "suggest"
    LAYERS = ("suggested_boundaries", "suggested_exclusions")
    NUMBERS: ClassVar = {"BOUNDARY_COUNT": "Boundaries", "EXCLUSION_COUNT": "Damaged areas"}

    def parameters(self) -> list[Parameter]:
        return [p.section(), p.switch("ACCEPT", "Accept all suggestions unseen")]


class RingStatistics(Algorithm):
    """Measures each ring of a section file, and stores the results in that file.

    It uses the boundaries, exclusions and pith that the file holds, and any that you give here, which must be
    in the section's coordinates or in pixels. Open boundaries need the pith's side or two dates, since the
    direction of growth is never guessed.
    """

    NAME, TITLE, METHOD = "ringstatistics", "Ring statistics", "measure"
    LAYERS, NUMBERS = ("rings", "vessels"), _RINGS

    def parameters(self) -> list[Parameter]:
        return [p.section(), *p.rings()]


class Analyze(Algorithm):
    """Goes from a micrograph to ring statistics and a report in one run.

    It does “Segment vessels”, “Ring statistics” and “Report”, and puts the report beside the section file.
    Rings come from the boundaries given here, or from suggestions if you accept them. Without either, the
    section is measured as a whole.
    """

    NAME, TITLE, METHOD = "analyze", "Whole analysis", "analyze"
    LAYERS, NUMBERS = ("rings", "vessels"), _RINGS

    def parameters(self) -> list[Parameter]:
        accept = p.switch("ACCEPT_SUGGESTIONS", "Use suggested boundaries and damaged areas unseen")
        return [*p.image(), accept, *p.rings(), *p.network(), *p.new_section()]


class Export(Algorithm):
    """Writes the measurements of one or more section files for other programs.

    csv and xlsx are tables of rings and vessels with units. roxas is the text files of classic ROXAS. rwl is
    a Tucson file of ring width, or of another ring variable. mask is an image with a number for each vessel.
    """

    NAME, TITLE, METHOD = "export", "Export", "export"

    def parameters(self) -> list[Parameter]:
        kinds = [
            f"{kind['title']} (*{suffix})" for kind in FORMATS.values() for suffix in kind["suffixes"][:1]
        ]
        return [
            p.sections(),
            p.one_of("FORMAT", "Format", list(FORMATS)),
            *p.advanced(
                p.text("VARIABLE", "Tucson variable (a ring column; width_um if empty)"),
                p.number("SCALE", "Tucson scale"),
            ),
            p.destination("Exported file", ";;".join(kinds)),
        ]


class Report(Algorithm):
    """Writes one self-contained web page about a section file.

    It has the overlay, the series by year, size distributions, intra-ring profiles, flags and settings.
    """

    NAME, TITLE, METHOD = "report", "Report", "report"

    def parameters(self) -> list[Parameter]:
        return [p.section(), p.destination("Report", "Web pages (*.html)")]


class Teach(Algorithm):
    """Learns in seconds from your corrections, and applies that to the vessels that you have not touched.

    It learns from deleted and drawn vessels, reviewed areas, and your answers in the Xylem panel. Give all
    sections of a study, and each follows what you have taught on any of them. The lesson is stored, holds
    when you segment again, and can be forgotten.
    """

    NAME, TITLE, METHOD = "teach", "Teach from corrections", "teach"
    REWRITES_INPUT = True
    NUMBERS: ClassVar = {"SET_ASIDE": "Vessels set aside", "BROUGHT_IN": "Vessels brought in"}

    def parameters(self) -> list[Parameter]:
        return [p.sections(), p.switch("FORGET", "Forget the lesson instead")]


class FineTune(Algorithm):
    """Trains a copy of the model on your corrections, for wood that it gets wrong.

    Correct every vessel in some area of a section and mark that area as reviewed. A part of it is held out,
    and the log compares the two models there. Give the new model to “Segment vessels”.

    This needs the set-up with GPU support and fine-tuning. It also runs without a GPU.
    """

    NAME, TITLE, METHOD = "finetune", "Fine-tune the model", "fine_tune"
    NUMBERS: ClassVar = {"F1_BEFORE": "Vessel F1 before", "F1_AFTER": "Vessel F1 after"}

    def parameters(self) -> list[Parameter]:
        minutes = p.number("MINUTES", "Minutes of training", 5)
        return [
            p.sections(),
            minutes,
            p.model("Model to start from (the default if empty)"),
            p.destination("New model", "Xylem models (*.onnx)"),
        ]


ALGORITHMS = (Segment, VesselsFromMask, Suggest, RingStatistics, Analyze, Export, Report, Teach, FineTune)
