import tracemalloc

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline

import texgeo


class Spy(ClassifierMixin, BaseEstimator):
    """Checks each split by the numbers that the test painted into the images."""

    def __init__(self, check=None):
        self.check = check

    def fit(self, X, y):
        self.seen_ = {int(image[0, 0]) for image in X}
        return self

    def predict(self, X):
        self.check(self.seen_, {int(image[0, 0]) for image in X})
        return np.zeros(len(X), int)


def splits(folder, **options):
    found = []
    spy = Spy(lambda train, test: found.append((train, test)))
    texgeo.evaluate(folder, {"spy": spy}, tile=4, train_sizes=[3], runs=10, **options)
    assert len(found) == 10
    return found


def test_tiles_of_a_file_stay_together_unless_asked(tmp_path):
    for number in range(6):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        np.save(tmp_path / "ab"[number % 2] / f"{number}.npy", np.full((8, 16), number))
    assert not any(train & test for train, test in splits(tmp_path))
    assert all(train & test for train, test in splits(tmp_path, split="tiles"))


def test_a_class_of_one_file_is_split_by_area(tmp_path):
    halves = np.tile(np.arange(16) // 8, (8, 1))
    np.save(tmp_path / "wide.npy", halves)
    np.save(tmp_path / "tall.npy", halves.T + 2)
    for train, test in splits(tmp_path):
        assert len(train) == 2 and test == {0, 1, 2, 3} - train


def test_gain_defeats_the_plain_svm_but_not_the_named_method(tmp_path, rng):
    for name, contrast in {"soft": 20, "hard": 28}.items():
        grain = gaussian_filter(rng.normal(size=(256, 256)), 1)
        np.save(tmp_path / name, np.uint8(np.clip(140 + contrast * grain / grain.std(), 0, 255)))
    plain = make_pipeline(texgeo.Cooccurrence(), texgeo.TangentKernelSVC(gamma=0))
    methods = {"plain": plain, "named": "tangent-kernel"}
    result = texgeo.evaluate(tmp_path, methods, tile=32, train_sizes=[3], runs=4, gain=0.6)
    gains = [origin.gain for origin in result.origins]
    assert 0.4 <= min(gains) < 0.45 and 0.95 < max(gains) <= 1
    assert result.curves["plain"].kappa.mean() < 0.6 < 0.9 < result.curves["named"].kappa.mean()


@pytest.mark.parametrize("job", ["train", "predict", "features", "evaluate"])
def test_memory_does_not_follow_the_pixels_of_a_folder(tmp_path, rng, job):
    image = rng.random((256, 512))
    np.save(tmp_path / "a.npy", image)
    paths = [tmp_path / "a.npy"] * 160
    data = texgeo.Dataset(paths, ["a"] * 80 + ["b"] * 80)
    model = texgeo.train(texgeo.Dataset(paths[:2], ["a", "b"]), "ggd")
    jobs = {
        "train": lambda: texgeo.train(data, "ggd"),
        "predict": lambda: list(texgeo.predict_files(model, paths)),
        "features": lambda: list(texgeo.describe_files(paths, "ggd")),
        "evaluate": lambda: texgeo.evaluate(data, "ggd", runs=1),
    }
    texgeo.set_num_threads(2)
    tracemalloc.start()
    try:
        jobs[job]()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        texgeo.set_num_threads(None)
    assert peak < 0.6 * len(paths) * image.nbytes


@pytest.mark.data
def test_vistex_reaches_the_published_protocols_scores(data):
    methods = {
        centroids: make_pipeline(
            texgeo.WaveletSIRV(),
            texgeo.IntrinsicPriorClassifier(shrinkage=0, n_centroids=centroids),
        )
        for centroids in (1, 8)
    }
    options = {"tile": 64, "split": "tiles", "train_sizes": [32], "runs": 5}
    curves = texgeo.evaluate(data / "vistex40", methods, **options).curves
    assert len(curves[1].truth) == 40 * 64
    assert curves[1].kappa.mean() >= 0.80
    assert curves[8].kappa.mean() >= 0.91
