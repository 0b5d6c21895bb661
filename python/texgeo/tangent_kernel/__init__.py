"""The illumination-robust tangent kernel."""
