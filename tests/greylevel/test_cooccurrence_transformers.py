import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import texgeo
from oracles import cooccurrence as oracle
from texgeo import Cooccurrence, HaralickFeatures, NormalizeGain, TangentKernelSVC


@pytest.fixture
def images(rng):
    return [rng.integers(20, 100 + 20 * i, (20 + i, 40 - i), dtype=np.uint8) for i in range(8)]


def test_a_learned_range_is_kept_for_later_images(images):
    transformer = Cooccurrence(8).fit(images[:2])
    assert transformer.value_range_ == (0, 119)
    options = {"levels": 8, "value_range": (0, 119), "normed": True}
    right = texgeo.cooccurrence(images, oracle.DIRECTIONS, **options)
    assert_array_equal(transformer.transform(images), right)
    assert_array_equal(transformer.transform(images[7]), right[7])
    with pytest.raises(NotFittedError):
        Cooccurrence().transform(images)


def test_masked_pixels_do_not_widen_the_range():
    image = np.array([[0, 5, 9, 999]])
    assert Cooccurrence().fit([image], mask=image < 999).value_range_ == (0, 9)
    with pytest.raises(ValueError, match="no pixel"):
        Cooccurrence().fit([image * np.nan])


@pytest.mark.parametrize("levels", [2, 32, 100, 700])
def test_feature_columns_follow_their_names(images, levels):
    images = [*images[:2], images[2][:3, :3]]
    quantized = [oracle.quantize(image, levels, 0, 256) for image in images]
    options = {"levels": levels, "value_range": (0, 256), "features": oracle.FEATURES}
    right = [oracle.mean_features(image, oracle.DIRECTIONS, levels) for image in quantized]
    assert_allclose(HaralickFeatures(**options).transform(images), right, rtol=1e-9, atol=1e-9)
    apart = HaralickFeatures(**options, average=False)
    columns = dict(zip(apart.get_feature_names_out(), apart.transform(images[0]), strict=True))
    for name, value in oracle.features(
        oracle.counts(quantized[0], (1, -1), levels, None, True)
    ).items():
        assert columns[f"{name}_1_-1"] == pytest.approx(value)


@pytest.mark.parametrize("estimator", [Cooccurrence(), HaralickFeatures()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_repr",
        "check_mixin_order",
        "check_valid_tag_types",
    ],
)
def test_scikit_learn_conventions_that_need_no_table(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    "model",
    [
        Cooccurrence(8, np.array([[0, 2]]), symmetric=True),
        HaralickFeatures(features=["energy", "imc2"], average=False),
        make_pipeline(Cooccurrence(), NormalizeGain()),
        make_pipeline(Cooccurrence(), NormalizeGain(), TangentKernelSVC()),
        make_pipeline(Cooccurrence(value_range=(20, 255)), TangentKernelSVC(0.5, 0.4, "identity")),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("labels", ["aabbaabb", "abcdefgh"])
def test_a_saved_pickled_or_refitted_model_gives_the_same(images, tmp_path, model, labels):
    def answer(fitted):
        return getattr(fitted, "decision_function", None) or fitted.transform

    model = clone(model).fit(images, list(labels))
    texgeo.save(model, tmp_path / "model.texgeo")
    copies = [
        texgeo.load(tmp_path / "model.texgeo"),
        pickle.loads(pickle.dumps(model)),
        clone(model).fit(images, list(labels)),
    ]
    for copy in copies:
        assert_array_equal(answer(copy)(images), answer(model)(images))


def test_results_do_not_depend_on_threads(rng):
    large, batch = rng.random((1100, 1000)), rng.random((40, 64, 64))
    labels = np.minimum(np.arange(large.size).reshape(large.shape) // 700, 40)

    def results(_=None):
        arrays = [
            *(Cooccurrence().fit_transform(images) for images in (large, batch)),
            *(HaralickFeatures().fit_transform(images) for images in (large, batch)),
            texgeo.haralick_map(large[:100, :600]),
            texgeo.haralick_regions(large, labels),
        ]
        return [array.tobytes() for array in arrays]

    try:
        texgeo.set_num_threads(1)
        right = results()
        texgeo.set_num_threads(3)
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(results, range(2))) == [right] * 2
    finally:
        texgeo.set_num_threads(0)
