"""Estimators that describe images, or turn one description into another."""
