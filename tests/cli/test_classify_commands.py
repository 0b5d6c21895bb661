import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import texgeo
from texgeo.evaluation.methods import DESCRIPTORS, METHODS


def truth(rows):
    return [Path(row["path"]).name.split("-")[0] for row in rows]


def labels(rows):
    return [row["label"] for row in rows]


@pytest.fixture
def model(shell):
    shell("train photos -o model.texgeo")


@pytest.mark.parametrize("method", METHODS)
def test_train_then_predict(shell, method):
    assert "3 classes from 42 files" in shell("train photos -o m.texgeo -m", method).err
    outcome = shell("predict m.texgeo new")
    assert list(outcome.rows[0]) == ["path", "label", "probability", "novelty"]
    assert len(outcome.rows) == 6
    assert labels(outcome.rows) == truth(outcome.rows)
    assert outcome.err == ""


def test_the_default_model_gives_the_scores_of_its_estimator(shell, model):
    rows = json.loads(shell("predict model.texgeo new --format json").out)
    classifier = texgeo.load("model.texgeo")
    images = [texgeo.read_image(row["path"]) for row in rows]
    assert_allclose([row["probability"] for row in rows], classifier.predict_proba(images).max(1))
    assert_allclose([row["novelty"] for row in rows], classifier.novelty(images))
    shell("predict model.texgeo new -o out.json")
    assert json.loads(Path("out.json").read_text()) == rows


def test_a_table_gives_the_model_of_its_folder_on_any_threads(shell, model):
    paths = sorted(Path("photos").glob("*/*"), reverse=True)
    lines = ["Path;LABEL", ";", *(f"{path};{path.parent.name}" for path in paths)]
    Path("labels.csv").write_text("\r\n".join(lines).replace("/", "\\"), "utf-8-sig")
    shell("train labels.csv -o table.texgeo --threads 1")
    assert Path("table.texgeo").read_bytes() == Path("model.texgeo").read_bytes()


def test_training_on_files_equals_fitting_to_their_images(model):
    data = texgeo.read_dataset("photos")
    images = [texgeo.read_image(path) for path in data.paths]
    texgeo.save(texgeo.TextureClassifier().fit(images, data.labels), "fitted.texgeo")
    assert Path("fitted.texgeo").read_bytes() == Path("model.texgeo").read_bytes()


def test_tiles_are_samples_with_a_place(shell):
    shell("train photos --tile 64 -m ggd -o m.texgeo")
    rows = shell("predict m.texgeo new/grass-14.png").rows
    assert shell("predict m.texgeo new/grass-14.png --tile 64").rows == rows
    assert "trained with tile 64" in shell("predict m.texgeo new --tile 32", code=1).err
    assert [(row["row"], row["column"], row["label"]) for row in rows] == [
        (row, column, "grass") for row in ("0", "64") for column in ("0", "64")
    ]


def tint(path):
    grey = texgeo.read_image(path)
    Image.fromarray(np.uint8(grey[..., None] * [1, 0.95, 0.9])).save(path)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("tinted", ["photos/*/*[02468].png", "new/*.png", "photos/*/*.png"])
def test_grey_and_colour_files_mix(shell, method, tinted):
    for path in Path().glob(tinted):
        tint(path)
    shell("train photos -o m.texgeo -m", method)
    rows = shell("predict m.texgeo new").rows
    assert labels(rows) == truth(rows)


def test_another_depth_gives_the_same_answer_or_a_message(shell, model):
    texgeo.write_image("deep.png", texgeo.read_image("new/grass-14.png") * np.uint16(257))
    deep, plain = json.loads(
        shell("predict model.texgeo deep.png new/grass-14.png --format json").out
    )
    assert deep | {"path": ""} == pytest.approx(plain | {"path": ""}, abs=1e-4)
    shell("train photos -m tangent-kernel -o levels.texgeo")
    assert "deep.png: its values run" in shell("predict levels.texgeo deep.png", code=1).err
    Path("deep.png").rename("photos/grass/deep.png")
    assert "one depth" in shell("train photos -m tangent-kernel -o x.texgeo", code=1).err


@pytest.mark.parametrize("command", ["predict model.texgeo", "features -d sirv"])
def test_bad_files_are_named_and_the_others_finished(shell, model, command):
    clean = shell(command, "new").rows
    Path("new/cut.png").write_bytes(Path("mosaic.png").read_bytes()[:999])
    Path("new/empty.jpg").touch()
    texgeo.write_image("new/dot.png", np.zeros((1, 1), np.uint8))
    outcome = shell(command, "new", "gone.png", code=3)
    assert outcome.rows == clean
    for name in ("cut.png", "empty.jpg", "dot.png", "gone.png"):
        assert f"{name}: " in outcome.err


def test_training_stops_at_a_bad_file(shell):
    Path("photos/grass/empty.png").touch()
    assert "empty.png: the file is empty" in shell("train photos -o m.texgeo", code=1).err
    Path("photos/grass/empty.png").unlink()
    texgeo.write_image("photos/grass/dot.png", np.zeros((1, 1), np.uint8))
    for method in ("texture", "sirv"):
        assert "dot.png: the image" in shell("train photos -o m.texgeo -m", method, code=1).err
    assert not Path("m.texgeo").exists()


@pytest.mark.parametrize("descriptor", DESCRIPTORS)
def test_features_have_named_columns(shell, descriptor):
    rows = json.loads(shell("features new --format json -d", descriptor).out)
    image = texgeo.read_image(rows[-1].pop("path"))
    transformer = DESCRIPTORS[descriptor]()
    if "levels" in rows[0]:
        transformer.set_params(value_range=(0, 255))
    described = transformer.transform(image)
    names = list(transformer.get_feature_names_out())
    name, value = {
        "haralick": lambda: ("contrast", described[1]),
        "grey-levels": lambda: ("rlm_sre", described[names.index("rlm_sre")]),
        "patterns": lambda: ("radius_2_pattern_3", described[13]),
        "ggd": lambda: ("shape_4", described["shape"][4]),
        "sirv": lambda: ("covariance_5_1_7", described["covariance"][5, 1, 7]),
        "cooccurrence": lambda: ("offset_1_1_cell_15_16", described[1, 15, 16]),
    }[descriptor]()
    assert len(rows) == 6
    assert rows[-1][name] == value


def test_settings_reach_the_estimator(shell):
    shell("train photos -m sirv --set levels=1 --set wavelet=haar --set n_centroids=2 -o m.texgeo")
    first, last = texgeo.load("m.texgeo")
    assert (first.levels, first.wavelet, last.n_centroids) == (1, "haar", 2)
    shell("train photos --invariances mirror --invariances scale -o m.texgeo")
    assert texgeo.load("m.texgeo").invariances == ("mirror", "scale")


def test_names_stay_text(shell):
    for old, new in {"brick": "=1+1", "grass": "[red]", "gravel": "<b>\x1b[2J"}.items():
        Path("photos", old).rename(Path("photos", new))
    shell("train photos -m ggd -o m.texgeo")
    assert labels(shell("predict m.texgeo new").rows)[::2] == ["'=1+1", "[red]", "<b>\x1b[2J"]
    lines = shell("predict m.texgeo new --format table").out.splitlines()
    assert [line.split()[1] for line in lines[2::2]] == ["=1+1", "[red]", r"<b>\x1b[2J"]
    assert r"[red]\x1b.png" in shell("predict m.texgeo [red]\x1b.png", code=1).err


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("train nowhere -o m.texgeo", 1, "nowhere: No such file"),
        ("train new -o m.texgeo", 1, "no sub-folders"),
        ("train photos", 2, "--output"),
        ("train photos -o gone/m.texgeo", 1, "does not exist"),
        ("train photos -o m.texgeo -m best", 1, "not one of texture"),
        ("train photos -o m.texgeo --tile 999", 1, "choose a size from 1 to 128"),
        ("train photos -o m.texgeo -m ggd --set depth=2", 1, "'depth' is not a parameter"),
        ("train photos -o m.texgeo --invariances shear", 1, "rotation"),
        ("features new --set levels", 2, "NAME=VALUE"),
        ("features new --set levels=many", 1, "levels"),
        ("features new -o out.xlsx", 1, "must end in .csv, .json"),
        ("features new --tile 8 --tile 9", 2, "--tile is given twice"),
        ("train photos -o a.texgeo --output b.texgeo", 2, "--output is given twice"),
        ("features new --set levels=4 --set levels=8", 2, "levels is set twice"),
        ("features new --set levels=4 --levels 8", 2, "levels is set twice"),
        ("features new --threads 0", 2, "--threads"),
        ("predict mosaic.png new", 1, "not a texgeo model"),
        ("predict pickle.texgeo new", 1, "Pickles are never loaded"),
        ("features new --set value_range=None", 1, "left open"),
        ("predict unfitted.texgeo new", 1, "not fitted"),
        ("predict steps.texgeo new", 1, "does not label whole images"),
    ],
)
def test_mistakes_get_one_message(shell, line, code, message):
    Path("pickle.texgeo").write_bytes(pickle.dumps(texgeo.WaveletGGD()))
    texgeo.save(texgeo.WaveletGGD(), "steps.texgeo")
    texgeo.save(texgeo.TextureClassifier(), "unfitted.texgeo")
    outcome = shell(line, code=code)
    assert message in outcome.err
    assert outcome.err.lower().count("error: ") == 1
    assert outcome.out == ""


def test_one_class_trains_a_novelty_detector(shell):
    Path("good").mkdir()
    Path("photos/brick").rename("good/brick")
    assert "1 class from" in shell("train good -o good.texgeo").err
    rows = shell("predict good.texgeo new/brick-14.png new/grass-14.png").rows
    assert float(rows[0]["novelty"]) < float(rows[1]["novelty"])
    assert "use the method texture" in shell("train good -m ggd -o other.texgeo", code=1).err
    assert "at least two" in shell("evaluate good", code=1).err
