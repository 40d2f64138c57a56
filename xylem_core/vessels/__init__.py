"""Vessel outlines and what is measured on them."""
