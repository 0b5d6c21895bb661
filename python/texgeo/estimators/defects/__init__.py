"""Finds defects, from good samples alone."""
