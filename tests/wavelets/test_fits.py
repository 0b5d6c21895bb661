import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pyriemann.geometry.covariance import covariance_mest
from scipy import stats

from oracles import wavelets as oracle
from texgeo import fit_ggd, fit_tyler, fit_weibull

pytestmark = pytest.mark.kernel


def elliptical(rng, n, p, condition=1e5):
    """Return heavy-tailed vectors and their scatter."""
    rotation = np.linalg.qr(rng.standard_normal((p, p)))[0]
    factor = rotation * np.geomspace(1, condition, p) ** 0.5
    scatter = factor @ factor.T
    vectors = rng.standard_normal((n, p)) @ factor.T * rng.lognormal(0, 1, (n, 1))
    return vectors, scatter * p / np.trace(scatter)


@pytest.mark.parametrize(("shape", "size"), [(0.4, 4096), (0.8, 333), (2, 20_001), (6, 1000)])
def test_ggd_matches_scipy(rng, shape, size):
    samples = stats.gennorm(shape, scale=3).rvs((1, size), rng)
    assert oracle.record_error(fit_ggd(samples), oracle.ggd_moments(samples)) < 1e-4
    expected = oracle.scipy_fit("gennorm", samples, tight=True)
    assert oracle.record_error(fit_ggd(samples, "ml"), expected) < 1e-3


@pytest.mark.parametrize(("shape", "size"), [(0.3, 3844), (1, 7), (2.5, 20_001), (30, 100)])
def test_weibull_matches_scipy(rng, shape, size):
    samples = 3 * rng.weibull(shape, (1, size))
    expected = oracle.scipy_fit("weibull_min", samples, tight=True)
    assert oracle.record_error(fit_weibull(samples), expected) < 1e-3


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_known_laws_are_recovered_from_their_quantiles(scale):
    levels = (np.arange(50_000) + 0.5) / 50_000
    truth = oracle.scale_shape(scale, 1.3)
    for method in ("moments", "ml"):
        fit = fit_ggd(scale * stats.gennorm(1.3).ppf(levels), method)
        assert oracle.record_error(fit, truth) < 1e-3
    assert (
        oracle.record_error(fit_weibull(scale * stats.weibull_min(1.3).ppf(levels)), truth) < 1e-3
    )


def test_a_long_sample_with_an_outlier(rng):
    samples = rng.weibull(2, 300_000)
    samples[5] = 1e6
    assert oracle.record_error(fit_weibull(samples), oracle.weibull(samples)) < 1e-3


@pytest.mark.parametrize("first", [0, 1e-20, 1e-7, 1e7, np.nan])
def test_the_first_values_do_not_set_the_precision(rng, first):
    samples = rng.weibull(2, 5000)
    samples[:64] *= first
    expected = oracle.weibull(samples[samples > 0])
    assert oracle.record_error(fit_weibull(samples), expected) < 1e-3


def test_a_negative_value_is_refused_for_weibull():
    with pytest.raises(ValueError, match="sample 1 holds the negative value -2"):
        fit_weibull([[1, 2, -np.inf], [1, -2, 3]])


def test_the_newton_peer_of_the_benchmark_matches_scipy(rng):
    samples = stats.gennorm(0.8).rvs((1, 2000), rng)
    expected = oracle.scipy_fit("gennorm", samples, tight=True)
    assert oracle.record_error(oracle.ggd_likelihood(samples), expected) < 1e-5


def test_shapes_stop_at_their_bounds():
    assert fit_weibull(np.full(50, 3.0)).tolist() == pytest.approx((3, 50))
    for method in ("moments", "ml"):
        assert fit_ggd(np.linspace(-1, 1, 1000), method)["shape"] == 20
    assert fit_weibull(np.geomspace(1e-22, 1, 100))["shape"] == 0.1


@pytest.mark.parametrize("fit", [fit_ggd, lambda x: fit_ggd(x, "ml"), fit_weibull])
def test_zeros_nan_and_masked_values_are_left_out(rng, fit):
    samples = rng.weibull(0.8, 500)
    spoiled = np.ma.masked_equal([*samples, *[0, 1e-30, np.nan, np.inf, 77] * 20], 77)
    assert oracle.record_error(fit(spoiled), fit(samples)) < 1e-5
    assert np.isnan(fit(np.zeros(9)).tolist()).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # within pyRiemann
def test_tyler_matches_pyriemann(rng):
    vectors = elliptical(rng, 3844, 9)[0]
    expected = covariance_mest(
        vectors.T, "tyl", tol=1e-12, n_iter_max=500, assume_centered=True, norm="trace"
    )
    assert oracle.whitened_error(fit_tyler(vectors), expected) < 1e-4
    assert oracle.whitened_error(fit_tyler(vectors, tol=1e-9), expected) < 1e-8


@given(st.integers(1, 30), st.integers(3, 400), st.sampled_from([1, 1e5, 1e10]), st.booleans())
def test_tyler_matches_numpy(p, surplus, condition, off_centre):
    rng = np.random.default_rng(p)
    vectors = elliptical(rng, 2 * p + surplus, p, condition)[0]
    vectors += off_centre * 2 * vectors[0]
    ours = fit_tyler(vectors)
    assert np.trace(ours) == pytest.approx(p)
    # Whitening first keeps the oracle's own rounding out of the comparison.
    white, triangle = np.linalg.qr(vectors)
    expected = triangle.T @ oracle.tyler(white.T)[0] @ triangle
    assert oracle.whitened_error(ours, expected * p / np.trace(expected)) < 1e-3


def test_tyler_meets_its_tolerance_where_it_converges_slowly(rng):
    vectors = rng.standard_normal((2000, 9))
    vectors[:900, 3:] *= 0.01  # nearly too many in one subspace
    expected = oracle.tyler(vectors.T)[0]
    assert oracle.whitened_error(fit_tyler(vectors), expected) < 2e-4


def test_tyler_recovers_a_known_scatter(rng):
    vectors, scatter = elliptical(rng, 100_000, 4, 100)
    assert oracle.whitened_error(fit_tyler(vectors), scatter) < 0.02


def test_tyler_ignores_the_length_of_each_vector(rng):
    vectors = elliptical(rng, 500, 5)[0]
    stretched = vectors * 1e150 * 10 ** rng.uniform(-4, 4, (500, 1))
    assert oracle.whitened_error(fit_tyler(stretched), fit_tyler(vectors)) < 1e-3


def test_tyler_leaves_out_zero_and_nan_vectors(rng):
    vectors = elliptical(rng, 300, 3)[0]
    spoiled = np.concatenate([np.zeros((700, 3)), vectors, [[1, np.nan, 2]]])
    assert oracle.whitened_error(fit_tyler(spoiled), fit_tyler(vectors)) < 1e-4
    assert_array_equal(fit_tyler(np.zeros((5, 3))), np.eye(3))


@pytest.mark.parametrize("columns", [[0, 1, 1], [0, 0, 0], [0, 3, 1], [3, 3, 0]])
@pytest.mark.parametrize("n", [1, 2, 200])
def test_tyler_is_positive_for_vectors_in_a_subspace(rng, n, columns):
    scatter = fit_tyler((rng.standard_normal((n, 4)) * [1, 1, 1, 0])[:, columns])
    assert np.trace(scatter) == pytest.approx(3)
    assert np.isfinite(np.linalg.cholesky(scatter)).all()


def test_leading_axes_are_kept(rng):
    values = rng.weibull(1, (2, 3, 50, 4))
    assert fit_ggd(values).shape == fit_weibull(values).shape == (2, 3, 50)
    assert_allclose(fit_tyler(values)[1, 2], fit_tyler(values[1, 2]), rtol=0)
    assert fit_tyler(values[:0]).shape == (0, 3, 4, 4)
