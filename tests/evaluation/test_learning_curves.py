from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import texgeo
from texgeo.evaluation.splits import RandomSplitter
from texgeo.images.transformer import ImageTransformer

LABELS = np.repeat(["a", "b", "c"], [12, 16, 20])


class Mean(ImageTransformer):
    described: ClassVar = []

    def _transform(self, batch):
        self.described.append(len(batch))
        return np.concatenate([stack.mean(axis=(1, 2)) for stack in batch.stacks])


class LearningMean(Mean):
    fitted_on: ClassVar = []

    def _learns(self):
        return True

    def _fit(self, batch):
        self.count_ = len(batch)
        self.fitted_on.append(len(batch))


@pytest.fixture
def images(rng):
    return [rng.normal(ord(label), 3, (4, 4)) for label in LABELS]


def nearest(first, neighbours=1):
    return make_pipeline(first, KNeighborsClassifier(neighbours))


def test_images_are_described_once_for_all_methods(images):
    Mean.described.clear()
    methods = {"one": nearest(Mean()), "three": nearest(Mean(), 3)}
    curves = texgeo.learning_curves(methods, iter(images), LABELS, runs=3)
    assert sum(Mean.described) == len(images)
    assert curves["one"].train_sizes == (1, 2, 6)
    assert_array_equal(curves["one"].votes.sum(axis=1), curves["three"].votes.sum(axis=1))


def test_a_step_that_learns_sees_only_training_images(images):
    methods = {"learns": nearest(LearningMean()), "fixed": nearest(Mean())}
    curves = texgeo.learning_curves(methods, images, LABELS, train_sizes=[5, 2], runs=2)
    assert LearningMean.fitted_on == [6, 15, 6, 15]
    assert_array_equal(curves["learns"].kappa, curves["fixed"].kappa)


def test_scores_match_scikit_learn(images):
    [curve] = texgeo.learning_curves({"": nearest(Mean())}, images, LABELS, runs=1).values()
    tested, predicted = np.nonzero(curve.votes)
    assert 0 < curve.kappa[-1, 0] < 1
    assert_allclose(curve.kappa[-1], cohen_kappa_score(curve.truth[tested], predicted))
    assert_allclose(curve.accuracy[-1], np.trace(curve.confusion) / (48 - 18))


@pytest.mark.parametrize("groups", [np.arange(48), np.arange(48) // 4])
def test_splits_are_nested_and_keep_groups_whole(rng, groups):
    splitter = RandomSplitter(LABELS, groups)
    for _ in range(20):
        previous = set()
        for size, (train, test) in zip([1, 3, 8], splitter.draw([1, 3, 8], rng), strict=True):
            assert previous < set(train) and len(set(train)) == 3 * size
            assert np.bincount(splitter.codes[train]).tolist() == [size] * 3
            assert set(groups[test]) == set(groups) - set(groups[train])
            assert set(LABELS[test]) == set(LABELS)
            previous = set(train)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train_sizes": [12]}, "class 'a' nothing to test; ask for at most 11"),
        ({"train_sizes": [0]}, "from 1"),
        ({"runs": 0}, "runs"),
        ({"groups": LABELS}, "lies in one group"),
        ({"labels": LABELS[1:]}, "47 values for 48 images"),
        ({"labels": ["a"] * 48}, "two classes"),
    ],
)
def test_impossible_experiments_are_refused(images, arguments, message):
    with pytest.raises(ValueError, match=message):
        texgeo.learning_curves({"": nearest(Mean())}, images, **{"labels": LABELS} | arguments)


@pytest.mark.parametrize("seed", range(6))
def test_groups_of_several_classes_stay_on_one_side(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(4 + 3 * seed, size=48)
    splitter = RandomSplitter(LABELS, groups)
    sizes = splitter.check_sizes(None)
    tests = set()
    for _ in range(20):
        for size, (train, test) in zip(sizes, splitter.draw(sizes, rng), strict=True):
            assert np.bincount(splitter.codes[train]).tolist() == [size] * 3
            assert set(groups[test]) == set(groups) - set(groups[train])
            assert set(LABELS[test]) == set(LABELS)
        tests.add(tuple(test))
    assert len(tests) > 1


def test_groups_that_cannot_be_split_are_refused():
    # Each class is in two of three groups, so one class always lies on one side alone.
    with pytest.raises(ValueError, match="every class on both sides"):
        RandomSplitter([*"aabbcc"], [0, 1, 1, 2, 2, 0])
    with pytest.raises(ValueError, match="at most 2"):
        RandomSplitter([*"aaaabbbb"], [0, 0, 1, 1] * 2).check_sizes([3])


@pytest.mark.parametrize("shared", [True, False])
def test_a_mask_is_used_in_training_and_in_testing(rng, shared):
    labels = np.arange(12) % 2
    clean = [rng.random((24, 24)).cumsum(axis=label) for label in labels]
    mask = np.ones((24, 24), bool)
    mask[:, 16:] = False
    spoilt = [np.where(mask, image, 500 * rng.random((24, 24))) for image in clean]
    methods = {"": nearest(texgeo.HaralickFeatures(features=["contrast"], average=False))}
    options = {"train_sizes": [2], "runs": 3}
    masks = mask if shared else [mask] * 12
    masked = texgeo.learning_curves(methods, spoilt, labels, mask=masks, **options)[""]
    cropped = texgeo.learning_curves(methods, [x[:, :16] for x in clean], labels, **options)[""]
    assert_array_equal(masked.votes, cropped.votes)
    assert masked.kappa.mean() > texgeo.learning_curves(methods, spoilt, labels)[""].kappa.mean()


def test_tiles_and_gain():
    image = np.arange(35, dtype=np.uint8).reshape(5, 7)
    tiles = texgeo.cut_tiles(image, 3)
    assert list(tiles) == [(0, 0), (0, 3)]
    assert_array_equal(tiles[0, 3], image[:3, 3:6])
    assert_array_equal(texgeo.apply_gain(image[0, :3] * 100, 0.5), np.uint8([0, 50, 100]))
