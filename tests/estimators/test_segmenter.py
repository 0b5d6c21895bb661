import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone

import texgeo
from oracles.images import texture
from oracles.mosaics import BLURS, IMAGE, NEW, NEW_TRUTH, STROKES, TRUTH
from texgeo import TextureSegmenter
from texgeo.descriptors import cells
from texgeo.estimators.segmenter import labeller


@pytest.fixture(scope="module")
def model():
    return TextureSegmenter().fit(IMAGE, STROKES)


def test_labels_a_new_image(model):
    labels, probabilities = model.predict(NEW), model.predict_proba(NEW)
    assert (labels == NEW_TRUTH).mean() > 0.93
    assert labels.dtype == np.uint8
    assert_array_equal(model.classes_[probabilities.argmax(axis=-1)], labels)
    assert_allclose(probabilities.sum(axis=-1), 1, atol=1e-5)
    assert model.predict(NEW[:1, :1]).shape == (1, 1)


def test_every_way_to_fit_gives_the_same_model(model, tmp_path):
    texgeo.save(model, tmp_path / "model.texgeo")
    others = [texgeo.load(tmp_path / "model.texgeo")]
    for image, strokes in (
        ([IMAGE, NEW], [STROKES, 0 * NEW]),
        (np.dstack([IMAGE] * 3), np.where(STROKES, STROKES, np.nan)),
        (Image.fromarray(IMAGE), Image.fromarray(STROKES).convert("P")),
        (da.from_array(IMAGE, 50), da.from_array(STROKES, 70)),
        (IMAGE.tolist(), STROKES.tolist()),
    ):
        others.append(clone(model).fit(image, strokes))
    for other in others:
        assert_allclose(other.predict_proba(IMAGE), model.predict_proba(IMAGE), atol=1e-3)


def test_the_same_picture_in_another_type(model):
    expected = model.predict_proba(IMAGE)
    forms = [IMAGE * np.uint16(257), IMAGE / 255, IMAGE.astype("f4"), IMAGE.astype(int)]
    for form in forms:
        assert_allclose(model.predict_proba(form), expected, atol=5e-3)
        assert_allclose(clone(model).fit(form, STROKES).predict_proba(IMAGE), expected, atol=5e-3)
    assert_allclose(
        clone(model).fit(1e9 + IMAGE, STROKES).predict_proba(1e9 + IMAGE), expected, atol=5e-3
    )


def test_the_type_is_matched_once_and_despite_stray_pixels(model):
    stray = NEW.astype(np.uint16)
    stray[0, 0] = 65535
    assert (model.predict(stray) == NEW_TRUTH).mean() > 0.93
    dark = np.vstack([NEW, np.ones_like(NEW)]) * np.uint16(257)
    assert_array_equal(model.predict(da.from_array(dark, 128)).compute(), model.predict(dark))
    corner = np.pad(IMAGE / 255, [(0, 1400), (0, 0)], constant_values=np.nan)
    assert (model.predict(corner)[:120] == TRUTH).mean() > 0.93
    wild = IMAGE.astype(np.float32)
    wild[10, 10] = -3.4e38
    assert (clone(model).fit(wild, STROKES).predict(NEW) == NEW_TRUTH).mean() > 0.93


def test_images_in_other_units_or_layouts_are_refused(model):
    unit = clone(model).fit(IMAGE / 255, STROKES)
    for segmenter, image in (
        (unit, IMAGE * 1.0),
        (unit, IMAGE.astype(int)),
        (model, IMAGE * np.uint16(16)),
    ):
        with pytest.raises(ValueError, match="same units"):
            segmenter.predict(image)
    with pytest.raises(ValueError, match="give one image"):
        model.predict(np.dstack([IMAGE] * 10))
    with pytest.raises(ValueError, match="least size"):
        model.predict(IMAGE[:0])
    with pytest.raises(ValueError, match="same bands"):
        clone(model).fit([np.dstack([IMAGE] * count) for count in (6, 7)], [STROKES] * 2)


def test_texture_may_lie_in_blue_alone():
    image = np.dstack([texture(IMAGE.shape, 1, 1), texture(IMAGE.shape, 2, 1), IMAGE])
    assert (TextureSegmenter().fit(image, STROKES).predict(image) == TRUTH).mean() > 0.93


def test_each_band_has_its_own_units():
    truth = np.repeat([1, 2], 40) * np.ones((40, 1), int)
    bands = [5000 + 10 * texture((40, 80), seed) for seed in range(5)]
    image = np.dstack([*bands, 0.2 * truth + texture((40, 80), 5) / 2000])
    model = TextureSegmenter().fit(image, truth * (np.arange(40) == 20)[:, None])
    assert (model.predict(image) == truth).mean() > 0.95


def test_classes_from_several_images():
    images = [texture((60, 60 + label // 9), label, blur) for label, blur in BLURS.items()]
    strokes = [np.full(image.shape, label) for image, label in zip(images, BLURS, strict=True)]
    model = TextureSegmenter().fit(images, strokes)
    assert (model.predict(texture((60, 60), 9, BLURS[7])) == 7).mean() > 0.95


def test_a_short_stroke_holds_its_own_against_large_ones():
    strokes = np.where(TRUTH == 7, 0, TRUTH)
    strokes[40, 35:75] = 7
    labels = TextureSegmenter().fit(IMAGE, strokes).predict(NEW)
    assert min((labels[label == NEW_TRUTH] == label).mean() for label in BLURS) > 0.85


def test_a_class_may_have_two_looks():
    model = TextureSegmenter().fit(IMAGE, np.where(STROKES == 200, 7, STROKES))
    assert (model.predict(NEW) == np.minimum(NEW_TRUTH, 7)).mean() > 0.93


def test_colour_and_flat_areas_tell_classes_apart():
    truth = np.repeat([1, 2, 3], 40) * np.ones((60, 1), int)
    image = (
        texture((60, 120))[..., None] + np.array([[0, 0, 0], [40, -20, 0], [0, 0, 0]])[truth - 1]
    )
    image[truth == 3] = 255
    model = TextureSegmenter().fit(image, truth * (np.arange(60) == 30)[:, None])
    assert (model.predict(image) == truth).mean() > 0.95
    with pytest.raises(ValueError, match=r"1 band.*learned from 3"):
        model.predict(image[..., 0])


def test_a_spectrum_tells_classes_apart():
    truth = np.repeat([1, 2], 30) * np.ones((30, 1), int)
    image = texture((30, 60))[..., None] + np.multiply.outer(truth, np.linspace(-20, 20, 200))
    model = TextureSegmenter().fit(image, truth * (np.arange(30) == 15)[:, None])
    assert (model.predict(image) == truth).mean() > 0.95


def test_pixels_that_are_left_out(model, rng):
    mask = rng.random(NEW.shape) < 0.99
    mask[50:200, 90:160] = False
    labels = model.predict(np.where(mask, NEW, 0), mask)
    assert_array_equal(labels != 0, mask)
    assert (labels == NEW_TRUTH)[mask].mean() > 0.92
    for form in (np.where(mask, NEW, np.nan), np.ma.array(NEW, mask=~mask)):
        assert_array_equal(model.predict(form), labels)
    assert_array_equal(np.isnan(model.predict_proba(NEW, mask)).all(axis=-1), ~mask)
    assert not model.predict(NEW * np.nan).any()


@pytest.mark.parametrize(
    ("detail", "chunks"), [(1, (50, 77)), (0.75, (130, 401)), (0.5, (333, 200)), (0, (333, 200))]
)
def test_tiles_chunks_and_threads_give_the_whole_result(monkeypatch, rng, detail, chunks):
    model = TextureSegmenter(detail).fit(IMAGE, STROKES)
    mask = rng.random(NEW.shape) < 0.99
    mask[100:190, 110:270] = False
    expected, labels = model.predict_proba(NEW, mask), model.predict(NEW)
    lazy = da.from_array(NEW, chunks)
    result = model.predict_proba(lazy, mask)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(result.compute(), expected)
    assert_array_equal(model.predict(lazy).compute(), labels)
    monkeypatch.setattr(cells, "_TILE", 4 * chunks[0])
    monkeypatch.setattr(labeller, "_SIDE", 160)
    assert_array_equal(model.predict_proba(NEW, mask), expected)


def test_a_fit_does_not_depend_on_the_threads():
    results = []
    for count in (1, 3):
        texgeo.set_num_threads(count)
        results.append(TextureSegmenter().fit(NEW, NEW_TRUTH * (NEW > 170)).predict_proba(IMAGE))
    texgeo.set_num_threads(None)
    assert_array_equal(*results)


def test_only_stroked_tiles_of_a_huge_image_are_read(model):
    def block(block_info):
        assert block_info[None]["chunk-location"] == (0, 0)
        return np.pad(IMAGE, [(0, 1000 - side) for side in IMAGE.shape], "symmetric")

    image = da.map_blocks(block, chunks=[(1000,) * 3] * 2, meta=IMAGE[:0, :0])
    strokes = np.pad(STROKES, [(0, 3000 - side) for side in STROKES.shape])
    assert (clone(model).fit(image, strokes).predict(NEW) == NEW_TRUTH).mean() > 0.93


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((IMAGE, STROKES.T), "strokes has shape"),
        ((IMAGE, np.dstack([STROKES] * 3)), "strokes has shape"),
        ((IMAGE, 0 * STROKES), "hold 0 value"),
        ((IMAGE, STROKES > 0), "hold 1 value"),
        ((IMAGE, STROKES / 2), "whole numbers"),
        ((IMAGE, np.arange(IMAGE.size).reshape(IMAGE.shape)), "2 to 255 classes"),
        (([IMAGE], [STROKES, STROKES]), "as many images"),
        ((IMAGE, STROKES * (TRUTH != 3), np.zeros(IMAGE.shape)), "class 7 lie only on pixels"),
    ],
)
def test_bad_strokes_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        TextureSegmenter().fit(*arguments)


@pytest.mark.data
def test_the_sipi_mosaic(data):
    image, truth, strokes = (
        texgeo.read_image(data / "sipi-mosaic" / f"texmos2.{name}")
        for name in ("p512.tiff", "s512.tiff", "strokes.png")
    )
    right = np.unique(truth)[TextureSegmenter().fit(image, strokes).predict(image) - 1] == truth
    assert right[strokes == 0].mean() >= 0.92


@pytest.mark.data
@pytest.mark.parametrize(("name", "least"), [("flood", 0.82), ("radar-city", 0.74)])
def test_one_default_serves_fine_and_coarse_scenes(data, name, least):
    folder = data / "strokes" / name
    image = texgeo.read_image(next(folder.glob("image.*")))
    strokes, truth = (texgeo.read_labels(folder / f"{part}.png") for part in ("strokes", "truth"))
    scored, agreement = (truth > 0) & (strokes == 0), texgeo.Agreement()
    agreement.add(truth[scored], TextureSegmenter().fit(image, strokes).predict(image)[scored])
    assert agreement.iou.mean() >= least
