"""Stripes and checkerboards, for which Tyler's estimator does not exist."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from oracles import wavelets as oracle
from oracles.images import texture
from texgeo import IntrinsicPriorClassifier, WaveletGGD, WaveletSIRV

pytestmark = pytest.mark.kernel

ROWS, COLUMNS = np.mgrid[:64, :64]
PATTERNS = {
    "rows": lambda width, shift: (ROWS + shift) // width % 2,
    "columns": lambda width, shift: (COLUMNS + shift) // width % 2,
    "checkerboard": lambda width, shift: ((ROWS + shift) // width + COLUMNS // width) % 2,
    "grating": lambda width, shift: np.sin((COLUMNS + 0.4 * ROWS + shift) / width),
}


@pytest.mark.parametrize("wavelet", ["db4", "haar"])
@pytest.mark.parametrize(
    ("pattern", "width"),
    [("rows", 1), ("columns", 4), ("rows", 16), ("checkerboard", 2), ("checkerboard", 4)],
)
def test_the_signature_is_the_sample_covariance(pattern, width, wavelet):
    image = PATTERNS[pattern](width, 0)
    index = int(pattern == "columns")
    subband = oracle.standardized_subbands(image, wavelet=wavelet)[index]
    columns = oracle.neighborhoods(subband, (3, 3))
    columns = columns[:, (abs(columns) > 2e-6).any(axis=0)]
    covariance = columns @ columns.T / columns.shape[1]
    covariance += 1e-3 * covariance.diagonal().mean() * np.eye(9)
    ours = WaveletSIRV(wavelet).transform(image)[index]
    assert oracle.record_error(ours, oracle.covariance_shape(covariance, 1)) < 5e-3


@pytest.mark.parametrize("describe", [WaveletSIRV(), WaveletGGD()], ids=repr)
def test_rounding_changes_no_label(describe):
    """A gain moves the rounding errors, as another instruction set does."""
    kinds = [(pattern, width) for pattern in PATTERNS.values() for width in (1, 4, 8)]
    images = np.array([pattern(width, shift) for pattern, width in kinds for shift in range(4)])
    labels = np.repeat(range(len(kinds)), 4)
    model = make_pipeline(describe, IntrinsicPriorClassifier()).fit(images, labels)
    expected = model.predict(images)
    assert (expected == labels).mean() > 0.9
    assert model.predict(1.7 * images + 0.3).tolist() == expected.tolist()


def test_a_tiled_texture_keeps_tylers_estimator():
    image = np.tile(texture((16, 16)), (6, 6))
    assert oracle.record_error(WaveletSIRV().transform(image), oracle.sirv_signature(image)) < 1e-3
