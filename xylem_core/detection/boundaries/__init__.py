"""Suggested ring boundaries and the pith, for the user to confirm."""
