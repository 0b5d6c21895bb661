"""Metrics, kernel ridge regression and calibration, for vectors of any origin."""
