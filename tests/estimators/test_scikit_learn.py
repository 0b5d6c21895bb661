"""The estimators of images and signatures follow scikit-learn's conventions."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import estimator_checks

from oracles.images import texture
from texgeo import (
    DefectDetector,
    IntrinsicPriorClassifier,
    LocalBinaryPatterns,
    TangentSpace,
    TextureClassifier,
    TextureSegmenter,
    WaveletGGD,
    WaveletSIRV,
)

TRANSFORMERS = [WaveletGGD(), WaveletSIRV(), LocalBinaryPatterns()]
LABELS = ["rows", "columns"] * 6
IMAGES = [
    texture((30 + i, 40), i, (0.3, 1.2) if label == "rows" else (1.2, 0.3))
    for i, label in enumerate(LABELS)
]
# scikit-learn's other checks feed tables of numbers, which these estimators do not take.
CHECKS = [
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_estimator_tags_renamed,
    estimator_checks.check_valid_tag_types,
    estimator_checks.check_mixin_order,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    estimator_checks.check_parameters_default_constructible,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_set_params,
]


@pytest.mark.parametrize(
    "estimator",
    [
        *TRANSFORMERS,
        TangentSpace(),
        IntrinsicPriorClassifier(),
        TextureClassifier(),
        TextureSegmenter(),
        DefectDetector(),
    ],
    ids=repr,
)
def test_estimator_checks(estimator):
    for check in CHECKS:
        check(type(estimator).__name__, estimator)


def test_grid_search_over_a_pipeline_of_mixed_sizes():
    grid = {"waveletsirv__levels": [1, 2], "intrinsicpriorclassifier__n_centroids": [1, 2]}
    pipeline = make_pipeline(WaveletSIRV(), IntrinsicPriorClassifier())
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(IMAGES, LABELS)
    assert search.best_score_ == 1
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    assert copy.predict(IMAGES).tolist() == LABELS
    assert_array_equal(copy.predict_proba(IMAGES), search.predict_proba(IMAGES))


def test_vectors_join_in_a_union_with_their_names():
    union = make_union(make_pipeline(WaveletGGD(), TangentSpace()), LocalBinaryPatterns())
    assert union.fit_transform(IMAGES).shape == (12, 12 + 54)
    assert len(set(union.get_feature_names_out())) == 12 + 54
    pipeline = make_pipeline(union, LinearDiscriminantAnalysis("lsqr", "auto"))
    assert cross_val_score(pipeline, IMAGES, LABELS, cv=3).mean() > 0.9


def test_only_estimators_that_learn_need_a_fit():
    signatures = clone(WaveletGGD()).transform(IMAGES)
    for call in (TangentSpace().transform, IntrinsicPriorClassifier().predict):
        with pytest.raises(NotFittedError):
            call(signatures)


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_dask_arrays_give_lazy_equal_results(rng, transformer):
    images = rng.integers(256, size=(7, 20, 24, 3), dtype=np.uint8)
    mask = rng.random((7, 20, 24)) < 0.99
    lazy = da.from_array(images, (3, 8, 24, 2))
    for index, used in [(..., None), (..., mask), ((..., 0), mask[0]), ((0, ..., 0), mask[0])]:
        result, expected = (transformer.fit_transform(x[index], mask=used) for x in (lazy, images))
        assert isinstance(result, da.Array)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert_array_equal(result.compute(), expected)
    lazy_mask = da.from_array(mask, (2, 20, 5))
    assert_array_equal(transformer.transform(lazy, lazy_mask), transformer.transform(images, mask))


def test_a_dask_array_is_not_computed_until_asked():
    def fail(block):
        raise ZeroDivisionError

    images = da.zeros((4, 20, 20), chunks=(2, 20, 20)).map_blocks(fail, meta=np.zeros((0, 0, 0)))
    result = WaveletSIRV().fit_transform(images)
    with pytest.raises(ZeroDivisionError):
        result.compute()
