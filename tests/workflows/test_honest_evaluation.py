from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import texgeo
from texgeo.learning.capabilities import DescribesImages


class Witness(DescribesImages, ClassifierMixin, BaseEstimator):
    """Describes an image by the number of its file, which the test painted into it."""

    fits: ClassVar = []
    tests: ClassVar = []

    def describe(self, X, mask=None, *, training=False):
        return np.array([image[0, 0] for image in X])

    def fit(self, X, y, groups=None):
        files = X if isinstance(X, np.ndarray) else self.describe(X)
        self.fits.append((files, np.array(list(groups))))
        return self

    def predict(self, X):
        self.tests.append(X)
        return X % 2


def write_table(path, files, patients=True):
    rows = [f"{file}.npy,{'ab'[file % 2]}" + f",p{file // 4}" * patients for file in files]
    Path(path).write_text("\n".join(["path,label" + ",patient" * patients, *rows]))
    return path


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Six patients, each with two files of either class."""
    monkeypatch.chdir(tmp_path)
    for file in range(24):
        np.save(f"{file}.npy", np.full((8, 8), file))
    Witness.fits.clear()
    Witness.tests.clear()


def same_partition(first, second):
    return np.array_equal(first[:, None] == first, second[:, None] == second)


@pytest.mark.parametrize("tile", [None, 4])
def test_no_patient_is_on_both_sides(tile):
    table = write_table("all.csv", range(24))
    result = texgeo.evaluate(table, {"": Witness()}, tile=tile, train_sizes=[2, 5], runs=5)
    assert result.split == "groups" and len(Witness.fits) == 10
    for (trained, groups), tested in zip(Witness.fits, Witness.tests, strict=True):
        assert not set(trained // 4) & set(tested // 4)
        assert same_partition(groups, trained // 4)


@pytest.mark.parametrize("patients", [True, False])
def test_calibration_is_told_the_patient_or_else_the_file(patients):
    table = write_table("all.csv", range(24), patients)
    texgeo.train(table, Witness(), tile=4)
    texgeo.evaluate(table, {"": Witness()}, tile=4, train_sizes=[9], runs=1)
    assert [len(files) for files, _ in Witness.fits] == [96, 18]
    for files, groups in Witness.fits:
        assert same_partition(groups, files // 4 if patients else files)


def test_a_separate_test_set_scores_a_fit_to_everything():
    training, test = write_table("a.csv", range(15)), write_table("b.csv", range(16, 24))
    result = texgeo.evaluate(training, {"": Witness()}, test=test)
    [(trained, _)], [tested] = Witness.fits, Witness.tests
    assert (sorted(trained), sorted(tested)) == ([*range(15)], [*range(16, 24)])
    assert result.curves[""].confusion.tolist() == [[4, 0], [0, 4]]
    texgeo.evaluate(training, {"": Witness()}, test=test, train_sizes=[3], runs=2)
    assert [len(files) for files, _ in Witness.fits[1:]] == [6, 6]


def test_a_test_set_of_one_class_has_a_report():
    training, test = write_table("a.csv", range(16)), write_table("b.csv", [16, 18])
    result = texgeo.evaluate(training, {"": Witness()}, test=test)
    assert result.curves[""].accuracy.tolist() == [[1]] and np.isnan(result.curves[""].kappa)
    texgeo.write_report(result, "report.html")
    assert "separate test set of 2 samples" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("test", "options", "message"),
    [
        (range(13, 24), {}, r"14\.npy is in the training set and the test set"),
        (range(15, 24), {}, "the group 'p3' is in the training set and"),
        (range(16, 24), {"train_sizes": [9]}, "at most 8"),
        (None, {"tile": 4, "split": "tiles"}, "mixes all tiles"),
    ],
)
def test_leaks_are_refused(test, options, message):
    test = test and write_table("b.csv", test)
    with pytest.raises(ValueError, match=message):
        texgeo.evaluate(write_table("a.csv", range(15)), "ggd", test=test, **options)


def test_a_test_class_that_was_never_seen_is_refused():
    with pytest.raises(ValueError, match="has the class 'c'"):
        test = texgeo.Dataset([Path("20.npy")], ["c"])
        texgeo.evaluate(write_table("a.csv", range(16)), test=test)


@pytest.mark.parametrize("job", [texgeo.train, texgeo.evaluate])
def test_too_many_classes_are_refused_before_a_file_is_read(job):
    data = texgeo.Dataset([Path("absent.png")] * 2049, [*map(str, range(2049))])
    with pytest.raises(ValueError, match="2049 classes, and the limit is 2048"):
        job(data, tile=16)
