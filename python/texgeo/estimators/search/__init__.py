"""Neighbours and clusters among the vectors of images."""
