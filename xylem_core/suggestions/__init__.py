"""Proposed ring boundaries and damaged areas, for the user to confirm."""
