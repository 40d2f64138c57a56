"""Simulated micrographs of wood whose vessels, rings and damage are known exactly."""

from .scene import Scene, simulate_scene

__all__ = ["Scene", "simulate_scene"]
