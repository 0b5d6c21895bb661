"""Estimators that give labels."""
