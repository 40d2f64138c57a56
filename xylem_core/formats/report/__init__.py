"""The HTML page about one section."""
