"""Scores of a segmentation against the truth: by pixel, by filament, by vessel and by ring boundary."""

from xylem_core.evaluation.boundaries import boundary_scores
from xylem_core.evaluation.filaments import disc_region, filament_scores
from xylem_core.evaluation.pixels import confusion_matrix, normalised, pixel_scores
from xylem_core.evaluation.vessels import Comparison, compare_vessels

__all__ = [
    "Comparison",
    "boundary_scores",
    "compare_vessels",
    "confusion_matrix",
    "disc_region",
    "filament_scores",
    "normalised",
    "pixel_scores",
]
