"""Synthetic textures."""

import numpy as np
from scipy.ndimage import gaussian_filter


def texture(shape=(48, 48), seed=0, blur=(0.9, 0.6)):
    """Return a correlated, heavy-tailed image with values from 0 to 255."""
    rng = np.random.default_rng(seed)
    grain = gaussian_filter(rng.standard_normal(shape), blur)
    values = grain * np.exp(4 * gaussian_filter(rng.standard_normal(shape), 3))
    return 255 * (values - values.min()) / np.ptp(values)
