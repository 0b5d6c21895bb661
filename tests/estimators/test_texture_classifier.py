import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import texgeo
from oracles.images import texture
from texgeo import TextureClassifier
from texgeo.estimators.classifier import head as texture_head

BLURS = {"fine": (0.5, 0.5), "rows": (0.4, 1.6), "coarse": (1.8, 1.8)}


def samples(count, first=0, shape=(40, 48)):
    labels = np.repeat(list(BLURS), count)
    images = [texture(shape, first + i, BLURS[label]) for i, label in enumerate(labels)]
    return np.array(images).astype(np.uint8), labels


IMAGES, LABELS = samples(4)
NEW, NEW_LABELS = samples(6, 100, (50, 45))


@pytest.fixture(scope="module")
def model():
    return TextureClassifier().fit(IMAGES, LABELS)


def tinted(images, tint, seed):
    noise = np.random.default_rng(seed).normal(0, 2, (*images.shape, 3))
    return images[..., None] + noise + tint


def test_labels_images_of_other_sizes(model):
    assert_array_equal(model.predict(NEW), NEW_LABELS)
    probabilities = model.predict_proba(NEW)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], NEW_LABELS)


def test_every_container_gives_the_same_result(model):
    expected = model.predict_proba(NEW)
    records = model.describe(NEW)
    pictures = [Image.fromarray(image).convert("RGBA") for image in NEW]
    for form in (list(NEW), iter(NEW), pictures, records, model.describe(NEW, training=True)):
        assert_array_equal(model.predict_proba(form), expected)
    assert_array_equal(model.predict_proba(NEW[3]), expected[3])
    assert_array_equal(model.predict_proba(records[3]), expected[3])
    assert model.predict(NEW[0]) == NEW_LABELS[0]
    assert model.predict_proba([]).shape == (0, 3)


def test_every_way_to_fit_gives_the_same_model(model, tmp_path):
    texgeo.save(model, tmp_path / "model.texgeo")
    texgeo.set_num_threads(1)
    try:
        serial = TextureClassifier().fit(IMAGES, LABELS)
    finally:
        texgeo.set_num_threads(None)
    for other in (
        serial,
        TextureClassifier().fit(iter(IMAGES), iter(LABELS)),
        TextureClassifier().fit(model.describe(IMAGES, training=True), list(LABELS)),
        texgeo.load(tmp_path / "model.texgeo"),
        pickle.loads(pickle.dumps(model)),
    ):
        assert_array_equal(other.predict_proba(NEW), model.predict_proba(NEW))
        assert_array_equal(other.novelty(NEW), model.novelty(NEW))


def test_gain_and_offset_do_not_matter(model):
    for form in (NEW * np.uint16(257), NEW / np.float32(255), 1e9 + NEW / 1024, NEW * 1e-300):
        assert_allclose(model.predict_proba(form), model.predict_proba(NEW), atol=1e-4)
        assert_allclose(model.novelty(form), model.novelty(NEW), atol=1e-3)


def test_pixels_that_are_left_out_do_not_count(model, rng):
    mask = np.ones(NEW.shape[1:], bool)
    mask[:, 30:] = False
    spoiled = np.where(mask, NEW, rng.integers(256, size=NEW.shape))
    expected = model.predict_proba(NEW[..., :30])
    saturated = np.where(mask, NEW, 255)
    assert_allclose(model.predict_proba(spoiled, mask), expected, atol=1e-3)
    assert_allclose(model.predict_proba(np.where(mask, NEW, np.nan)), expected, atol=1e-3)
    assert_allclose(model.predict_proba(saturated), expected, atol=1e-2)


def test_learns_from_masked_images(rng):
    masks = rng.random(IMAGES.shape) < 0.98
    masks[:, :26, :31] = False
    model = TextureClassifier(("scale", "rotation")).fit(IMAGES * masks, LABELS, masks)
    assert model.score(NEW, NEW_LABELS) > 0.9


@pytest.mark.parametrize("counts", [(1, 1, 1), (3, 1, 2)])
def test_few_images_a_class(counts):
    chosen = [4 * k + i for k, count in enumerate(counts) for i in range(count)]
    assert TextureClassifier().fit(IMAGES[chosen], LABELS[chosen]).score(NEW, NEW_LABELS) > 0.9


def test_identical_and_degenerate_images():
    twice = TextureClassifier().fit(IMAGES[[0, 0, 0, 4, 4, 8]], LABELS[[0, 0, 0, 4, 4, 8]])
    assert twice.score(NEW, NEW_LABELS) > 0.9
    stripes = np.tile(np.arange(8) % 4 < 2, (8, 1))
    odd = [np.zeros((8, 9)), stripes, stripes.T, IMAGES[0]]
    assert TextureClassifier().fit(odd, range(4)).predict(odd).tolist() == [0, 1, 2, 3]
    blank = TextureClassifier().fit([odd[0], odd[0] + 5], [0, 1])
    assert_allclose(blank.predict_proba(odd), 0.5, atol=1e-3)


def test_a_blank_training_image_does_no_harm():
    model = TextureClassifier().fit([*IMAGES, np.zeros((40, 40))], [*LABELS, "rows"])
    assert model.score(NEW, NEW_LABELS) == 1


def test_colour_is_used_where_both_sides_have_it():
    labels = [*LABELS, *["green"] * 4]
    images = [*tinted(IMAGES, (30, 0, 0), 0), *tinted(IMAGES[:4], (0, 30, 0), 1)]
    model = TextureClassifier().fit([*images, IMAGES[5]], [*labels, "rows"])
    green = tinted(NEW[:6], (0, 30, 0), 2)
    assert set(model.predict(green)) == set(model.predict(green / 7 + 3)) == {"green"}
    assert_array_equal(model.predict(tinted(NEW, (30, 0, 0), 3)), NEW_LABELS)
    assert_array_equal(model.predict(NEW[6:]), NEW_LABELS[6:])
    grey_class = TextureClassifier().fit([*images[:8], *IMAGES[8:]], LABELS)
    assert_array_equal(grey_class.predict(tinted(NEW, (30, 0, 0), 4)), NEW_LABELS)


def test_a_neutral_class_among_coloured_ones():
    def paint(images, seed):
        return [*tinted(images, (30, 0, 0), seed), *tinted(images, (0, 30, 0), seed), *images]

    labels = np.repeat(["red", "green", "grey"], 6)
    model = TextureClassifier().fit(paint(samples(6)[0][:6], 0), labels)
    assert model.score(paint(NEW[:6], 1), labels) == 1


@pytest.mark.parametrize("count", [1, 3])
def test_a_rare_class_is_found_and_not_taken_for_unknown(count):
    def grains(blur, seeds):
        return [texture((40, 40), seed, blur) for seed in seeds]

    images = grains(0.7, range(80)) + grains(0.8, range(80, 80 + count))
    model = TextureClassifier().fit(images, [0] * 80 + [1] * count)
    for label, blur in enumerate((0.7, 0.8)):
        new = grains(blur, range(100, 130))
        assert (model.predict(new) == label).mean() > 0.8
        assert count == 1 or (model.novelty(new) > 0.95).mean() < 0.3


def test_faults_of_a_sensor_change_no_label(model, rng):
    hot, nodata = NEW.astype(np.uint16), NEW.astype(np.float32)
    hot[:, 20, 20], nodata[:, 3, 0] = 4095, -3.4e38
    frames = [np.pad(NEW, [(0, 0), (4, 2), (3, 3)], constant_values=v) for v in (0, 255)]
    for form in (hot, nodata, *frames):
        assert_allclose(model.predict_proba(form), model.predict_proba(NEW), atol=0.02)
    assert_array_equal(model.predict(NEW, rng.random(NEW.shape) < 0.8), NEW_LABELS)


def test_specks_are_no_fault_of_the_sensor():
    clean = samples(8)[0][:8] / 20
    specked = clean.copy()
    specked[:, 20:22, 20:22] += 200
    model = TextureClassifier().fit([*clean[:4], *specked[:4]], [0] * 4 + [1] * 4)
    assert model.predict([*clean[4:], *specked[4:]]).tolist() == [0] * 4 + [1] * 4


def with_pinholes(image, rng):
    image.flat[rng.choice(image.size, 5)] = 5000


def with_burn(image, rng):
    row, col = rng.integers(5, 25, 2)
    image[row : row + 30, col : col + 30] = 0


def with_black_edge(image, rng):
    image[:, : rng.integers(8, 16)] = 0


@pytest.mark.parametrize("damage", [with_pinholes, with_burn, with_black_edge])
def test_what_the_clean_up_removes_is_evidence(damage, rng):
    images, labels = [texture((64, 64), seed) + 100 for seed in range(40)], np.arange(40) % 2
    for image in images[1::2]:
        damage(image, rng)
    assert TextureClassifier().fit(images[:10], labels[:10]).score(images[10:], labels[10:]) == 1


def spectral(seed, bands, odd_band=None):
    blurs = [(0.4, 1.6) if band == odd_band else 1 for band in range(bands)]
    return np.dstack([texture((48, 48), 100 * seed + b, blur) for b, blur in enumerate(blurs)])


@pytest.mark.parametrize("bands", [2, 4, 13])
def test_texture_in_one_band_tells_classes_apart(bands):
    labels = np.arange(30) % 2
    images = [spectral(seed, bands, bands - 1 - label) for seed, label in enumerate(labels)]
    assert TextureClassifier().fit(images[:8], labels[:8]).score(images[8:], labels[8:]) == 1


def test_other_bands_than_in_training_are_refused():
    images = [spectral(seed, 10, seed % 2) for seed in range(4)]
    model = TextureClassifier().fit(images, [0, 1, 0, 1])
    with pytest.raises(ValueError, match="channel"):
        model.predict(images[0])
    with pytest.raises(texgeo.ImageError, match="image 1 has 9 spectral bands"):
        model.predict([images[0], images[1][..., :9]])
    with pytest.raises(texgeo.ImageError, match="learned from 10 spectral bands"):
        model.predict(images[0][..., 0])
    with pytest.raises(texgeo.ImageError, match="image 2 has RGB"):
        model.fit([*images[:2], images[2][..., :3]], [0, 1, 0])


def test_tiles_of_one_photograph_do_not_make_a_model_sure():
    """Each photograph has a blur of its own, and its neighbours in blur have the other class."""
    blurs = [(down, across) for down in (0.4, 0.9, 2) for across in (0.4, 0.9, 2)]
    photographs = np.arange(72) // 8
    images = [texture((48, 48), seed, blurs[k]) for seed, k in enumerate(photographs)]
    new = [texture((48, 48), 99 + seed, 1.1 * np.array(blur)) for seed, blur in enumerate(blurs)]
    by_tile, by_photograph = (
        TextureClassifier().fit(images, photographs % 2, groups=groups).predict_proba(new)
        for groups in (None, photographs)
    )
    assert by_photograph.max() < 0.65
    assert by_tile.max() > 0.95


def test_one_pass_gives_all_three_answers_and_score_takes_the_mask(model, rng):
    mask = np.arange(45) < np.full((50, 1), 25)
    spoiled = np.where(mask, NEW, rng.integers(256, size=NEW.shape))
    together = model.classify(spoiled, mask)
    alone = (model.predict, model.predict_proba, model.novelty)
    for answer, method in zip(together, alone, strict=True):
        assert_array_equal(answer, method(spoiled, mask))
    assert model.score(spoiled, NEW_LABELS, mask=mask) == 1 > model.score(spoiled, NEW_LABELS)


def test_labels_from_any_container():
    numbers = np.arange(12) // 4
    for labels in (
        numbers.astype(object),
        dict(enumerate(numbers)).values(),
        numbers[:, None] * 1.0,
    ):
        assert TextureClassifier(()).fit(IMAGES, labels).predict(NEW[-1]) == 2


def sawtooth(seed):
    """Return a texture that differs from its mirror image."""
    noise = np.random.default_rng(seed).standard_normal((80, 80))
    return ndimage.gaussian_filter(ndimage.correlate(noise, np.eye(7)), 0.6)


@pytest.mark.parametrize(
    ("invariance", "change"),
    [
        ("mirror", np.fliplr),
        ("rotation", lambda image: ndimage.rotate(image, 80, reshape=False)[12:-12, 12:-12]),
        ("scale", lambda image: ndimage.zoom(image, 1.4)),
    ],
)
def test_an_invariance_makes_changed_images_familiar(invariance, change):
    images = [*map(sawtooth, range(4)), *samples(4, shape=(80, 80))[0]]
    labels = [*["saw"] * 4, *LABELS]
    changed = [change(sawtooth(seed)) for seed in range(10, 16)]
    plain, invariant = (TextureClassifier(given).fit(images, labels) for given in ((), invariance))
    assert set(invariant.predict(changed)) == {"saw"}
    assert invariant.novelty(changed).mean() < plain.novelty(changed).mean() - 0.02


@pytest.mark.parametrize("classes", [1, 3])
def test_novelty_flags_other_textures(classes):
    images, labels = samples(20, shape=(50, 45))
    model = TextureClassifier().fit(images[: 20 * classes], labels[: 20 * classes])
    assert (model.novelty(NEW[: 6 * classes]) > 0.95).mean() < 0.2
    squares = np.indices((40, 40)).sum(axis=0) // 3 % 2
    assert (model.novelty([squares, squares * 0, sawtooth(0)]) > 0.95).all()


def test_more_images_than_landmarks(monkeypatch):
    for name in ("_SETTINGS", "_NYSTROM_SETTINGS"):
        monkeypatch.setattr(texture_head, name, texture_head._SETTINGS._replace(landmarks=60))
    images, labels = samples(150, shape=(16, 16))
    model = TextureClassifier().fit(images, labels)
    assert model.grey_["model"]["weights"].shape == (60, 3)
    assert model.score(*samples(20, 1000, (16, 16))) > 0.95
    again = TextureClassifier().fit(model.describe(images, training=True), labels)
    assert_array_equal(again.predict_proba(NEW), model.predict_proba(NEW))


def test_grid_search():
    search = GridSearchCV(TextureClassifier(), {"invariances": [(), ("mirror",)]}, cv=2)
    assert search.fit(list(IMAGES), LABELS).best_score_ == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: m.predict([NEW[0], np.ones((7, 30))]), "image 1 is 7×30; the least size is 8×8"),
        (lambda m: m.predict(np.ones((30, 30, 3))), "one colour image"),
        (lambda m: m.predict(texgeo.WaveletGGD().transform(NEW)), "describe"),
        (lambda m: m.predict([NEW[0], NEW[1] * np.nan]), "image 1 has no valid pixel"),
        (
            lambda m: m.fit([*IMAGES, IMAGES[0] * np.nan], [*LABELS, "rows"]),
            "image 12 has no valid",
        ),
        (lambda m: m.fit(IMAGES, LABELS[1:]), "labels end after 11"),
        (lambda m: m.fit(IMAGES[1:], LABELS), "images end after 11"),
        (lambda m: m.fit(IMAGES[:3], ["a", np.nan, "b"]), "label 1 is nan"),
        (lambda m: m.fit(IMAGES[:3], np.ma.masked_equal([1, 2, -9], -9)), "label 2 is None"),
        (lambda m: m.fit(IMAGES[:2], [1, "1"]), "mixes texts and numbers"),
        (lambda m: m.predict(m.describe(NEW), NEW > 0), "mask to describe"),
        (lambda m: TextureClassifier(3).fit(IMAGES, LABELS), "an invariance is 3"),
        (lambda m: m.fit([], []), "one label each"),
        (lambda m: m.fit(IMAGES, np.linspace(0, 1, 12)), "continuous"),
        (lambda m: m.fit(m.describe(IMAGES), LABELS), "training=True"),
        (lambda m: m.fit([IMAGES[0]] * 2049, range(2049)), "2048 classes"),
        (lambda m: TextureClassifier(["shear"]).fit(IMAGES, LABELS), "'rotation' or 'scale'"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_whole(model, call, words):
    with pytest.raises(ValueError, match=words):
        call(model)
    assert model.predict(NEW[0]) == NEW_LABELS[0]


def test_needs_a_fit():
    with pytest.raises(NotFittedError):
        TextureClassifier().predict(NEW)


@pytest.mark.data
def test_accuracy_and_calibration_on_vistex(data):
    dataset = texgeo.read_dataset(data / "vistex40")
    grey = [texgeo.read_image(path)[:64, :64] @ [0.299, 0.587, 0.114] for path in dataset.paths]
    images, labels = np.array(grey), np.array(dataset.labels)
    training = (
        np.random.default_rng(0).permuted(np.tile(np.arange(16) < 5, (40, 1)), axis=1).ravel()
    )
    model = TextureClassifier().fit(images[training], labels[training])
    probabilities = model.predict_proba(images[~training])
    right = model.classes_[probabilities.argmax(axis=1)] == labels[~training]
    assert right.mean() > 0.96
    assert abs(probabilities.max(axis=1).mean() - right.mean()) < 0.05
