import contextlib
import copy
import io
import json
import pickle
import warnings
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import texgeo
from texgeo.io.models import Reading, keep_reading, reading_of

MODELS = {
    "texture": lambda: [texgeo.TextureClassifier(invariances=("mirror",))],
    "segmenter": lambda: [texgeo.TextureSegmenter()],
    "defects": lambda: [texgeo.DefectDetector(false_alarms=0.1)],
    "sirv": lambda: [texgeo.WaveletSIRV(levels=1), texgeo.IntrinsicPriorClassifier(n_centroids=2)],
    "tangent-space": lambda: [texgeo.WaveletGGD(method="ml"), texgeo.TangentSpace()],
    "tangent-kernel": lambda: [
        texgeo.Cooccurrence(8),
        texgeo.NormalizeGain(),
        texgeo.TangentKernelSVC(),
    ],
    "haralick": lambda: [texgeo.HaralickFeatures(np.int64(8), np.array([[0, 2]]))],
    "grey-levels": lambda: [texgeo.GreyLevelFeatures(["szm", "cm_corr"], value_range=None)],
    "descriptor": lambda: [texgeo.TextureDescriptor()],
    "patterns": lambda: [texgeo.LocalBinaryPatterns(range(1, 3))],
}


@pytest.fixture(scope="module")
def fitted(example):
    """Each model by name, with an input for it."""
    data = texgeo.read_dataset(example / "photos")
    images = [texgeo.read_image(path)[:40, :40] for path in data.paths[::2]]
    mosaic = texgeo.read_image(example / "mosaic.png")
    models = {}
    for name, make in MODELS.items():
        steps = make()
        model = make_pipeline(*steps) if len(steps) > 1 else steps[0]
        if name == "segmenter":
            strokes = texgeo.read_labels(example / "strokes.png")
            models[name] = model.fit(mosaic, strokes), mosaic[100:164, 200:264]
        else:
            models[name] = model.fit(images, np.array(data.labels[::2], object)), images[::5]
    return models


def answers(model, given):
    methods = ("transform", "predict", "predict_proba", "decision_function", "novelty")
    return [getattr(model, name)(given) for name in methods if hasattr(model, name)]


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    """Let ``change`` edit the document and the other members of a model file."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members.pop("model.json"))
    change(document, members)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in {"model.json": json.dumps(document), **members}.items():
            archive.writestr(name, content)


def test_every_estimator_is_among_the_models():
    public = {getattr(texgeo, name) for name in texgeo.__all__ if name[0].isupper()}
    estimators = {kind for kind in public if issubclass(kind, BaseEstimator)}
    assert estimators == {type(step) for make in MODELS.values() for step in make()}


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_answers_exactly_as_the_saved_one(fitted, tmp_path, name):
    model, given = fitted[name]
    texgeo.save(model, tmp_path / "first")
    loaded = texgeo.load(tmp_path / "first")
    for ours, theirs in zip(answers(loaded, given), answers(model, given), strict=True):
        assert_array_equal(ours, theirs, strict=True)
    texgeo.save(loaded, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_what_cannot_be_saved_leaves_the_old_file(tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(TypeError, match="cannot hold a StandardScaler"):
        texgeo.save(make_pipeline(texgeo.HaralickFeatures(), StandardScaler()), tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def path(fitted, tmp_path):
    texgeo.save(fitted["sirv"][0], tmp_path / "model.texgeo")
    return tmp_path / "model.texgeo"


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, lambda document, _: document.update(format=3, model="anything"))
    with pytest.raises(ValueError, match=r"format 3.*upgrade"):
        texgeo.load(path)


def test_pickles_are_never_run(path):
    marker = path.with_name("marker")

    class Touch:
        def __reduce__(self):
            return marker.touch, ()

    np.save(array := io.BytesIO(), np.array([Touch()]))
    rewrite(path, lambda _, members: members.update({"0.npy": array.getvalue()}))
    for content in (path.read_bytes(), pickle.dumps(Touch())):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="Pickles are never loaded"):
            texgeo.load(path)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("estimator", "attributes"),
    [("write_example_data", {}), ("os.system", {}), ("WaveletGGD", {"transform": 1})],
)
def test_only_estimators_and_their_fitted_attributes_are_built(path, estimator, attributes):
    node = {"estimator": estimator, "parameters": {}, "fitted": attributes}
    rewrite(path, lambda document, _: document.update(model=node))
    with pytest.raises(ValueError, match="not a"):
        texgeo.load(path)


def test_a_model_cannot_outgrow_its_file(path):
    rewrite(path, lambda *_: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed"):
        texgeo.load(path)


def test_damaged_bytes_give_an_error_or_the_same_model(path, rng):
    whole = path.read_bytes()
    for trial in range(400):
        damaged = bytearray(whole[: rng.integers(len(whole))] if trial % 4 == 0 else whole)
        if trial % 4:  # Half of the changes fall in the archive's directory, at its end.
            damaged[-rng.integers(1, 400 if trial % 2 else len(whole))] ^= rng.integers(1, 256)
        path.write_bytes(damaged)
        try:
            model = texgeo.load(path)
        except ValueError as error:
            assert str(path) in str(error)
        else:
            texgeo.save(model, path)
            assert path.read_bytes() == whole


def places(node):
    """Yield each container and key of a JSON value."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


ODD_VALUES = [None, -1, 0, 3, 2**40, 0.5, "x", [], [[1]], {"float": "nan"}, {"tuple": [0, 99]}]
ODD_ARRAYS = [np.ravel, np.transpose, np.zeros_like, lambda a: a[..., :1], lambda a: a[:0]]


@pytest.mark.parametrize("name", MODELS)
def test_edited_models_never_crash_the_process(fitted, tmp_path, rng, name):
    """A valid archive of wrong values may raise any exception in use, but load only ValueError."""
    model, given = fitted[name]

    def edit(document, members):
        if members and rng.random() < 0.4:
            member = rng.choice(list(members))
            array = np.atleast_1d(np.load(io.BytesIO(members[member])))
            np.save(changed := io.BytesIO(), rng.choice(ODD_ARRAYS)(array))
            members[member] = changed.getvalue()
        else:
            node, key = (spots := list(places(document)))[rng.integers(len(spots))]
            node[key] = copy.deepcopy(ODD_VALUES[rng.integers(len(ODD_VALUES))])

    refused = 0
    for _ in range(60):
        texgeo.save(model, tmp_path / "model")
        rewrite(tmp_path / "model", edit)
        try:
            loaded = texgeo.load(tmp_path / "model")
        except ValueError:
            refused += 1
            continue
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            answers(loaded, given)
    assert 0 < refused < 60


def document_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


@pytest.mark.parametrize("name", MODELS)
def test_every_estimator_declares_all_its_state(fitted, tmp_path, name):
    texgeo.save(fitted[name][0], tmp_path / "model")
    assert "extras" not in {key for _, key in places(document_of(tmp_path / "model"))}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda state: state.pop("variances_"), "variances_ is missing"),
        (lambda state: state.update(colour_=1), "colour_ is not a part"),
        (lambda state: state.update(classes_="abc"), "classes_ is not of the type"),
        (
            lambda state: state.update(classes_={"objects": ["a"], "shape": [1]}),
            r"variances_ has shape \(3, 3\), not \(1, 3\)",
        ),
    ],
)
def test_state_is_checked_against_the_schema(path, edit, cause):
    rewrite(path, lambda document, _: edit(document["model"]["pipeline"][1][1]["fitted"]))
    with pytest.raises(ValueError, match=f"IntrinsicPriorClassifier.{cause}"):
        texgeo.load(path)


def test_a_users_own_attributes_are_kept(tmp_path):
    model = texgeo.WaveletGGD()
    model.site_ = "north"
    texgeo.save(model, path := tmp_path / "model")
    assert texgeo.load(path).site_ == "north"

    def as_first_released(document, _):
        del document["schema"]
        document["model"]["fitted"] = document["model"].pop("extras")

    rewrite(path, as_first_released)
    assert texgeo.load(path).site_ == "north"


@pytest.mark.parametrize(
    ("name", "reading", "lowest"),
    [
        ("tangent-space", {}, 1),
        ("tangent-kernel", {}, 1),
        ("tangent-space", {"tile": 32}, 2),
        ("sirv", {"band": ("red", 4), "nodata": 0}, 2),
        ("texture", {}, 2),
        ("segmenter", {"band": 2}, 2),
    ],
)
def test_a_file_keeps_its_reading_under_the_lowest_format(fitted, tmp_path, name, reading, lowest):
    model = copy.copy(fitted[name][0])
    keep_reading(model, **reading)
    texgeo.save(model, tmp_path / "model")
    assert document_of(tmp_path / "model")["format"] == lowest
    assert reading_of(texgeo.load(tmp_path / "model")) == Reading(**reading)


def test_options_complete_a_reading_but_cannot_contradict_it():
    model = texgeo.WaveletGGD()
    keep_reading(model, band=[2], nodata=0)
    assert reading_of(model, band=np.int64(2), tile=64, nodata=-1) == Reading(2, 64, -1)
    assert reading_of(model, band=[]) == Reading(2, None, 0)
    with pytest.raises(ValueError, match="band is 3, but the model was trained with band 2"):
        reading_of(model, band=3)
