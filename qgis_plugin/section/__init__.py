"""The open section: its layers, their edits, and their live measurement."""
