"""A label for each image."""
