"""Vectors that describe an image, or each of its cells."""
