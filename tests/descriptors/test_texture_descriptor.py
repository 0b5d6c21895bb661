import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

import texgeo
from oracles.images import texture
from texgeo import TextureDescriptor
from texgeo.descriptors import texture as module

BLURS = [0.5, (0.4, 1.6), 1.8]
IMAGES = [texture((48, 40 + seed), seed, BLURS[seed % 3]) for seed in range(18)]
KINDS = np.arange(18) % 3


def precision(vectors, classes):
    nearest = np.argsort(cdist(vectors, vectors))[:, : np.bincount(classes).min()]
    return np.mean(classes[nearest] == classes[:, None])


def test_like_textures_are_nearest_whatever_their_gain():
    descriptor = TextureDescriptor().fit(iter(IMAGES))
    vectors = descriptor.transform(IMAGES)
    assert precision(vectors, KINDS) == 1
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, 1e-5)
    assert_allclose(descriptor.transform([x / 7 + 3 for x in IMAGES]), vectors, atol=1e-3)
    assert_array_equal(descriptor.transform(IMAGES[4]), vectors[4])
    assert len(descriptor.get_feature_names_out()) == vectors.shape[1] <= 1024


def test_colour_counts_and_grey_images_may_be_among_them(rng):
    tints = [(30, 0, 0), (0, 0, 30)]
    painted = [
        texture((40, 40), seed)[..., None] + rng.normal(tints[seed % 2], 2, (40, 40, 3))
        for seed in range(12)
    ]
    vectors = TextureDescriptor().fit_transform([*painted, *IMAGES])
    assert np.isfinite(vectors).all()
    assert precision(vectors[:12], np.arange(12) % 2) == precision(vectors[12:], KINDS) == 1


@pytest.mark.parametrize("images", [IMAGES[:1], [np.zeros((8, 8))] * 2])
def test_one_image_or_blank_ones_give_finite_vectors(images):
    assert np.isfinite(TextureDescriptor().fit(images).transform(IMAGES + images)).all()


def test_a_large_collection_is_sampled_evenly(monkeypatch):
    monkeypatch.setattr(module, "_MOST_IMAGES", 5)
    sampled, every_fourth = TextureDescriptor().fit(IMAGES), TextureDescriptor().fit(IMAGES[::4])
    assert_array_equal(sampled.whitening_, every_fourth.whitening_)


def test_bad_input_is_named():
    with pytest.raises(NotFittedError):
        TextureDescriptor().transform(IMAGES)
    with pytest.raises(ValueError, match="no image"):
        TextureDescriptor().fit([])
    with pytest.raises(texgeo.ImageError, match="image 1 is 4×9"):
        TextureDescriptor().fit([IMAGES[0], np.ones((4, 9))])
    with pytest.raises(texgeo.ImageError, match="image 1 has no valid pixel"):
        TextureDescriptor().fit([IMAGES[0], IMAGES[0] * np.nan])
    bands = np.dstack([texture((20, 20), seed) for seed in range(5)])
    with pytest.raises(texgeo.ImageError, match="image 1 has 5 spectral bands"):
        TextureDescriptor().fit([bands[..., :3]]).transform([IMAGES[0], bands])


@pytest.mark.data
def test_retrieval_on_vistex(data):
    dataset = texgeo.read_dataset(data / "vistex40")
    vectors = TextureDescriptor().fit_transform(list(map(texgeo.read_image, dataset.paths)))
    assert precision(vectors, np.unique(dataset.labels, return_inverse=True)[1]) > 0.975
