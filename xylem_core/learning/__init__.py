"""Simulated wood, training and evaluation."""
