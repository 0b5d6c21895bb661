"""Models saved by texgeo 0.1.0, the inputs that they are asked about, and how they were made.

Run under 0.1.0, this file adds to the archive the models and answers that it lacks. What the
archive holds is never written again.
"""

import io
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.pipeline import make_pipeline

import texgeo

ARCHIVE = Path(__file__).with_name("format-1.zip")
METHODS = ("transform", "decision_function", "log_prior", "predict_proba", "novelty")


def with_bands(grey, count):
    """Return ``count`` unlike bands. None is 0, which 0.1.0 took for clear in a last band."""
    shifted = [np.roll(grey, band, axis=band % 2) // (1 + band) + 9 * band for band in range(count)]
    return np.dstack(shifted)


def tinted(grey):
    return np.dstack([grey, np.roll(grey, 1, axis=0) // 2, grey // 4 + 50])


def _painted(image, where, value):
    image = image.copy()
    image[where] = value
    return image


def _scattered(image):
    return np.random.RandomState(0).random_sample(image.shape[:2]) > 0.03


def _large(image):
    rows, columns = np.indices(image.shape[:2])
    return 2 * rows + columns > len(image)


def _hot(image):
    return _painted(image.astype(np.uint16), ([9, 30], [20, 41]), 60000)


def _frame(image):
    inside = np.s_[3:-2, 4:-5]
    return _painted(np.zeros_like(image), inside, image[inside])


def _alpha(image):
    return np.dstack([image, np.where(_large(image), 255, 0).astype(np.uint8)])


# Each turns an 8-bit image into the arguments of a model: an image and its mask.
FAULTS = {
    "plain": lambda image: (image, None),
    "scattered-mask": lambda image: (image, _scattered(image)),
    "large-mask": lambda image: (image, _large(image)),
    "wholly-masked": lambda image: (image, np.zeros(image.shape[:2], bool)),
    "nan": lambda image: (_painted(image / 255, ~_scattered(image), np.nan), None),
    "16-bit": lambda image: (image.astype(np.uint16) * 257, None),
    "odd-size": lambda image: (image[:37, :45], None),
    "hot-pixels": lambda image: (_hot(image), None),
    "frame": lambda image: (_frame(image), None),
    "flat-area": lambda image: (_painted(image, np.s_[10:40, 20:], 255), None),
    "flat": lambda image: (np.full_like(image, 90), None),
}
GREY = {f"grey-{name}": fault for name, fault in FAULTS.items()} | {
    "grey-alpha": lambda grey: (_alpha(grey), None),
    "2-bands": lambda grey: (with_bands(grey, 2), None),
}
COLOUR = {f"colour-{name}": lambda grey, f=f: f(tinted(grey)) for name, f in FAULTS.items()} | {
    "colour-alpha": lambda grey: (_alpha(tinted(grey)), None),
    "4-bands": lambda grey: (with_bands(grey, 4), None),
}
SPECTRAL = {
    "5-bands": lambda grey: (with_bands(grey, 5), None),
    "5-bands-large-mask": lambda grey: (with_bands(grey, 5), _large(grey)),
}
# Only the default classifier and the segmenter treat faults in colour otherwise than in grey.
COMMON = GREY | SPECTRAL | {name: COLOUR[name] for name in ("colour-plain", "4-bands")}
CASES = {
    "texture": GREY | COLOUR | SPECTRAL,
    "texture-mixed": GREY | COLOUR | SPECTRAL,
    "segmenter": GREY | {name: COLOUR[name] for name in ("colour-plain", "4-bands")},
    "segmenter-colour": COLOUR,
    "segmenter-spectral": SPECTRAL,
    **dict.fromkeys(["sirv", "ggd", "tangent-kernel", "tangent-space", "centroids"], COMMON),
    **dict.fromkeys(["haralick", "patterns"], COMMON),
}


def answers(model, case, scene):
    """Return by method what ``model`` says of places in ``scene`` where textures meet."""
    if isinstance(model, texgeo.TextureSegmenter):
        image, mask = case(scene[20:100, 10:110])
        return {"predict_proba": model.predict_proba(image, mask)[::9, ::9]}
    images, masks = zip(*(case(scene[k : k + 64, k : k + 64]) for k in (0, 24, 56)), strict=True)
    given = {"X": list(images), "mask": None if masks[0] is None else list(masks)}
    *steps, last = [step for _, step in getattr(model, "steps", [("", model)])]
    for step in steps:
        given = {"X": step.transform(**given)}
    known = METHODS if not steps else METHODS[:3]  # Later versions calibrate the papers' methods.
    return {name: getattr(last, name)(**given) for name in known if hasattr(last, name)}


def first_answers(model, mosaic):
    """Return scores along a border of the example mosaic, at which no class is certain."""
    if isinstance(model, texgeo.TextureSegmenter):
        return model.predict_proba(mosaic[90:170, 200:300])[::8, ::8]
    images = [mosaic[row : row + 64, 224:288] for row in range(0, 448, 32)]
    if isinstance(model, texgeo.TextureClassifier):
        return model.predict_proba(images + [tinted(image) for image in images])
    last = model[-1]
    score = last.log_prior if hasattr(last, "log_prior") else last.decision_function
    return score(model[:-1].transform(images))


def _fit_models(example):
    from texgeo.classifiers import kernel_ridge  # where 0.1.0 has it

    data = texgeo.read_dataset(example / "photos")
    images = [texgeo.read_image(path)[:64, :64] for path in data.paths[::3]]
    labels = data.labels[::3]
    mosaic = texgeo.read_image(example / "mosaic.png")
    strokes = texgeo.read_labels(example / "strokes.png")
    strokes[:250] = strokes[262:] = 0
    models = {
        "tangent-space": make_pipeline(texgeo.WaveletSIRV(levels=1), texgeo.TangentSpace()),
        "centroids": make_pipeline(
            texgeo.WaveletGGD("haar", method="ml"),
            texgeo.IntrinsicPriorClassifier("homoscedastic", n_centroids=2),
        ),
        "haralick": texgeo.HaralickFeatures(16),
        "patterns": texgeo.LocalBinaryPatterns((1, 2), 8),
    }
    for model in models.values():
        model.fit(images, labels)

    def coarse(*arguments, exact=kernel_ridge._whitening):
        """A coarse metric compresses from megabytes to almost nothing."""
        metric = exact(*arguments)
        step = abs(metric).max() / 16
        return np.round(metric / step) * step + 0

    with mock.patch.object(kernel_ridge, "_whitening", coarse):
        mixed = [*map(tinted, images[:8]), *images[8:]]
        models["texture-mixed"] = texgeo.TextureClassifier(()).fit(mixed, labels)
        models["segmenter-colour"] = texgeo.TextureSegmenter().fit(tinted(mosaic), strokes)
        models["segmenter-spectral"] = texgeo.TextureSegmenter().fit(with_bands(mosaic, 5), strokes)
    return models, mosaic[90:210, 200:320]


def _extend_archive(folder):
    texgeo.write_example_data(folder)
    models, scene = _fit_models(folder)
    with zipfile.ZipFile(ARCHIVE, "a", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:

        def add(name, write):
            if name not in archive.namelist():
                write(folder / name)
                archive.write(folder / name, name)

        add("scene.npy", lambda path: np.save(path, scene))
        scene = np.load(io.BytesIO(archive.read("scene.npy")))
        for name, cases in CASES.items():
            add(f"{name}.texgeo", lambda path, name=name: texgeo.save(models[name], path))
            model = texgeo.load(archive.extract(f"{name}.texgeo", folder / "saved"))
            recorded = {
                f"{case}.{method}": values.astype(np.float32)
                for case, make in cases.items()
                for method, values in answers(model, make, scene).items()
            }
            add(f"{name}.npz", lambda path, recorded=recorded: np.savez(path, **recorded))


if __name__ == "__main__":
    assert texgeo.__version__ == "0.1.0"
    with tempfile.TemporaryDirectory() as temporary:
        _extend_archive(Path(temporary))
