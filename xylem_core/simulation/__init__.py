"""Simulated micrographs of wood whose vessels, rings and damage are known exactly."""

from xylem_core.simulation.scene import Scene, simulate_scene
from xylem_core.simulation.specimen import Specimen

__all__ = ["Scene", "Specimen", "simulate_scene"]
