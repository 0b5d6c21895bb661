"""Defect detection, from files to files."""
