"""A label for each pixel."""
