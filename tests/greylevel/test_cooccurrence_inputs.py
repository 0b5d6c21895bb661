"""Inputs on which co-occurrence tools commonly go wrong, and their right results."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from oracles import cooccurrence as oracle
from texgeo import HaralickFeatures, cooccurrence, haralick, haralick_map, haralick_regions

RIGHT = [(0, 1)]


def pairs(image, offsets=RIGHT, **options):
    """The counts of one matrix that are not zero, by cell."""
    (matrix,) = cooccurrence(image, offsets, **options)
    return {tuple(cell): matrix[tuple(cell)] for cell in np.argwhere(matrix).tolist()}


def features(image, offsets=RIGHT, **options):
    return haralick(cooccurrence(image, offsets, **options))[0]


def everything(image, **options):
    """The results of each function that reads pixels, as bytes."""
    labels = 1 + np.arange(30 * 40).reshape(30, 40) // 500
    results = [
        cooccurrence([image], oracle.DIRECTIONS, levels=32, value_range="image", **options),
        HaralickFeatures(value_range="image").transform([image], **options),
        haralick_map(image, offsets=oracle.DIRECTIONS, **options),
        haralick_regions(image, labels, **options),
    ]
    return [result.tobytes() for result in results]


def test_a_masked_pixel_is_in_no_pair():
    assert pairs([[0, 1, 1, 3]], levels=4, mask=[[1, 1, 1, 0]]) == {(0, 1): 1, (1, 1): 1}


@pytest.mark.parametrize("value", [6, -1, 0.5, 2**16, 2**32])
def test_a_value_that_is_no_level_points_to_value_range(value):
    with pytest.raises(ValueError, match="value_range"):
        cooccurrence([[0, value]], RIGHT, levels=6)
    with pytest.raises(ValueError, match="value_range"):
        haralick_map([[0, value]], levels=6, value_range=None)
    with pytest.raises(ValueError, match="value_range"):
        haralick_regions([[0, value]], [[1, 1]], levels=6, value_range=None)
    assert pairs([[0, 1, value]], levels=6, mask=[[1, 1, 0]]) == {(0, 1): 1}


def test_memory_follows_the_levels_and_not_the_values():
    tracemalloc.start()
    found = pairs(np.uint16([[0, 37530]]), levels=32, value_range="image")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {(0, 31): 1}
    assert peak < 2**20


def test_16_bit_values_do_not_wrap():
    image = np.uint16([[255, 256]])
    assert pairs(image, levels=257) == {(255, 256): 1}
    assert pairs(image, levels=256, value_range=(0, 65536)) == {(0, 1): 1}
    assert pairs(image, levels=8, value_range="image") == {(0, 7): 1}


def test_a_range_is_cut_into_equal_bins_with_open_ends():
    options = {"levels": 4, "value_range": (0, 1)}
    assert pairs([[0, 0.25, 0.5, 0.75]], **options) == {(0, 1): 1, (1, 2): 1, (2, 3): 1}
    assert features([[0, 0.25, 0.5, 0.75]], **options)["contrast"] == 1
    assert pairs([[-1e300, 1, 7, -0.1]], **options) == {(0, 3): 1, (3, 3): 1, (3, 0): 1}


def test_offsets_are_not_rounded():
    assert features(np.arange(9).reshape(3, 3), [(2, 2)], levels=9)["contrast"] == 64
    with pytest.raises(ValueError, match="whole"):
        cooccurrence([[0, 1]], [(0.7, 0.7)], levels=2)


def test_a_negative_row_step_looks_up():
    assert pairs([[0, 1], [2, 3]], [(-1, 1)], levels=4) == {(2, 1): 1}


@pytest.mark.parametrize("step", [3, -3, 2**40, 2**63 - 1, -(2**63)])
def test_an_offset_longer_than_the_image_gives_nan(step):
    image, offsets = np.eye(3), [(0, step)]
    results = [
        features(image, offsets, levels=2),
        features(image, offsets, levels=2, normed=True),
        haralick_map(image, offsets=offsets),
        haralick_regions(image, np.ones((3, 3), int), offsets=offsets),
    ]
    assert all(np.isnan(oracle.table(result)).all() for result in results)
    assert np.isnan(HaralickFeatures(offsets=offsets).fit_transform([image])).all()


def test_a_wholly_masked_window_or_region_gives_nan(rng):
    image, mask = rng.random((9, 20)), np.broadcast_to(np.arange(20) >= 10, (9, 20))
    empty = np.isnan(oracle.table(haralick_map(image, window=3, mask=mask)))
    assert empty[:, :9].all()
    assert not empty[:, 9:].any()
    regions = haralick_regions(image, 1 + mask, mask=mask)
    assert_array_equal(np.isnan(regions["contrast"]), [True, False])


def test_directions_without_pairs_are_left_out_of_the_mean():
    row, options = [[1, 2, 3]], {"levels": 4, "value_range": (0, 4), "features": "contrast"}
    assert haralick_regions(row, [[1, 1, 1]], **options)["contrast"] == 1
    assert (haralick_map(row, **options)["contrast"] == 1).all()
    assert HaralickFeatures(**options).transform(row) == 1


@pytest.mark.parametrize("value", [0, 7, -1e9, 1e300])
def test_a_flat_patch_has_correlation_1(value):
    flat = np.full((8, 8), value)
    assert features(flat, levels=32, value_range="image")["correlation"] == 1
    assert (haralick_map(flat)["correlation"] == 1).all()
    assert haralick_regions(flat, np.ones((8, 8), int))["correlation"] == 1
    assert HaralickFeatures(features="correlation").fit_transform(flat) == 1


def test_nearly_flat_windows_stay_within_bounds(rng):
    image = 254 + (rng.random((60, 60)) < 0.02)
    records = haralick_map(image, levels=256, value_range=None, features=["correlation", "imc2"])
    assert (np.abs(records["correlation"]) <= 1).all()
    assert ((records["imc2"] >= 0) & (records["imc2"] < 1)).all()
    assert (records["imc2"][records["correlation"] == 1] == 0).all()


@pytest.mark.parametrize("shift", [0, 8])
def test_difference_variance_does_not_depend_on_the_levels_in_use(shift):
    assert features(np.add([[0, 1], [1, 0]], shift), levels=10)["difference_variance"] == 0


def test_counts_and_frequencies_give_the_same_features_in_bits(rng):
    image = rng.integers(16, size=(20, 20))
    counts, frequencies = (features(image, levels=16, normed=normed) for normed in (False, True))
    assert_allclose(oracle.table(counts), oracle.table(frequencies), rtol=1e-12)
    assert haralick(np.ones((4, 4)))["entropy"] == pytest.approx(4)


@pytest.mark.parametrize("levels", [2, 32, 256])
def test_more_than_65_535_pairs_in_a_cell(levels):
    stripes = np.tile(np.uint8([0, 1]), (1000, 500))
    counts = cooccurrence(stripes, [(0, 1), (1, 0)], levels=levels)[:, :2, :2]
    assert counts.tolist() == [[[0, 500_000], [499_000, 0]], [[499_500, 0], [0, 499_500]]]


def test_more_than_2_to_the_32_pairs_in_a_cell():
    side = 46_400
    flat = np.broadcast_to(np.ones(side, np.uint8), (side, side))
    assert pairs(flat, levels=2, symmetric=True) == {(1, 1): 2 * side * (side - 1)}
    assert 2 * side * (side - 1) > 2**32


def test_the_form_of_an_array_does_not_matter(rng, tmp_path):
    plain = rng.integers(256, size=(30, 40), dtype=np.uint8)
    np.save(tmp_path / "image.npy", plain)
    forms = [
        np.load(tmp_path / "image.npy", mmap_mode="r"),
        np.asfortranarray(plain),
        plain.repeat(2, 1)[:, ::2],
        plain[::-1].copy()[::-1],
        plain.tolist(),
        Image.fromarray(plain),
        np.dstack([plain] * 3),
        np.dstack([plain] * 3 + [np.full_like(plain, 255)]),
        plain * np.uint16(257),
        plain / np.float32(255),
        plain + 1e9,
        *(plain.astype(code) for code in [">u2", ">f8", "e", "h", "I", "q", "Q", "g"]),
    ]
    right = everything(plain)
    for number, form in enumerate(forms):
        assert everything(form) == right, number
    assert everything(plain > 99) == everything((plain > 99).astype(float))


def test_every_way_of_leaving_pixels_out_agrees(rng):
    plain, valid = rng.integers(200, size=(30, 40), dtype=np.uint8), rng.random((30, 40)) < 0.8
    right = everything(plain, mask=valid)
    assert right != everything(plain)
    assert everything(np.where(valid, plain, np.nan)) == right
    assert everything(np.where(valid, plain, np.inf)) == right
    assert everything(np.ma.array(np.where(valid, plain, 255), mask=~valid)) == right
    assert everything(np.dstack([plain, valid * np.uint8(255)])) == right


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cooccurrence(np.zeros((9, 9, 3)), RIGHT, levels=2), "colour image"),
        (lambda: haralick_map(np.zeros((9, 9, 3))), "colour image"),
        (lambda: cooccurrence(np.zeros((0, 4)), RIGHT, levels=2), "least size"),
        (lambda: haralick_map(np.zeros((4, 4), complex)), "complex"),
        (lambda: cooccurrence(np.eye(3), RIGHT, levels=0), "levels"),
        (lambda: cooccurrence(np.eye(3), RIGHT, levels=2.5), "levels"),
        (lambda: cooccurrence(np.eye(3), [], levels=2), "offsets"),
        (lambda: cooccurrence(np.eye(3), RIGHT, levels=2, value_range=(1, 1)), "value_range"),
        (lambda: cooccurrence(np.eye(3), RIGHT, levels=2, mask=np.eye(2)), "mask"),
        (lambda: haralick(np.ones((8, 8, 1, 4))), "transpose"),
        (lambda: haralick(-np.eye(3)), "negative"),
        (lambda: haralick(np.eye(3), ["contrats"]), "contrast"),
        (lambda: haralick_map(np.eye(9), window=4), "odd"),
        (lambda: haralick_regions(np.eye(3), -np.eye(3, dtype=int)), "positive"),
        (lambda: haralick_regions(np.eye(3), np.eye(3) / 2), "whole numbers"),
        (lambda: haralick_regions(np.eye(3), np.eye(4, dtype=int)), "one label a pixel"),
    ],
)
def test_an_error_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def run(script):
    command = [sys.executable, "-c", "import numpy as np, texgeo\n" + script]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_limits_are_refused_before_allocating():
    messages = run("""
import resource
from texgeo import cooccurrence, haralick, haralick_map, haralick_regions
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
batch, offsets = np.zeros((100, 8, 8)), [(0, k) for k in range(13)]
huge = np.broadcast_to(np.uint8(1), (100_000, 100_000))
for call in (
    lambda: cooccurrence(batch, offsets, levels=13000),
    lambda: cooccurrence(batch, offsets, levels=4096),
    lambda: cooccurrence(batch, offsets * 100, levels=256),
    lambda: haralick(huge),
    lambda: haralick_map(batch[0], window=1_000_000),
    lambda: haralick_map(batch, window=103),
    lambda: haralick_map(batch[0], levels=13000),
    lambda: haralick_map(huge),
    lambda: haralick_regions(huge, huge),
):
    try:
        call()
    except ValueError as error:
        print(error)
""")
    limits = [4096, 2**32, 1024, 4096, 1023, 101, 4096, 2**33, 2**31 - 1]
    for message, limit in zip(messages, limits, strict=True):
        assert "limit" in message
        assert str(limit) in message


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
def test_ctrl_c_stops_calls_that_would_take_minutes():
    stopped = run("""
import signal
from texgeo import cooccurrence, haralick_map, haralick_regions
signal.signal(signal.SIGALRM, signal.default_int_handler)
image = np.random.default_rng(0).integers(32, size=(4000, 4000), dtype=np.uint8)
offsets = [(1, k) for k in range(1024)]
for call in (
    lambda: cooccurrence(np.broadcast_to(image[0], (10**6, 4000)), offsets, levels=32),
    lambda: haralick_map(image[:1500, :1500], window=1023, offsets=offsets, features="entropy"),
    lambda: haralick_regions(image, np.ones_like(image), offsets=offsets),
):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        call()
    except KeyboardInterrupt:
        print(cooccurrence([[0, 1]], [(0, 1)], levels=2).sum())
""")
    assert stopped == ["1"] * 3
