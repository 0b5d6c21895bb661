"""What the defect detector finds, what it passes, and what it refuses."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from sklearn.exceptions import NotFittedError

import texgeo
from texgeo import DefectDetector
from texgeo.estimators.defects import detector as detector_module
from texgeo.estimators.defects.boxes import Defect, join_regions
from texgeo.estimators.defects.threshold import Peaks, learn_thresholds

SIDE = 160
ROWS, COLS = np.indices((SIDE, SIDE))
RADIUS = np.hypot(ROWS - 70, COLS - 90)


def cloth(seed, shape=(SIDE, SIDE), period=5.7):
    rng = np.random.default_rng(seed)
    weave = np.sin(np.add(*np.indices(shape)) * 2 * np.pi / period + rng.uniform(0, 7))
    return 120 + 25 * weave + gaussian_filter(rng.normal(0, 14, shape), 0.7)


def dyed(image):
    return image[..., None] * [1.1, 1, 0.7]


@pytest.fixture(scope="module")
def detector():
    return DefectDetector(false_alarms=0.01).fit([cloth(seed) for seed in range(12)])


@pytest.fixture(scope="module")
def colour_detector():
    return DefectDetector(false_alarms=0.01).fit([dyed(cloth(seed)) for seed in range(8)])


@pytest.mark.parametrize(
    ("where", "value"),
    [
        (RADIUS == 0, 255),
        ((ROWS == 0) & (COLS == 77), 0),
        ((ROWS == SIDE - 1) & (COLS == SIDE - 1), 0),
        ((ROWS == 40 + COLS // 3) & (abs(COLS - 80) < 30), 0.7 * cloth(50)),
        (RADIUS < 6, 0),
        (RADIUS < 25, 255),
        (RADIUS < 15, 0.7 * cloth(50)),
        (COLS > 30, cloth(50, period=4.5)),
    ],
    ids=["pixel", "edge", "corner", "scratch", "hole", "burn", "stain", "weave"],
)
def test_a_defect_is_found_and_boxed(detector, where, value):
    image = np.where(where, value, cloth(50))
    found = detector.inspect(image)
    assert found.defective
    assert_allclose(detector.score_samples([image]), [-found.score])
    rows, cols = np.nonzero(where)
    truth = rows.min(), cols.min(), rows.max() + 1, cols.max() + 1
    assert_allclose(found.defects[0][:4], truth, atol=16)
    anomalies = detector.anomaly_map(image)
    assert np.mean(anomalies[where] > found.threshold) > 0.9


def test_a_wholly_changed_surface_is_defective_everywhere(detector):
    for image in (cloth(50, period=4.5), np.full((SIDE, SIDE), 120), np.zeros((SIDE, SIDE))):
        assert np.mean(detector.anomaly_map(image) > detector.threshold(SIDE**2)) > 0.7


def test_good_images_shorter_than_a_crack_path_pass_larger_ones():
    small = DefectDetector().fit([cloth(seed, (64, 64)) for seed in range(16)])
    assert_array_equal(small.predict([cloth(seed) for seed in range(100, 104)]), 1)
    assert small.predict([np.where(RADIUS < 6, 0, cloth(100))]) == -1


def test_rounding_does_not_make_a_flat_surface_defective():
    flat = DefectDetector().fit([np.full((80, 80), 100)] * 3)
    assert_array_equal(flat.predict([np.full((side, side), 100) for side in range(16, 48)]), 1)


def test_a_crack_on_a_busy_ground_is_found():
    def ground(seed):
        return 128 + gaussian_filter(np.random.default_rng(seed).normal(0, 90, (SIDE, SIDE)), 1.2)

    detector = DefectDetector().fit([ground(seed) for seed in range(8)])
    crack = (np.rint(80 + 9 * np.sin(COLS / 14)) == ROWS) & (abs(COLS - 80) < 45)
    # It is about one deviation of the ground deep.
    assert detector.predict([ground(s) - 25 * crack for s in range(20, 24)]).tolist() == [-1] * 4


def test_light_and_exposure_are_no_defects(detector):
    image = cloth(50)
    lights = [1, 0.4, 1.6, 0.7 + 0.6 * COLS / SIDE, 1 - 0.3 * (RADIUS / 115) ** 2]
    assert detector.predict([np.rint(image * light) for light in lights]).tolist() == [1] * 5


def test_a_stain_of_equal_brightness_is_found(colour_detector):
    image = dyed(cloth(50))
    stained = image + (RADIUS < 10)[..., None] * [8, -0.299 * 8 / 0.587, 0]
    assert colour_detector.predict([image, 0.5 * image, stained]).tolist() == [1, 1, -1]


def test_grey_and_colour_mix(detector, colour_detector):
    image = cloth(50)
    assert colour_detector.predict([image, image * (RADIUS > 5)]).tolist() == [1, -1]
    assert_allclose(detector.anomaly_map(dyed(image)), detector.anomaly_map(image), atol=1e-3)
    assert DefectDetector().fit([image, dyed(cloth(1))]).bands_ == 3


def test_grey_stored_as_rgb_is_grey():
    images = np.rint([cloth(seed, (64, 64)) for seed in range(4)])
    grey, rgb = (
        DefectDetector().fit(a[:3]).anomaly_map(a[3]) for a in (images, np.stack([images] * 3, -1))
    )
    assert_allclose(rgb, grey, atol=1e-3)


def test_every_spectral_band_is_data():
    def scene(seed):
        return cloth(seed, (64, 64))[..., None] * np.linspace(0.5, 1.5, 20)

    detector, image = DefectDetector().fit([scene(seed) for seed in range(6)]), scene(9)
    image[20:30, 20:30, 19] *= 0.8
    assert detector.predict([image]) == -1
    with pytest.raises(texgeo.ImageError, match=r"image 1 has 3 bands, but .* 20"):
        detector.predict([image, image[..., :3]])
    with pytest.raises(ValueError, match="channel axis"):
        detector.predict(image)


def test_units_do_not_matter(detector):
    image = np.rint(cloth(50)).astype(np.uint8)
    for same in (
        image.astype(np.uint16) * 257,
        image / 255,
        np.asfortranarray(image),
        image.tolist(),
    ):
        assert_allclose(detector.anomaly_map(same), detector.anomaly_map(image), atol=1e-3)


@pytest.mark.parametrize("offset", [-120, -500, 1e9])
def test_values_that_are_no_amounts_of_light(offset):
    detector = DefectDetector(0.01).fit([cloth(seed, (96, 96)) + offset for seed in range(8)])
    image = cloth(50, (96, 96)) + offset
    assert detector.predict([image, image - 60 * (RADIUS[:96, 20:116] < 4)]).tolist() == [1, -1]


@pytest.mark.parametrize(
    "valid", [RADIUS > 0, RADIUS > 20, RADIUS < 60, COLS < 83, (ROWS * 37 + COLS**2) % 50 > 0]
)
def test_masked_pixels_are_neither_read_nor_defects(detector, valid):
    image = cloth(50)
    anomalies = detector.anomaly_map(np.where(valid, image, 1e6), valid)
    assert_array_equal(np.isfinite(anomalies), valid)
    assert_array_equal(anomalies, detector.anomaly_map(np.where(valid, image, np.nan)))
    assert detector.predict([np.ma.masked_array(image, ~valid)]) == 1
    holed = image * (np.hypot(ROWS - 70, COLS - 55) > 4)
    assert detector.predict([holed], mask=valid) == -1


def test_masks_keep_defects_out_of_training():
    images = [cloth(seed) * (RADIUS > 8) for seed in range(6)]
    assert DefectDetector().fit(images, mask=RADIUS > 10).predict(images[:1]) == -1


@pytest.mark.parametrize("shapes", [[(200, 200)], [(64, 300), (90, 70)], [(64, 1100)] * 3])
def test_few_images_of_any_sizes_train(shapes):
    detector = DefectDetector(0.01).fit(cloth(seed, shape) for seed, shape in enumerate(shapes))
    assert detector.predict([cloth(50), cloth(50) * (RADIUS > 5)]).tolist() == [1, -1]
    for shape in [(1, 1), (2, 40), (63, 50)]:
        assert np.isfinite(detector.anomaly_map(cloth(50, shape))).all()


def test_flat_surfaces_train():
    flat = np.full((SIDE, SIDE), 200)
    scores = DefectDetector().fit([flat]).predict([flat, flat // 2, flat - 30 * (RADIUS == 0)])
    assert scores.tolist() == [1, 1, -1]


def test_false_alarms_come_at_about_the_stated_rate_for_any_size():
    detector = DefectDetector(false_alarms=0.2).fit([cloth(seed, (128, 128)) for seed in range(32)])
    for side, count in [(50, 150), (128, 100), (300, 40)]:
        verdicts = detector.predict([cloth(100 + seed, (side, side)) for seed in range(count)])
        assert 0.02 < np.mean(verdicts == -1) < 0.4, side


@pytest.mark.parametrize(("count", "side"), [(1, SIDE), (2, SIDE), (3, SIDE), (1, 64), (2, 64)])
def test_few_or_small_images_allow_for_variety_that_they_cannot_show(count, side):
    def part(seed):
        focus, contrast = np.random.default_rng([1, seed]).uniform([0.3, 0.8], [0.7, 1.2])
        return 120 + contrast * gaussian_filter(cloth(seed) - 120, focus)

    flagged = []
    for first in range(0, 120, 20):
        parts = [part(first + number) for number in range(count + 10)]
        detector = DefectDetector().fit([image[:side, :side] for image in parts[:count]])
        flagged.extend(detector.predict(parts[count:]) == -1)
        assert detector.predict([parts[-1] * (RADIUS > 5)]) == -1
    assert np.mean(flagged) <= 0.1


@pytest.mark.parametrize("count", [4, 16, 200])
def test_the_tail_of_few_peaks_keeps_its_rate(rng, count):
    def rate():
        peaks = 2 * np.exp(0.1 * rng.exponential(size=(count, 1, 1)))
        learned = learn_thresholds([Peaks(peak, np.full((1, 1), 256)) for peak in peaks], 0.05)
        return (learned.values[0] / 2) ** -10

    assert np.mean([rate() for _ in range(4000 // count)]) == pytest.approx(0.05, abs=0.012)


def test_tiles_and_chunks_give_the_whole_result(colour_detector, monkeypatch):
    image = dyed(cloth(50, (101, 1203)))
    image[40:44, 500:530] = image[70, 1000] = 0
    image[10:30, 700:790] = np.nan
    whole, found = colour_detector.anomaly_map(image), colour_detector.inspect(image)
    assert len(found.defects) == 2, found
    lazy = colour_detector.anomaly_map(da.from_array(image, (50, 300, 3)))
    assert isinstance(lazy, da.Array)
    assert_allclose(lazy.compute(), whole, rtol=1e-5)
    monkeypatch.setattr(detector_module, "_TILE_SIDE", 256)
    assert_allclose(colour_detector.anomaly_map(image), whole, rtol=1e-5)
    defective = np.ones(whole.shape, bool)
    tiled = colour_detector.inspect(image, on_defects=defective.__setitem__)
    assert_allclose(tiled.defects, found.defects, rtol=1e-5)
    assert defective.sum() == sum(defect.pixels for defect in found.defects)


def test_threads_change_nothing():
    images, results = [cloth(seed) for seed in range(5)], []
    for threads in (1, 2):
        texgeo.set_num_threads(threads)
        detector = DefectDetector().fit(images)
        results.append([*detector.score_samples(images), *detector.anomaly_map(cloth(9)).ravel()])
    texgeo.set_num_threads(None)
    assert results[0] == results[1]


def test_near_boxes_join_in_any_order():
    boxes = [(0, 0, 10, 10), (30, 0, 40, 10), (15, 15, 25, 60), (0, 200, 5, 205), (2, 50, 4, 52)]
    regions = [Defect(*box, pixels=1, score=2 + number) for number, box in enumerate(boxes)]
    expected = [Defect(0, 0, 40, 60, 4, 6), Defect(0, 200, 5, 205, 1, 5)]
    assert join_regions(regions) == join_regions(regions[::-1]) == expected


@pytest.mark.parametrize(
    ("images", "words"),
    [
        ([], "at least one good image"),
        ([cloth(0, (20, 20))], "400 valid pixels"),
        ([cloth(0), np.full((9, 9), np.nan)], "image 1 has no valid pixel"),
        ([cloth(0), np.zeros((0, 9))], "image 1 is empty"),
        ([cloth(0), np.ones((20, 20, 5))], "image 1 has 5 bands"),
        ([np.where(np.maximum(ROWS, COLS) < 80, cloth(0), np.nan)], "one quarter"),
    ],
)
def test_unusable_training_images_are_refused(images, words):
    with pytest.raises(ValueError, match=words):
        DefectDetector().fit(images)


def test_other_refusals(detector):
    for rate in (0, 1, 5, "0.05", np.nan):
        with pytest.raises(ValueError, match="between 0 and 1"):
            DefectDetector(rate).fit([cloth(0)])
    with pytest.raises(NotFittedError):
        DefectDetector().anomaly_map(cloth(0))
    with pytest.raises(texgeo.ImageError, match="image 1 has no valid pixel"):
        detector.predict([cloth(0), np.full((9, 9), np.nan)])
    with pytest.raises(texgeo.ImageError, match="image 0 is empty"):
        detector.predict([np.zeros((0, 9))])
    assert detector.predict([]).shape == (0,)
