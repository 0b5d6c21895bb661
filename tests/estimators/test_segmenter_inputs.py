import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import texgeo
from oracles.images import texture
from oracles.mosaics import IMAGE, STROKES, TRUTH
from texgeo import TextureSegmenter

STACK = np.stack([IMAGE, IMAGE[::-1], IMAGE[:, ::-1]])


@pytest.fixture(scope="module")
def model():
    return TextureSegmenter().fit(IMAGE, STROKES)


@pytest.mark.parametrize(("count", "detail"), [(2, "auto"), (4, "auto"), (70, 0.5)])
def test_the_last_band_is_data(count, detail):
    image = np.dstack([texture(IMAGE.shape, band) for band in range(count)])
    image[..., -1] += 3 * TRUTH.astype(int).clip(0, 40) + 60 * (TRUTH == 3)
    image[..., -1] *= 1 + (TRUTH == 7)
    model = TextureSegmenter(detail).fit(image, STROKES)
    assert (model.predict(image) == TRUTH).mean() > 0.9
    with pytest.raises(ValueError, match=f"3 band.*learned from {count}"):
        model.predict(image[..., [0, 1, -1]])


def test_an_opaque_alpha_changes_nothing(model):
    opaque = np.dstack([IMAGE, np.full_like(IMAGE, 255)])
    assert_array_equal(model.predict(opaque), model.predict(IMAGE))
    assert_array_equal(model.predict(da.from_array(opaque, 64)), model.predict(IMAGE))


def test_lists_and_stacks_go_slice_by_slice(model):
    mask = np.broadcast_to(np.arange(170) > 9, IMAGE.shape)
    expected = np.stack([model.predict(image, mask) for image in STACK])
    listed = model.predict([*STACK, IMAGE[:50]], [mask] * 3 + [None])
    assert_array_equal(listed[:3], expected)
    assert listed[3].shape == (50, 170)
    assert_array_equal(model.predict(STACK, mask), expected)
    assert_array_equal(model.predict(STACK[..., None].repeat(3, axis=-1), [mask] * 3), expected)
    assert_array_equal(model.predict(da.from_array(STACK, 100), mask).compute(), expected)
    assert model.predict_proba(STACK).shape == (3, 120, 170, 3)
    strokes = np.stack([STROKES, 0 * STROKES, 0 * STROKES])
    assert_array_equal(TextureSegmenter().fit(STACK, strokes).predict(STACK, mask), expected)


def test_a_dark_slice_is_read_at_the_scale_of_its_stack(model):
    stack = np.stack([IMAGE, IMAGE, IMAGE // 100]) * np.uint16(257)
    assert (model.predict(stack)[2] == model.adapted_to(stack[0]).predict(stack[2])).all()


def test_a_dask_array_in_other_units_is_refused_without_losing_its_laziness():
    model, reads = TextureSegmenter().fit(IMAGE / 255, STROKES), []
    lazy = da.from_array(IMAGE * 1.0, 64).map_blocks(
        lambda block: reads.append(1) or block, meta=np.empty((0, 0))
    )
    labels = model.predict(lazy)
    assert not reads
    with pytest.raises(ValueError, match="same units"):
        labels.compute()
    with pytest.raises(ValueError, match="5 band"):
        model.predict(da.ones((40, 40, 5)))


@pytest.mark.parametrize("lazy", [False, True])
def test_a_data_array_keeps_its_coordinates(model, lazy):
    xr = pytest.importorskip("xarray")
    bands = np.stack([IMAGE, IMAGE.T.reshape(IMAGE.shape) // 8])
    scene = xr.DataArray(bands, {"x": np.arange(170) * 10}, ("band", "y", "x"))
    series = xr.DataArray(STACK, {"time": [5, 6, 7]}, ("time", "y", "x"))
    scene, series = (scene.chunk(), series.chunk()) if lazy else (scene, series)
    spectral = TextureSegmenter().fit(scene, xr.DataArray(STROKES.T, dims=("x", "y")))
    labels, shares = spectral.predict(scene), spectral.predict_proba(scene)
    assert labels.dims == ("y", "x") and labels.x.equals(scene.x) and bool(labels.chunks) == lazy
    assert_array_equal(labels, spectral.predict(np.moveaxis(bands, 0, -1)))
    assert_array_equal(shares.idxmax("class"), labels)
    labels = model.predict(series)
    assert labels.time.equals(series.time) and bool(labels.chunks) == lazy
    assert_array_equal(labels, model.predict(STACK))


FROM_ZERO = np.searchsorted([3, 7, 200], TRUTH)


@pytest.mark.parametrize(
    ("strokes", "options", "no_label"),
    [
        (np.where(STROKES, FROM_ZERO, -1), {}, -1),
        (np.where(STROKES, FROM_ZERO, np.nan), {}, -1),
        (np.ma.masked_where(STROKES == 0, FROM_ZERO.astype("u1")), {}, 255),
        (np.where(STROKES, FROM_ZERO, 255).astype("u1"), {"unlabelled": 255}, 255),
    ],
)
def test_class_zero_is_learned(strokes, options, no_label):
    mask = np.broadcast_to(np.arange(170) > 9, IMAGE.shape)
    labels = TextureSegmenter().fit(IMAGE, strokes, **options).predict(IMAGE, mask)
    assert (labels == FROM_ZERO)[mask].mean() > 0.9 and (labels[~mask] == no_label).all()


def test_a_canvas_of_zeros_beside_a_large_mask_is_not_guessed_at():
    strokes = np.ma.masked_where(np.indices(IMAGE.shape)[0] > 45, STROKES)
    with pytest.raises(ValueError, match="unclear whether 0 is a class"):
        TextureSegmenter().fit(IMAGE, strokes)
    assert TextureSegmenter().fit(IMAGE, strokes, unlabelled=0).classes_.tolist() == [3, 7, 200]


def test_class_zero_on_a_canvas_of_255_is_not_dropped():
    with pytest.raises(ValueError, match="pass unlabelled=255"):
        TextureSegmenter().fit(IMAGE, np.where(STROKES, FROM_ZERO, 255).astype("u1"))


def test_agreement_matches_scikit_learn(rng):
    from sklearn import metrics

    truth, labels = rng.choice([-1, 2, 70_000], 500), rng.choice([2, 5, 70_000], 500)
    agreement = texgeo.Agreement()
    agreement.add(truth[:9], labels[:9])
    agreement.add(truth[9:], labels[9:])
    assert_array_equal(agreement.confusion, metrics.confusion_matrix(truth, labels))
    assert agreement.kappa == pytest.approx(metrics.cohen_kappa_score(truth, labels))
    assert agreement.iou == pytest.approx(metrics.jaccard_score(truth, labels, average=None))


def test_strokes_may_leave_no_cell_between_them():
    truth = np.arange(1, 21).reshape(4, 5).repeat(6, axis=0).repeat(6, axis=1)
    strokes = np.zeros_like(truth)
    strokes[3::6, 2::6] = strokes[3::6, 3::6] = truth[::6, ::6]
    model = TextureSegmenter().fit(truth * 10.0, strokes)
    assert (model.predict(truth * 10.0) == strokes)[strokes > 0].mean() > 0.8


def test_any_number_of_images_from_any_iterable(model):
    assert model.predict([]) == []
    assert_array_equal(model.predict(iter(STACK)), model.predict(STACK))
    with pytest.raises(ValueError, match="empty"):
        model.predict(STACK[:0])
    with pytest.raises(ValueError, match="no images"):
        TextureSegmenter().fit([], [])


def test_a_list_of_images_takes_a_stack_of_strokes(model):
    strokes = np.stack([STROKES, 0 * STROKES, 0 * STROKES])
    fitted = TextureSegmenter().fit(list(STACK), strokes)
    assert_array_equal(fitted.predict(IMAGE), model.predict(IMAGE))


def test_a_mostly_labelled_image_follows_the_others_in_what_is_no_stroke():
    numbers = np.unique(TRUTH, return_inverse=True)[1].reshape(TRUTH.shape)
    sparse, dense = np.where(STROKES > 0, numbers, -1), numbers.copy()
    dense[:20] = -1
    model = TextureSegmenter(1).fit([IMAGE, IMAGE], [dense, sparse])
    assert model.classes_.tolist() == [0, 1, 2]


def test_a_mask_of_0_and_1_is_told_how_to_become_two_classes():
    with pytest.raises(ValueError, match="unlabelled=None"):
        TextureSegmenter().fit(IMAGE, TRUTH == 3)
