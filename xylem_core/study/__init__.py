"""A whole study: many images, one set of tables."""
