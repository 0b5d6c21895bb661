"""The segmenter's peer: a random forest of 50 full trees on scikit-image's multiscale features."""

import numpy as np
from scipy import ndimage
from skimage import feature
from sklearn.ensemble import RandomForestClassifier

SMOOTHINGS = (0, 2, 6)
"""The deviations, in pixels, of the Gaussians that are tried on the probabilities."""


def features(image: np.ndarray) -> np.ndarray:
    return feature.multiscale_basic_features(
        np.asarray(image),
        sigma_min=0.5,
        sigma_max=8,
        channel_axis=-1 if image.ndim == 3 else None,
        workers=1,
    )


def train(described: np.ndarray, strokes: np.ndarray) -> RandomForestClassifier:
    stroked = strokes > 0
    return RandomForestClassifier(50, random_state=0).fit(described[stroked], strokes[stroked])


def probabilities(forest: RandomForestClassifier, described: np.ndarray) -> np.ndarray:
    shares = forest.predict_proba(described.reshape(-1, described.shape[-1]))
    return shares.reshape(*described.shape[:2], -1).astype(np.float32)


def labels(forest: RandomForestClassifier, shares: np.ndarray, smoothing: float) -> np.ndarray:
    smoothed = ndimage.gaussian_filter(shares, (smoothing, smoothing, 0))
    return forest.classes_[smoothed.argmax(axis=-1)]


def segment(image: np.ndarray, strokes: np.ndarray, smoothing: float = 2) -> np.ndarray:
    """Learn from an image's strokes and label it, with features that are computed once."""
    described = features(image)
    forest = train(described, strokes)
    return labels(forest, probabilities(forest, described), smoothing)
