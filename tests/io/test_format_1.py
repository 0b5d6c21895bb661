"""Models that the first release saved must keep their answers.

Running this file writes the archive. Once a format is released, never write its archive again.
"""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import texgeo

ARCHIVE = Path(__file__).with_name("format-1.zip")


def answers(model, example):
    """Return scores for places where textures meet, at which no class is certain."""
    mosaic = texgeo.read_image(example / "mosaic.png")
    if isinstance(model, texgeo.TextureSegmenter):
        return model.predict_proba(mosaic[90:170, 200:300])[::8, ::8]
    images = [mosaic[row : row + 64, 224:288] for row in range(0, 448, 32)]
    if isinstance(model, texgeo.TextureClassifier):
        return model.predict_proba(images + [tinted(image) for image in images])
    last = model[-1]
    score = last.log_prior if hasattr(last, "log_prior") else last.decision_function
    return score(model[:-1].transform(images))


def tinted(grey):
    return np.dstack([grey, np.roll(grey, 1, axis=0) // 2, grey // 4 + 50])


@pytest.mark.parametrize("name", ["texture", "segmenter", "sirv", "ggd", "tangent-kernel"])
def test_old_models_give_their_old_answers(example, tmp_path, name):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    model = texgeo.load(tmp_path / f"{name}.texgeo")
    labels = [1, 2, 3] if name == "segmenter" else ["brick", "grass", "gravel"]
    assert model.classes_.tolist() == labels
    assert_allclose(answers(model, example), np.load(tmp_path / f"{name}.npy"), 1e-3, 1e-3)


def write_archive(example):
    texgeo.write_example_data(example)
    data = texgeo.read_dataset(example / "photos")
    models = {name: texgeo.train(data, name) for name in ("sirv", "ggd")}
    models["tangent-kernel"] = texgeo.train(data, "tangent-kernel", parameters={"levels": 8})
    firsts = [tinted(texgeo.read_image(path)) for path in data.paths[::14]]
    models["texture"] = texgeo.TextureClassifier(invariances=()).fit(firsts, data.labels[::14])
    for head in (models["texture"].grey_, models["texture"].colour_):
        # A coarse metric compresses from megabytes to almost nothing.
        metric = max(head["model"].values(), key=np.size)
        step = abs(metric).max() / 64
        metric[:] = np.round(metric / step) * step + 0
    mosaic = texgeo.read_image(example / "mosaic.png")
    strokes = texgeo.read_labels(example / "strokes.png")
    strokes[:250] = strokes[262:] = 0
    models["segmenter"] = texgeo.TextureSegmenter().fit(mosaic, strokes)
    with zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, model in models.items():
            texgeo.save(model, example / f"{name}.texgeo")
            np.save(example / f"{name}.npy", answers(model, example))
            for path in (example / f"{name}.texgeo", example / f"{name}.npy"):
                archive.write(path, path.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_archive(Path(folder))
