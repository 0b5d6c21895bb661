"""The default range of maps and regions leaves out far pixels, and only those."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from texgeo import cooccurrence, haralick_map, haralick_regions
from texgeo.greylevel.ranges import extremes, range_of
from texgeo.images.batches import as_image

RADAR = np.random.default_rng(0).gamma(4, 0.025, (96, 96))


def plain_range(values):
    values = np.sort(values[np.isfinite(values)])
    far = 0 if len(values) < 64 else np.clip(len(values) // 1000, 1, 1024)
    low, high = values[far], values[-1 - far]
    while True:
        near = values[(values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))]
        if (near[0], near[-1]) == (low, high):
            return low, high
        low, high = near[0], near[-1]


@pytest.mark.kernel
@pytest.mark.parametrize("shape", [(3, 7), (9, 11), (100, 131), (1100, 1003)])
def test_the_range_of_heavy_tails_whole_and_in_parts(rng, shape):
    for _ in range(3):
        image = np.where(rng.random(shape) < 0.1, np.nan, rng.standard_cauchy(shape))
        parts = [extremes(as_image(part)) for part in np.array_split(image, 3)]
        assert range_of(parts) == plain_range(image)
        counts = partial(cooccurrence, [image], [(0, 1)], levels=256)
        assert_array_equal(counts(value_range="robust"), counts(value_range=range_of(parts)))
        assert range_of(parts, "image") == (np.nanmin(image), np.nanmax(image))


@pytest.mark.parametrize("far", [[300], [-9999], [3e38, -1e308, 40, 41, 500]])
def test_far_pixels_go_to_the_end_levels(far):
    image = RADAR.copy()
    image[5, : len(far)] = far
    ends = image.clip(RADAR.min(), RADAR.max())
    right = haralick_map(ends, value_range="image")
    assert_array_equal(haralick_map(image), right)
    assert_array_equal(haralick_map(da.from_array(image, 13)).compute(), right)
    labels = np.arange(96)[:, None] // 32 + np.ones(96, int)
    assert_array_equal(haralick_regions(image, labels), haralick_regions(ends, labels))


def test_image_still_spans_every_pixel():
    image = RADAR.copy()
    image[5, 5] = 300
    assert (haralick_map(image, value_range="image")["contrast"] == 0).mean() > 0.99


@pytest.mark.parametrize(
    "image", [RADAR, np.eye(96) * (np.arange(96) < 2), np.array([[0, 1, 1, 900]]), np.ones((9, 9))]
)
def test_an_image_without_far_pixels_keeps_its_whole_range(image):
    assert_array_equal(haralick_map(image), haralick_map(image, value_range="image"))
