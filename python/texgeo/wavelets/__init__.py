"""Wavelet signatures, their geometry and the intrinsic prior."""
