"""Plain data, declared once: the section, its layers, columns, flags and options."""
