import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate
from scipy.special import softmax
from sklearn.metrics import cohen_kappa_score

import texgeo
from oracles import geometry as oracle
from oracles.geometry import random_signatures
from oracles.images import texture
from oracles.wavelets import covariance_shape, scale_shape
from texgeo import IntrinsicPriorClassifier, TangentSpace, WaveletGGD, WaveletSIRV, centroid

each_family = pytest.mark.parametrize(("family", "d"), [("ggd", 2), ("sirv", 46)])
each_transformer = pytest.mark.parametrize("kind", [WaveletGGD, WaveletSIRV])
BLURS = [(1.2, 0.3), (0.3, 1.2), (0.6, 0.6)]


def describe(kind, classes, first_seed=0):
    images = [texture(seed=first_seed + i, blur=BLURS[c]) for i, c in enumerate(classes)]
    return kind().transform(images)


def two_spreads(family):
    parts = [random_signatures(family, 10, spread=0.1), random_signatures(family, 4, seed=1)]
    return parts, np.concatenate(parts), np.repeat([0, 1], [10, 4])


@each_family
def test_equations_8_14_and_15(family, d):
    parts, X, y = two_spreads(family)
    test = random_signatures(family, 50, spread=0.17, seed=2)
    centroids = np.stack([centroid(part) for part in parts])
    variances = np.array(
        [
            [j.mean() / d for j in oracle.subband_divergences(part, centroids[[c]])]
            for c, part in enumerate(parts)
        ]
    )
    model = IntrinsicPriorClassifier(shrinkage=0).fit(X, y)
    costs = oracle.costs(test, centroids, variances)
    assert_allclose(model.variances_, variances, rtol=1e-6)
    assert_array_equal(model.predict(test), costs.argmin(axis=1))
    assert_allclose(model.predict_proba(test), softmax(-costs, axis=1), atol=1e-4)
    nearest = oracle.jeffrey(test, centroids).argmin(axis=1)
    assert_array_equal(IntrinsicPriorClassifier("homoscedastic").fit(X, y).predict(test), nearest)
    assert np.any(nearest != costs.argmin(axis=1))


@each_family
def test_shrinkage_has_the_weight_of_two_samples(family, d):
    _, X, y = two_spreads(family)
    own = IntrinsicPriorClassifier(shrinkage=0).fit(X, y).variances_
    counts = np.array([[10], [4]])
    expected = (counts * own + 2 * own.mean(axis=0)) / (counts + 2)
    assert_allclose(IntrinsicPriorClassifier().fit(X, y).variances_, expected)


@pytest.mark.parametrize("shape", [0.6, 2.5])
@pytest.mark.parametrize("family", ["ggd", "sirv"])
def test_a_narrow_prior_integrates_to_one(family, shape):
    def records(first, second):
        first, second = first.reshape(-1, 1), shape * second.reshape(-1, 1)
        if family == "ggd":
            return scale_shape(first, second)
        return covariance_shape(first[..., None, None], second)

    model = IntrinsicPriorClassifier().fit(records(np.array([3.0]), np.ones(1)), [0])
    model.variances_[:] = 1e-5
    grid = np.linspace(0.85, 1.15, 301)
    density = np.exp(model.log_prior(records(*np.meshgrid(3 * grid, grid)))).reshape(301, 301)
    total = integrate.trapezoid(integrate.trapezoid(density, 3 * grid), shape * grid)
    assert total == pytest.approx(1, abs=2e-3)


def test_the_prior_s_normaliser_is_the_curvature_of_the_divergence():
    centre = random_signatures("sirv", 1, 1, side=3)
    rows, cols = np.tril_indices(3)

    def divergence(step):
        moved = centre.copy()
        moved["covariance"][0, 0, rows, cols] += step[:6]
        moved["covariance"][0, 0, cols, rows] = moved["covariance"][0, 0, rows, cols]
        moved["shape"] += 300 * step[6]
        return oracle.jeffrey(moved, centre).item()

    steps = 1e-5 * np.eye(7)
    metric = [
        [
            divergence(a + b) - divergence(a - b) + divergence(-a - b) - divergence(b - a)
            for b in steps
        ]
        for a in steps
    ]
    log_volume = np.linalg.slogdet(np.array(metric) / 8e-10)[1] / 2 - np.log(300)
    model = IntrinsicPriorClassifier().fit(centre, [0])
    expected = log_volume - 3.5 * np.log(2 * np.pi * model.variances_.item())
    assert model.log_prior(centre).item() == pytest.approx(expected, abs=0.02)


@each_transformer
@pytest.mark.parametrize("n_centroids", [1, 3])
@pytest.mark.parametrize("shrinkage", ["auto", 0])
def test_few_identical_or_flat_training_images_give_a_usable_model(kind, shrinkage, n_centroids):
    truth = np.repeat([0, 1], 5)
    test, pool = describe(kind, truth, 100), describe(kind, [0] * 10 + [1] * 10)
    flat = kind().transform(np.zeros((1, 20, 20)))
    for X, y in [
        (pool[[0, 10]], [0, 1]),
        (pool[[0, 0, 0, 10, 10]], [0, 0, 0, 1, 1]),
        (pool[:11], [0] * 10 + [1]),
        (pool[:12], [0] * 10 + [1] * 2),
        (np.concatenate([pool, flat]), [0] * 10 + [1] * 11),
        (np.concatenate([pool, flat]), [0] * 10 + [1] * 10 + [2]),
    ]:
        model = IntrinsicPriorClassifier(shrinkage=shrinkage, n_centroids=n_centroids).fit(X, y)
        assert_array_equal(model.predict(test), truth)
        assert_allclose(model.predict_proba(np.concatenate([test, flat])).sum(axis=1), 1)


@each_transformer
def test_several_centroids_find_the_textures_within_a_class(kind):
    textures, names = np.tile([0, 1, 2], 6), np.array(["mixed", "mixed", "plain"])
    X = describe(kind, textures)
    model = IntrinsicPriorClassifier(n_centroids=2).fit(X, names[textures])
    assert_array_equal(model.centroid_classes_, [0, 0, 1, 1])
    expected = np.stack([centroid(X[textures == t]) for t in (0, 1)])
    assert_allclose(texgeo.jeffrey(expected, model.centroids_[:2]).min(axis=1), 0, atol=1e-9)
    assert model.score(describe(kind, textures, 100), names[textures]) > 0.9
    again = IntrinsicPriorClassifier(n_centroids=2).fit(X, names[textures])
    assert_array_equal(again.centroids_, model.centroids_)


def test_a_long_batch_equals_its_parts():
    model = IntrinsicPriorClassifier().fit(random_signatures("ggd", 600), np.arange(600) // 2)
    X = random_signatures("ggd", 1300, seed=1)
    assert_array_equal(model.log_prior(X)[-3:], model.log_prior(X[-3:]))
    assert_array_equal(model.log_prior(X[-1]), model.log_prior(X[-3:])[-1])
    assert model.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize(
    "other",
    [
        random_signatures("ggd", 2),
        random_signatures("sirv", 2, 3),
        random_signatures("sirv", 2, 6, 4),
    ],
)
def test_signatures_of_another_family_or_size_are_refused(other):
    X = random_signatures("sirv", 2)
    for call in (
        IntrinsicPriorClassifier().fit(X, [0, 1]).predict,
        TangentSpace().fit(X).transform,
    ):
        with pytest.raises(ValueError, match="same settings"):
            call(other)


@pytest.mark.parametrize(
    "settings", [{"rule": "linear"}, {"shrinkage": -1}, {"shrinkage": "none"}, {"n_centroids": 0}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        IntrinsicPriorClassifier(**settings).fit(random_signatures("ggd", 2), [0, 1])


@each_transformer
def test_the_tangent_space_is_centred_on_the_textured_images(kind):
    X = describe(kind, [0, 1, 2])
    space = TangentSpace().fit(np.concatenate([X, kind().transform(np.ones((1, 9, 9)))]))
    assert_array_equal(space.reference_, centroid(X))
    assert_allclose(space.transform(space.reference_), 0, atol=1e-7)
    shapes = space.transform(X)[:, space.get_feature_names_out() == "subband_2_shape"]
    assert_allclose(shapes[:, 0], np.log(X["shape"][:, 2] / space.reference_["shape"][2]))


@pytest.mark.data
def test_kappa_on_vistex(data, rng):
    paths = sorted((data / "vistex40").glob("*/*.tif"))
    tiles = np.stack([texgeo.read_image(path) for path in paths])
    patches = tiles.reshape(-1, 2, 64, 2, 64, 3).swapaxes(2, 3).reshape(-1, 64, 64, 3)
    X, y = WaveletSIRV().transform(patches), np.repeat(np.arange(40), 64)
    for n_centroids, least in [(1, 0.80), (8, 0.91)]:
        kappas = []
        for _ in range(5):
            train = rng.permuted(np.tile(np.arange(64) < 32, (40, 1)), axis=1).ravel()
            model = IntrinsicPriorClassifier(n_centroids=n_centroids).fit(X[train], y[train])
            kappas.append(cohen_kappa_score(y[~train], model.predict(X[~train])))
        assert np.mean(kappas) > least
