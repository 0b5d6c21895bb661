import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from oracles.images import texture
from oracles.mosaics import IMAGE, NEW, NEW_TRUTH, STROKES, TRUTH
from texgeo import TextureSegmenter, _core


def cracks(seed):
    """Return a surface with dark lines two pixels wide, and where they are (2) and are not (1)."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((160, 160)), 7) > 0
    lines = ndimage.maximum_filter(field, 3) != ndimage.minimum_filter(field, 3)
    surface = texture((160, 160), seed, 1)
    return 128 + 12 * (surface - surface.mean()) / surface.std() - 45 * lines, 1 + lines


def test_the_strokes_choose_pixels_for_cracks_and_cells_for_textures():
    (image, truth), (new, new_truth) = cracks(0), cracks(1)
    strokes = truth * (np.indices(truth.shape) % 50 < 20).all(axis=0)
    overlaps = {}
    for detail in ("auto", 0):
        model = TextureSegmenter(detail).fit(image, strokes)
        found, true = model.predict(new) == 2, new_truth == 2
        overlaps[model.detail_] = (found & true).sum() / (found | true).sum()
    assert overlaps.pop(0) < 0.4 and min(overlaps) >= 0.75 and min(overlaps.values()) > 0.8
    assert TextureSegmenter().fit(IMAGE, STROKES).detail_ <= 0.5


def test_a_border_lies_on_the_edge_and_not_on_the_cells():
    truth = 1 + (np.indices((90, 90)).sum(axis=0) > 85)
    image = texture((90, 90)) / 4 + 100 * truth
    strokes = truth * np.isin(np.indices((90, 90)).sum(axis=0), (40, 41, 130, 131))
    assert (TextureSegmenter().fit(image, strokes).predict(image) != truth).mean() < 0.005


@pytest.mark.parametrize("detail", ["auto", 1])
def test_confidence_is_near_accuracy(detail):
    shares = (model := TextureSegmenter(detail).fit(IMAGE, STROKES)).predict_proba(NEW)
    right = model.classes_[shares.argmax(axis=-1)] == NEW_TRUTH
    assert abs(shares.max(axis=-1).mean() - right.mean()) < 0.06


def test_classes_that_look_alike_get_even_odds():
    strokes = np.zeros((160, 160), int)
    strokes[10::40, 10:60] = strokes[30::40, 100:150] = 1
    strokes[30::40, 10:60] = strokes[10::40, 100:150] = 2
    model = TextureSegmenter().fit(texture((160, 160)), strokes)
    assert model.predict_proba(texture((160, 160), 1)).max(axis=-1).mean() < 0.75


def test_single_pixels_are_strokes_enough():
    image = np.repeat([50.0, 200], 20) + texture((30, 40)) / 20
    strokes = np.zeros((30, 40), int)
    strokes[15, 8], strokes[15, 31] = 1, 2
    labels = TextureSegmenter().fit(image, strokes).predict(image)
    assert (labels == np.repeat([1, 2], 20)).mean() > 0.9


@pytest.mark.parametrize("detail", [-0.1, 2, "fine", None, np.nan])
def test_a_wrong_detail_is_refused(detail):
    with pytest.raises(ValueError, match="from 0 to 1"):
        TextureSegmenter(detail).fit(IMAGE, STROKES)


def test_a_refit_reuses_descriptors_but_never_stale_ones(monkeypatch):
    calls, describe = [], _core.local_descriptors
    monkeypatch.setattr(_core, "local_descriptors", lambda *a: calls.append(1) or describe(*a))
    image, more = np.tile(IMAGE, 4), np.pad(STROKES, [(0, 0), (0, 510)])
    model = TextureSegmenter()
    model.fit(image, more).predict(image)
    assert len(calls) == 2  # one a tile
    more[55, :170] = TRUTH[55]
    shares = model.fit(image, more).predict_proba(image)
    assert len(calls) == 2
    assert_array_equal(shares, TextureSegmenter().fit(image, more).predict_proba(image))
    image[60:] = image[:60]
    copy = pickle.loads(stored := pickle.dumps(model))
    assert_array_equal(model.predict(image), copy.predict(image))
    assert len(stored) < 1e6
