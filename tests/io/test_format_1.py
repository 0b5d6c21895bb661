"""Models that the first release saved must keep their answers."""

import zipfile

import numpy as np
import pytest
from format_1 import ARCHIVE, CASES, answers, first_answers
from numpy.testing import assert_allclose

import texgeo


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module", params=["loaded", "saved-again"])
def models(request, folder):
    """The models as they load, and after this version has saved them."""
    models = {name: texgeo.load(folder / f"{name}.texgeo") for name in CASES}
    if request.param == "saved-again":
        for name, model in models.items():
            texgeo.save(model, folder / "again.texgeo")
            models[name] = texgeo.load(folder / "again.texgeo")
    return models


@pytest.mark.parametrize("name", ["texture", "segmenter", "sirv", "ggd", "tangent-kernel"])
def test_old_models_give_their_old_answers(example, folder, models, name):
    labels = [1, 2, 3] if name == "segmenter" else ["brick", "grass", "gravel"]
    assert models[name].classes_.tolist() == labels
    ours = first_answers(models[name], texgeo.read_image(example / "mosaic.png"))
    assert_allclose(ours, np.load(folder / f"{name}.npy"), 1e-3, 1e-3)


@pytest.mark.parametrize(("name", "case"), [(name, case) for name in CASES for case in CASES[name]])
def test_old_models_read_bands_and_faults_as_they_did(folder, models, name, case):
    ours = answers(models[name], CASES[name][case], np.load(folder / "scene.npy"))
    with np.load(folder / f"{name}.npz") as recorded:
        methods = [key.partition(".")[2] for key in recorded if key.startswith(f"{case}.")]
        assert methods
        for method in methods:
            assert_allclose(ours[method], recorded[f"{case}.{method}"], 1e-3, 1e-3, err_msg=method)
