import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from oracles import segmenter as oracle
from oracles.images import texture
from texgeo import _core
from texgeo.images.batches import as_image

pytestmark = pytest.mark.kernel
SHAPES = [(1, 1), (30, 7), (131, 263)]


def scene(shape, channels):
    """Return an image, its levels, and its grey values and bands at those levels."""
    image = np.dstack([texture((131, 263), c)[: shape[0], : shape[1]] for c in range(channels)])
    scaled = (image - 120) / 40
    runs = np.array_split(scaled, min(channels, 32), axis=2) if channels > 1 else []
    bands = [run.mean(axis=2) for run in runs]
    return as_image(image), np.tile([120.0, 40], (1 + len(bands), 1)), scaled.mean(axis=2), bands


@pytest.mark.parametrize(
    ("shape", "channels"), [*zip(SHAPES, (3, 2, 1), strict=True), ((40, 50), 64)]
)
def test_pixel_features(rng, shape, channels):
    image, levels, grey, bands = scene(shape, channels)
    expected = oracle.pixel_features(grey, bands).reshape(grey.size, -1)
    for count in (3, grey.size):
        pixels = rng.permutation(grey.size)[:count]
        assert_allclose(_core.pixel_features(image, levels, pixels), expected[pixels], atol=2e-5)


@pytest.mark.parametrize(("shape", "classes"), list(zip(SHAPES, (2, 20, 3), strict=True)))
def test_relaxation(rng, shape, classes):
    logits = 2 * rng.standard_normal((*shape, classes))
    potts = {"coupling": 3, "steps": 4, "neighbours": np.full(7, 1 / 7), "finish": [0.2, 0.6, 0.2]}
    assert_allclose(_core.relax_labels(logits, **potts), oracle.relax(logits, **potts), atol=1e-5)


@pytest.mark.parametrize("contrast", [0, 0.2])
@pytest.mark.parametrize(("shape", "classes"), list(zip(SHAPES, (2, 20, 5), strict=True)))
def test_pixel_probabilities(rng, shape, classes, contrast):
    image, levels, grey, bands = scene(shape, 3)
    cells = rng.dirichlet(np.ones(classes), [-(-side // 4) for side in shape])
    layers = {"hidden": rng.normal(0, 0.3, (13, 22)), "output": rng.normal(0, 0.3, (classes, 14))}
    blend = {"cell_weight": 0.7, "cell_floor": 0.01, "edge_contrast": contrast}
    labels, shares = _core.label_pixels(
        image,
        cells,
        levels=levels,
        bounds=[(-0.5, 0.7)] * 21,
        probabilities=True,
        **layers,
        **blend,
    )
    logits = oracle.network_logits(oracle.pixel_features(grey, bands).clip(-0.5, 0.7), **layers)
    logits += 0.7 * np.log(oracle.interpolate(cells, shape) + 0.01)
    logits = oracle.follow_edges(logits, grey, contrast) if contrast else logits
    assert_allclose(shares, special.softmax(logits, axis=-1), atol=1e-5)
    assert_array_equal(labels, shares.argmax(axis=-1))


def test_networks_learn_a_curved_border_from_the_other_folds(rng):
    points = rng.standard_normal((3000, 2))
    classes, folds = (points.prod(axis=1) > 0).astype(int), np.arange(3000) % 2
    given = np.where(folds == 0, 1 - classes, classes)
    networks = _core.train_pixel_networks(
        points, classes=given, folds=folds, fold_count=2, mixing=[0, 0]
    )
    right = [(oracle.network_logits(points, *n).argmax(axis=1) == classes).mean() for n in networks]
    assert right[0] > 0.95 and right[1] < 0.05
