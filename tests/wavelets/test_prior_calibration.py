import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texgeo
from oracles.images import texture
from texgeo import IntrinsicPriorClassifier, WaveletGGD, WaveletSIRV


def overlapping(rng, count):
    """Return images of three classes whose grains overlap, and their labels."""
    labels = np.arange(count) % 3
    grains = 0.8 * np.exp(0.2 * labels + 0.15 * rng.standard_normal(count))
    return [texture((24, 24), i, (grain, 0.8)) for i, grain in enumerate(grains)], labels


@pytest.mark.parametrize("describe", [WaveletSIRV(), WaveletGGD()], ids=repr)
def test_confidence_matches_accuracy(rng, describe):
    images, labels = overlapping(rng, 900)
    X = describe.transform(images)
    model = IntrinsicPriorClassifier().fit(X[:150], labels[:150]).calibrate(X[:150], labels[:150])
    probabilities, accuracy = model.calibrated_proba(X[150:]), model.score(X[150:], labels[150:])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X[150:]))
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)
    assert model.predict_proba(X[150:]).max(axis=1).mean() > accuracy + 0.1
    assert_allclose(model.calibrated_proba(X[150]), probabilities[0])


def test_copies_within_a_group_do_not_inflate_confidence(rng):
    images, labels = overlapping(rng, 9)
    copies = np.repeat(images, 10, axis=0)
    X = WaveletSIRV().transform(copies + 0.01 * copies.std() * rng.standard_normal(copies.shape))
    y = np.repeat(labels, 10)
    model = IntrinsicPriorClassifier(n_centroids=3).fit(X, y)
    by_group = model.calibrate(X, y, np.repeat(range(9), 10)).exponent_
    assert by_group < model.calibrate(X, y).exponent_


def test_one_image_a_class_gives_usable_probabilities(rng):
    X = WaveletGGD().transform(overlapping(rng, 6)[0])
    model = IntrinsicPriorClassifier().fit(X[:3], range(3)).calibrate(X[:3], range(3))
    assert_allclose(model.calibrated_proba(X[:3]), np.eye(3), atol=1e-6)
    assert model.calibrated_proba(X[3:]).max() < 0.999


@pytest.mark.data
@pytest.mark.parametrize("method", ["sirv", "ggd"])
def test_the_probability_column_on_real_files(data, method):
    files = texgeo.read_dataset(data / "classes/eurosat")
    model = texgeo.train(type(files)(files.paths[::3], files.labels[::3]), method)
    truth = {str(path): label for path, label in zip(files.paths, files.labels, strict=True)}
    rows = list(texgeo.predict_files(model, files.paths[1::3] + files.paths[2::3]))
    accuracy = np.mean([row["label"] == truth[row["path"]] for row in rows])
    assert np.mean([row["probability"] for row in rows]) == pytest.approx(accuracy, abs=0.08)
