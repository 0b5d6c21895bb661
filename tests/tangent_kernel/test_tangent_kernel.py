import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from scipy.signal import savgol_filter
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import NuSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from texgeo import Cooccurrence, NormalizeGain, TangentKernelSVC, gain_tangent
from texgeo.tangent_kernel import large_svm
from texgeo.tangent_kernel.metric import TangentMetric


def bell(ndim, bins, value_range, gain=1.0):
    """The density of a correlated Gaussian vector times `gain`, at the bin centres."""
    low, high = value_range
    z = (low + (np.indices((bins,) * ndim) + 0.5) * (high - low) / bins) / gain
    u = (z - (low + high) / 2) / (0.1 * (high - low))
    return np.exp(-0.4 * (u**2).sum(0) - 0.1 * (u[0] - u[-1]) ** 2) / gain**ndim


def textures(rng, count, alpha=0.5):
    """Three classes that differ in grain and contrast, under random gains, in [0, 1]."""
    labels = np.arange(count) % 3
    images = []
    for label in labels:
        noise = gaussian_filter(rng.normal(size=(48, 48)), (1, 2, 1)[label])
        image = 0.55 + (0.1, 0.1, 0.14)[label] * noise / noise.std()
        images.append(image.clip(0, 1) * rng.uniform(1 - alpha, 1))
    return np.array(images), np.array(["fine", "coarse", "strong"])[labels]


@pytest.mark.parametrize(("ndim", "bins"), [(1, 400), (2, 200), (3, 100)])
@pytest.mark.parametrize("value_range", [(0, 255), (100, 200), (-1, 3)])
@pytest.mark.parametrize("power", [1, 0.5])
def test_the_tangent_is_the_effect_of_a_small_gain(ndim, bins, value_range, power):
    brighter, darker, plain = (
        bell(ndim, bins, value_range, np.exp(t)) ** power for t in (1e-4, -1e-4, 0)
    )
    finite = (brighter - darker) / 2e-4
    tangent = gain_tangent(plain, ndim, value_range=value_range, power=power)
    assert np.linalg.norm(tangent - finite) < 0.01 * np.linalg.norm(finite)


def test_each_matrix_has_its_own_savitzky_golay_derivative(rng):
    matrices, z = rng.random((2, 3, 8, 8)), np.arange(8) + 0.5
    down, across = (savgol_filter(matrices, 3, 1, deriv=1, axis=axis) for axis in (2, 3))
    assert_allclose(gain_tangent(matrices), -2 * matrices - z[:, None] * down - z * across)


@pytest.mark.parametrize("count", [5, 30, 80])
@pytest.mark.parametrize("gamma", [0, 0.5, 0.95])
def test_the_metric_gives_the_dense_kernel(rng, count, gamma):
    tangents, x = 10 * rng.normal(size=(count, 30)), rng.normal(size=(7, 30))
    dense = x @ np.linalg.inv((1 - gamma) * np.eye(30) + gamma * tangents.T @ tangents) @ x.T
    metric = TangentMetric(tangents, gamma)
    assert_allclose(metric.kernel(x, 5) / (1 - gamma), dense[:, :5], atol=1e-9)
    assert_allclose(metric.apply(x) @ x.T / (1 - gamma), dense, atol=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1e4, 1e9])
def test_raw_vectors_and_repeated_tangents_of_any_size(rng, unit):
    labels = np.arange(20) % 2
    vectors = (rng.normal(size=(20, 50)) + 3 * labels[:, None]) * unit
    tangents = np.tile(rng.normal(size=50) * unit, (20, 1))
    model = TangentKernelSVC(embedding="raw").fit(vectors[:10], labels[:10], tangents[:10])
    assert model.score(vectors[10:], labels[10:]) == 1


@pytest.mark.parametrize(("embedding", "power"), [("identity", 1), ("sqrt", 0.5)])
@pytest.mark.parametrize("gamma", [0, 0.95])
@pytest.mark.parametrize(("classes", "each"), [(2, 10), (3, 30), (12, 2)])
def test_decisions_are_those_of_the_dense_formula(rng, embedding, power, gamma, classes, each):
    labels = np.arange(classes * each) % classes
    counts = rng.poisson(50 * rng.random((classes, 8, 8))[np.r_[labels, labels]])
    density = (64 * counts / counts.sum((1, 2), keepdims=True)) ** power
    t = gain_tangent(density[: len(labels)], power=power).reshape(-1, 64)
    x = density.reshape(-1, 64) - density.mean(0).ravel()
    kernel = x @ np.linalg.solve((1 - gamma) * np.eye(64) + gamma * t.T @ t, x[: len(labels)].T)
    train, test = np.split(kernel / kernel[0, 0], 2)
    dense = NuSVC(nu=0.4, kernel="precomputed", tol=1e-8).fit(train, labels)
    ours = TangentKernelSVC(gamma, 0.4, embedding).fit(counts[: len(labels)], labels)
    scores = ours.decision_function(counts[len(labels) :])
    assert np.mean(np.abs(scores - dense.decision_function(test)) < 2e-3) > 0.98
    assert_array_equal(ours.predict(counts[len(labels) :]), dense.predict(test))


def test_own_tangents_remove_a_nuisance_direction(rng):
    labels = np.arange(20) % 2
    vectors = np.c_[labels - 0.5, 3 * (labels - 0.5)] + 0.01 * rng.normal(size=(20, 2))
    shifted, tangents = vectors + np.array([0, 5]), np.tile([0.0, 5.0], (20, 1))
    assert TangentKernelSVC(0, embedding="raw").fit(vectors, labels).score(shifted, labels) == 0.5
    for given_tangents in tangents, np.stack([tangents, -tangents], axis=1):
        model = TangentKernelSVC(embedding="raw").fit(vectors, labels, given_tangents)
        assert model.score(shifted, labels) == 1


@pytest.mark.parametrize(("embedding", "power"), [("identity", 1), ("sqrt", 0.5)])
def test_own_tangents_follow_the_embedding(rng, embedding, power):
    counts, change, labels = (
        5 + 50 * rng.random((12, 9)),
        rng.normal(size=(12, 9)),
        np.arange(12) % 2,
    )

    def embed(x):
        return (9 * x / x.sum(1, keepdims=True)) ** power

    finite = (embed(counts + 1e-5 * change) - embed(counts - 1e-5 * change)) / 2e-5
    raw = TangentKernelSVC(nu=0.5, embedding="raw").fit(embed(counts), labels, 30 * finite)
    ours = TangentKernelSVC(nu=0.5, embedding=embedding).fit(counts, labels, 30 * change)
    assert_allclose(ours.decision_function(counts), raw.decision_function(embed(counts)), atol=1e-3)


@pytest.mark.parametrize("sizes", [(1, 1), (1, 1, 1), (10, 2), (30, 1, 4)])
def test_small_and_unequal_classes_give_a_usable_model(rng, sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    histograms = rng.random((len(sizes), 6, 6))[labels]  # identical within a class
    model = TangentKernelSVC().fit(histograms, labels)
    assert_array_equal(model.predict(histograms), labels)
    assert 0 < model.nu_ <= 2 * min(sizes) / (min(sizes) + max(sizes))


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("count", [8, 4100])
def test_classes_that_cannot_be_told_apart_do_not_stop_training(rng, value, count):
    labels = np.arange(count) % 3
    histograms = np.full((count, 4, 4), float(value))
    histograms[labels == 2] = rng.random((4, 4))
    model = TangentKernelSVC().fit(histograms, labels)
    assert_array_equal(model.predict(histograms) == 2, labels == 2)


def test_an_impossible_nu_is_refused_with_the_bound(rng):
    histograms, labels = rng.random((12, 5)), [0] * 10 + [1] * 2
    with pytest.raises(ValueError, match=r"up to 0\.333333"):
        TangentKernelSVC(nu=0.5).fit(histograms, labels)
    at_bound = TangentKernelSVC(nu=1 / 3).fit(histograms, labels)
    assert np.isfinite(at_bound.decision_function(histograms)).all()


@pytest.mark.parametrize(
    "options",
    [{"gamma": 1}, {"nu": "best"}, {"embedding": "log"}, {"ndim": 3}, {"value_range": (1, 0)}],
)
def test_a_bad_parameter_is_named(rng, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TangentKernelSVC(**options).fit(rng.random((4, 5, 5)), [0, 0, 1, 1])


def test_histograms_of_another_shape_or_an_ambiguous_one_are_refused(rng):
    model = TangentKernelSVC().fit(rng.random((4, 2, 5, 5)), [0, 0, 1, 1])
    with pytest.raises(ValueError, match="same levels and offsets"):
        model.predict(rng.random((4, 2, 6, 6)))
    with pytest.raises(ValueError, match="ndim=2 or ndim=3"):
        NormalizeGain().fit(np.ones((2, 8, 8, 8)))
    assert NormalizeGain().fit([bell(3, 8, (0, 1))]).ndim_ == 3
    assert NormalizeGain().fit(Cooccurrence(4).fit_transform(rng.random((2, 9, 9)))).ndim_ == 2


def test_256_levels_train_in_memory_that_follows_the_data(rng):
    images, labels = textures(rng, 24, alpha=0)
    matrices = Cooccurrence(256, [(0, 1)]).fit_transform(images)
    tracemalloc.start()
    model = TangentKernelSVC().fit(matrices, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * matrices.nbytes
    assert model.score(matrices, labels) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_20_000_histograms_train_without_a_kernel_matrix(rng, classes):
    labels = np.arange(22_000) % classes
    counts = rng.poisson(20 + 4 * rng.random((classes, 16, 16))[labels]).astype(float)
    tracemalloc.start()
    model = TangentKernelSVC(nu=0.2).fit(counts[2000:], labels[2000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * counts.nbytes
    assert model.score(counts[:2000], labels[:2000]) > 0.97


@pytest.mark.parametrize(("nu", "kept_groups"), [(0.2, 1500), (0.5, 1500), (0.3, 40)])
def test_solving_by_groups_gives_the_solution_for_all_points(rng, monkeypatch, nu, kept_groups):
    monkeypatch.setattr(large_svm, "_KEPT_GROUPS", kept_groups)
    signs = np.repeat([1, -1], [1000, 500])
    points = rng.normal(size=(1500, 12)) * np.arange(1, 13) + 1.5 * signs[:, None]
    whole = NuSVC(nu=nu, kernel="linear").fit(points, signs).decision_function(points)
    direction, intercept = large_svm.solve_by_groups(points, signs, nu, 1e-4)
    assert_allclose(points @ direction + intercept, whole, atol=0.02 * np.abs(whole).max())


def test_a_nu_too_small_for_overlapping_classes_still_separates_them(rng):
    labels = np.arange(6000) % 2
    vectors = rng.normal(size=(6000, 10)) + np.outer(labels, np.eye(10)[0])  # at best 69% right
    model = TangentKernelSVC(0, nu=0.1, embedding="raw").fit(vectors, labels)
    assert model.score(vectors, labels) > 0.67


@pytest.mark.parametrize("ndim", [1, 2, 3])
@pytest.mark.parametrize("value_range", [(0, 1), (1, 3)])
def test_normalize_gain_undoes_a_gain(ndim, value_range):
    plain, dark = bell(ndim, 64, value_range), bell(ndim, 64, value_range, 0.87)
    restored = NormalizeGain(value_range=value_range).fit([plain]).transform([dark, plain])
    assert np.abs(restored[0] - plain).sum() < 0.03 * plain.sum()
    assert_allclose(restored[1], plain, atol=1e-12)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=2), st.floats(-2, 0.9))
def test_normalize_gain_keeps_each_sum(shape, low):
    histograms = np.random.default_rng(0).random((5, *shape)) ** 8
    histograms[2] = 0
    result = NormalizeGain(value_range=(low, 1)).fit_transform(histograms)
    assert (result >= 0).all()
    assert_allclose(result.reshape(5, -1).sum(1), histograms.reshape(5, -1).sum(1))


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: (255 * x).astype(np.uint8),
        lambda x: (4095 * x).astype(np.uint16),
        lambda x: (1e-6 * x).astype(np.float32),
        lambda x: (-3000 * x).astype(np.int16),
        lambda x: x - x.mean((1, 2), keepdims=True) * 0.8,
    ],
)
def test_the_default_pipeline_ignores_gain_for_any_pixel_type(rng, convert):
    (train, labels), (test, truth) = textures(rng, 15), textures(rng, 90)
    pipeline = make_pipeline(Cooccurrence(), NormalizeGain(), TangentKernelSVC())
    assert pipeline.fit(convert(train), labels).score(convert(test), truth) > 0.95
    assert pipeline[-1].value_range_ == pipeline[0].value_range_


def test_values_far_from_zero_keep_their_levels_and_their_zero(rng):
    (train, labels), (test, truth) = textures(rng, 15, alpha=0), textures(rng, 60, alpha=0)
    pipeline = make_pipeline(Cooccurrence(), NormalizeGain(), TangentKernelSVC())
    assert pipeline.fit(30000 + 500 * train, labels).score(30000 + 500 * test, truth) > 0.95
    assert pipeline[-1].value_range_[0] >= 30000


def test_the_range_survives_slicing_and_pickling(rng):
    matrices = Cooccurrence(value_range=(100, 200)).transform(rng.uniform(100, 200, (4, 9, 9)))
    for form in pickle.loads(pickle.dumps(matrices)), matrices[[0, 2]], list(matrices):
        assert NormalizeGain().fit(form).value_range_ == (100, 200)
    assert type(matrices.sum()) is np.float64


def test_grid_search_is_reproducible(rng):
    images, labels = textures(rng, 18)
    pipeline = make_pipeline(Cooccurrence(16), TangentKernelSVC())
    search = GridSearchCV(pipeline, {"tangentkernelsvc__gamma": [0, 0.95]}, cv=2)
    first = search.fit(images, labels).decision_function(images)
    assert_array_equal(search.fit(list(images), labels).decision_function(images), first)


@parametrize_with_checks([NormalizeGain(), TangentKernelSVC(), TangentKernelSVC(embedding="raw")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
