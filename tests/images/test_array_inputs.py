"""Images as users hold them give the result of a plain copy, or an error that names the cause."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import texgeo
from oracles.images import texture
from oracles.wavelets import record_error
from texgeo import LocalBinaryPatterns, WaveletGGD, WaveletSIRV, jeffrey, swt2

GREY = (texture((40, 50)) / 2).astype(np.uint8)
DESCRIBERS = {
    "ggd": WaveletGGD().transform,
    "likelihood": WaveletGGD(method="ml").transform,
    "sirv": WaveletSIRV().transform,
    "patterns": LocalBinaryPatterns().transform,
}
each_describer = pytest.mark.parametrize("describe", DESCRIBERS.values(), ids=DESCRIBERS)
each_function = pytest.mark.parametrize(
    "describe", [*DESCRIBERS.values(), swt2], ids=[*DESCRIBERS, "swt2"]
)


def assert_same(ours, theirs, tolerance=1e-4):
    assert ours.shape == theirs.shape
    if ours.dtype.names:
        assert record_error(ours, theirs) < tolerance
    else:
        assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def assert_finite(result):
    assert np.isfinite(result.view(float)).all()


@each_function
def test_any_layout_or_type_equals_a_plain_copy(describe, tmp_path):
    np.save(tmp_path / "grey.npy", GREY)
    unaligned = np.frombuffer(b"\0" + GREY.astype("f8").tobytes(), offset=1).reshape(GREY.shape)
    in_records = np.zeros(GREY.shape, [("pixel", "u2"), ("other", "u1")])
    in_records["pixel"] = GREY
    forms = [
        np.load(tmp_path / "grey.npy", mmap_mode="r"),
        np.asfortranarray(GREY),
        np.repeat(np.repeat(GREY, 2, 0), 3, 1)[::2, ::3],
        GREY[::-1, ::-1].copy()[::-1, ::-1],
        unaligned,
        in_records["pixel"],
        GREY.tolist(),
        list(GREY),
        Image.fromarray(GREY),
        Image.fromarray(GREY.astype(np.uint16)),
        Image.fromarray(GREY).convert("RGB").convert("P", palette=Image.Palette.ADAPTIVE),
        *(GREY.astype(code) for code in [*"bhHiIlLqQefdg", ">u2", ">i8", ">f4", ">f8"]),
    ]
    for form in forms:
        assert_same(describe(form), describe(GREY))
    assert_same(describe(np.median(GREY) < GREY), describe(1.0 * (np.median(GREY) < GREY)))


def test_true_is_one_whatever_its_byte():
    bits = np.asarray(Image.fromarray(GREY > 60))
    counts = texgeo.cooccurrence(bits, [(0, 1)], levels=2)
    assert_array_equal(counts, texgeo.cooccurrence(1 * (GREY > 60), [(0, 1)], levels=2))


@each_function
def test_any_container_gives_the_same_batch(describe):
    images = np.stack([GREY, GREY[::-1]])
    objects = np.empty(2, object)
    objects[:] = list(images)
    pictures = [Image.fromarray(image) for image in images]
    for form in (list(images), tuple(images), iter(images), images.tolist(), objects, pictures):
        assert_array_equal(describe(form), describe(images))
    assert_array_equal(describe(images[1]), describe(images)[1])
    assert len(describe(images[:0])) == len(describe([])) == 0


@each_describer
def test_gain_and_offset_do_not_matter(describe):
    forms = [GREY * np.uint16(257), GREY / 255, GREY / np.float32(255), 1e9 + GREY / 1024]
    for form in [*forms, 2**52 + GREY.astype(np.int64), GREY * 1e-300, GREY * 1e306]:
        assert_same(describe(form), describe(GREY))


@each_function
def test_grey_saved_as_colour_equals_grey(describe):
    opaque = np.full_like(GREY, 255)
    for channels in ([GREY], [GREY] * 3, [GREY, opaque], [GREY] * 3 + [opaque], [GREY] * 6):
        assert_array_equal(describe([np.dstack(channels)])[0], describe(GREY))


@each_describer
def test_every_way_to_leave_pixels_out_agrees(describe):
    mask = np.ones(GREY.shape, bool)
    mask[:, 35:] = mask[7, 9] = False
    expected = describe(GREY, mask)
    for form in (
        np.where(mask, GREY, np.nan),
        np.where(mask, GREY, -np.inf),
        np.ma.array(np.where(mask, GREY, 9999), mask=~mask),
        np.dstack([GREY * mask] * 3 + [255 * mask]),
        np.ma.array(np.dstack([GREY] * 3), mask=np.dstack([~mask] * 3)),
    ):
        assert_same(describe([form])[0], expected)
    assert_same(describe([GREY, GREY.T], [mask * 255, None])[0], expected)
    assert_same(describe(np.stack([GREY, GREY]), mask)[1], expected)


@each_describer
def test_a_masked_margin_equals_the_crop(describe):
    framed = np.pad(GREY.astype(float), 15, constant_values=np.nan)
    assert_same(describe(framed), describe(GREY), 1e-3)


@each_describer
def test_one_nan_does_not_spoil_a_result(describe):
    image = texture((64, 64))
    spoiled = image.copy()
    spoiled[30, 30] = np.nan
    assert_same(describe(spoiled), describe(image), 0.05)


@each_describer
def test_degenerate_images_give_defined_results(describe):
    stripes = np.tile(np.arange(32) % 4 < 2, (32, 1)) * 1.0
    dot = np.zeros((32, 32))
    dot[9, 9] = 1
    ramp = np.add.outer(np.arange(32.0), np.arange(32))
    images = [
        0 * dot,
        dot + np.nan,
        dot,
        ramp,
        ramp % 2,
        ramp % 6,
        stripes,
        stripes.T,
        np.sin(ramp),
    ]
    result = describe([*images, GREY])
    assert_finite(result)
    assert_array_equal(result[-1], describe(GREY))
    if result.dtype.names:
        assert_finite(jeffrey(result, result))
        assert_finite(texgeo.TangentSpace().fit_transform(result))
        model = texgeo.IntrinsicPriorClassifier().fit(result[1:], np.arange(len(result) - 1))
        assert_finite(model.log_prior(result))


@pytest.mark.parametrize("kind", [WaveletGGD, WaveletSIRV])
def test_one_flat_image_among_3000(rng, kind):
    images = rng.integers(256, size=(3000, 16, 16), dtype=np.uint8)
    images[1234] = 7
    signatures = kind().transform(images)
    assert_finite(signatures)
    assert_array_equal(signatures[1235], kind().transform(images[1235]))


@pytest.mark.parametrize("name", ["ggd", "likelihood", "sirv"])
def test_a_half_saturated_image_resembles_its_textured_half(name):
    describe, image = DESCRIBERS[name], texture((64, 64))
    saturated = np.hstack([image[:, :32], np.full((64, 32), 255)])
    assert_same(describe(saturated), describe(image[:, :32]), 1e-3)


@given(
    arrays.arrays(
        st.sampled_from([np.uint8, np.int16, np.uint64, np.float32, np.float64, bool]),
        st.tuples(st.integers(7, 20), st.integers(7, 20), st.integers(1, 5)),
    ),
    st.sampled_from([1, -1]),
    st.sampled_from([1, 0.9, 0.2]),
)
def test_any_pixels_give_usable_results_whatever_their_layout(pixels, step, share):
    mask = np.random.default_rng(0).random(pixels.shape[:2]) < share
    view = np.asfortranarray(pixels)[::step, ::step]
    for describe in DESCRIBERS.values():
        result = describe([view, view.copy()], mask)
        assert_finite(result)
        assert_array_equal(result[0], result[1])
        if result.dtype.names:
            assert_finite(jeffrey(result, texgeo.centroid(result)))


@each_function
@pytest.mark.parametrize(
    ("images", "error", "words"),
    [
        (np.zeros((0, 9)), ValueError, "least size"),
        (np.zeros((2, 9, 0)), ValueError, "least size"),
        (GREY * 1j, TypeError, "complex"),
        (np.dstack([GREY] * 3), ValueError, "one colour image"),
        (np.dstack([GREY] * 4).tolist(), ValueError, "one colour image"),
        (GREY[0], ValueError, r"\(h, w\)"),
        (np.zeros((1, 9, 9, 3, 2)), ValueError, r"\(h, w\)"),
        ("bark.png", TypeError, "read_image"),
        (["bark.png"], TypeError, "read_image"),
        (None, TypeError, "object"),
    ],
)
def test_what_is_no_image_is_refused(describe, images, error, words):
    with pytest.raises(error, match=words):
        describe(images)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: WaveletSIRV().transform([GREY, GREY[:2]]), "image 1 is 2×50.*least size is 3×3"),
        (lambda: LocalBinaryPatterns().transform(GREY[:6]), "least size is 7×7"),
        (lambda: WaveletSIRV(neighborhood=3).transform(GREY), "rows, columns"),
        (lambda: WaveletSIRV(neighborhood=(17, 17)).transform(GREY), "256"),
        (lambda: WaveletGGD(method="mle").transform(GREY), "'moments' or 'ml'"),
        (lambda: WaveletGGD().transform(GREY, GREY.T), "mask has shape"),
        (lambda: WaveletGGD().transform([GREY], [GREY, GREY]), "2 masks for 1"),
        (lambda: LocalBinaryPatterns([0]).transform(GREY), "radii"),
        (lambda: LocalBinaryPatterns([1, 2], [8]).transform(GREY), "points"),
        (lambda: swt2(GREY, "morl"), "discrete"),
        (lambda: swt2(GREY, levels=0), "levels"),
        (lambda: swt2(GREY, levels=13), "1 to 12"),
        (lambda: swt2(GREY, boundary="zero"), "'symmetric' or 'periodic'"),
        (lambda: swt2([GREY, GREY.T]), "differ in size"),
        (lambda: texgeo.fit_weibull([1, -1]), "negative"),
        (lambda: texgeo.fit_ggd([]), "at least one"),
        (lambda: texgeo.fit_tyler(GREY, tol=0), "tolerance"),
        (lambda: texgeo.fit_tyler(np.ones((9, 300))), "each row is one vector"),
        (lambda: texgeo.set_num_threads(-1), "threads"),
        (lambda: jeffrey(GREY, GREY), "WaveletGGD or WaveletSIRV"),
        (lambda: texgeo.centroid(WaveletGGD().transform([])), "at least one"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
