import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pyriemann.geometry.distance import distance_kullback_sym
from pyriemann.geometry.mean import mean_kullback_sym
from pyriemann.geometry.tangentspace import tangent_space
from scipy import integrate, optimize, special, stats

from oracles import geometry as oracle
from oracles.geometry import random_signatures
from oracles.wavelets import covariance_shape, record_error, scale_shape, whitened_error
from texgeo import TangentSpace, centroid, jeffrey

pytestmark = pytest.mark.kernel

FAMILIES = st.sampled_from(["ggd", "sirv"])
SIDES = st.sampled_from([9, 1, 2, 5, 16])


def integrated_divergence(first, second):
    """Integrate (p − q) ln(p/q) over the positive axis, in ln x."""

    def integrand(t):
        log_p, log_q = first.logpdf(np.exp(t)), second.logpdf(np.exp(t))
        return (np.exp(log_p + t) - np.exp(log_q + t)) * (log_p - log_q)

    grid = np.linspace(-80, 12, 20_001)
    return integrate.trapezoid(integrand(grid), grid)


@pytest.mark.parametrize(
    ("a", "b"), [((1, 2), (1.1, 1.9)), ((0.2, 0.6), (3, 1.4)), ((1, 8), (2, 1))]
)
def test_divergences_equal_their_integrals(a, b):
    laws = [stats.gennorm(shape, scale=scale) for scale, shape in (a, b)]
    ours = jeffrey(scale_shape([a[0]], [a[1]]), scale_shape([b[0]], [b[1]]))
    assert ours == pytest.approx(2 * integrated_divergence(*laws), rel=1e-8)

    laws = [stats.weibull_min(k, scale=1 / special.gamma(1 + 1 / k)) for _, k in (a, b)]
    ours = jeffrey(*(covariance_shape(np.eye(2), [k]) for _, k in (a, b)))
    assert ours == pytest.approx(integrated_divergence(*laws), rel=1e-8)


def test_the_gaussian_part_matches_pyriemann():
    signatures = random_signatures("sirv", 12, subbands=1)
    signatures["shape"] = 1
    matrices = signatures["covariance"][:, 0]
    expected = [distance_kullback_sym(matrices[0], other) for other in matrices[1:]]
    assert_allclose(jeffrey(signatures[0], signatures[1:]), expected, rtol=1e-8)
    assert whitened_error(centroid(signatures)["covariance"], mean_kullback_sym(matrices)) < 1e-8


@given(FAMILIES, SIDES, st.integers(0, 40), st.integers(0, 40), st.sampled_from([0.3, 0.01, 0.5]))
def test_all_pairs_match_numpy(family, side, left, right, spread):
    signatures = random_signatures(family, left + right, 3, side, spread)
    a, b = signatures[:left], signatures[left:]
    assert jeffrey(a, b).shape == (left, right)
    if left and right:
        expected = np.stack(list(oracle.subband_divergences(a, b)), axis=-1)
        assert_allclose(jeffrey(a, b, by_subband=True), expected, rtol=1e-8, atol=1e-10)
        assert_allclose(jeffrey(a, b), expected.sum(axis=-1), rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("family", ["ggd", "sirv"])
def test_shapes_across_the_fitted_range(family):
    signatures = random_signatures(family, 120, 1, 2)
    signatures["shape"][:, 0] = np.geomspace(0.1, 20 if family == "ggd" else 50, 120)
    with np.errstate(over="ignore"):
        expected = oracle.jeffrey(signatures, signatures)
    ours, moderate = jeffrey(signatures, signatures), expected < 1e100
    assert_allclose(ours[moderate], expected[moderate], rtol=1e-8, atol=1e-10)
    assert np.all((ours[~moderate] > 1e99) & np.isfinite(ours[~moderate]))


@given(FAMILIES, SIDES, st.integers(1, 20))
def test_divergence_is_symmetric_and_independent_of_the_batch(family, side, count):
    signatures = random_signatures(family, count, side=side)
    divergences = jeffrey(signatures, signatures)
    assert_array_equal(divergences, divergences.T)
    assert_array_equal(jeffrey(signatures[-1], signatures), divergences[-1])
    assert np.all(divergences >= 0)
    assert_allclose(divergences.diagonal(), 0, atol=1e-9)


@given(SIDES, st.integers(0, 9))
def test_geometry_is_invariant_under_congruence(side, seed):
    signatures = random_signatures("sirv", 5, side=side, seed=seed)
    change = np.random.default_rng(seed).standard_normal((side, side)) + side * np.eye(side)

    def move(records):
        return covariance_shape(change @ records["covariance"] @ change.T, records["shape"])

    moved = move(signatures)
    assert_allclose(jeffrey(moved, moved), jeffrey(signatures, signatures), 1e-8, 1e-8)
    assert record_error(centroid(moved), move(centroid(signatures))) < 1e-7


@given(FAMILIES, st.integers(1, 40), st.sampled_from([0.3, 0.02, 0.8]), st.integers(0, 9))
def test_no_neighbour_of_the_centroid_is_better(family, count, spread, seed):
    signatures = random_signatures(family, count, 1, 3, spread, seed)
    best = centroid(signatures)
    rng = np.random.default_rng(seed)
    nearby = np.repeat(best[None], 30, axis=0)
    nearby["shape"] *= np.exp(1e-3 * rng.standard_normal((30, 1)))
    if family == "ggd":
        nearby["scale"] *= np.exp(1e-3 * rng.standard_normal((30, 1)))
    else:
        change = np.eye(3) + 1e-4 * rng.standard_normal((30, 1, 3, 3))
        nearby["covariance"] = change @ nearby["covariance"] @ change.mT
    least = oracle.jeffrey(best[None], signatures).mean()
    assert np.all(oracle.jeffrey(nearby, signatures).mean(axis=1) >= least * (1 - 1e-9))


def test_centroids_match_general_minimisers():
    signatures = random_signatures("ggd", 30, 1, spread=0.5)

    def cost(logs):
        return oracle.jeffrey(scale_shape(*np.exp(logs)[:, None, None]), signatures).mean()

    found = optimize.minimize(cost, [0, 0], method="Nelder-Mead", tol=1e-10).x
    assert record_error(centroid(signatures), scale_shape(*np.exp(found))) < 1e-6
    signatures = random_signatures("sirv", 30)
    assert record_error(centroid(signatures), oracle.sirv_centroid(signatures)[0]) < 1e-6


@given(SIDES, st.integers(1, 20))
def test_tangent_vectors_match_pyriemann(side, count):
    signatures = random_signatures("sirv", count, 2, side)
    space = TangentSpace().fit(random_signatures("sirv", 3, 2, side, seed=1))
    vectors = space.transform(signatures).reshape(count, 2, -1)
    for s, origin in enumerate(space.reference_):
        expected = tangent_space(signatures["covariance"][:, s], origin["covariance"])
        assert_allclose(vectors[:, s, :-1], expected, atol=1e-7)
        assert_allclose(vectors[:, s, -1], np.log(signatures["shape"][:, s] / origin["shape"]))
