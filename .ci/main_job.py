"""Checks an installed texgeo: it must carry its type stubs, and classify textures."""

from importlib.resources import files

import numpy as np
from sklearn.pipeline import make_pipeline

import texgeo

for name in ("py.typed", "__init__.pyi", "_core.pyi"):
    assert (files(texgeo) / name).is_file(), f"{name} is missing"

noise = np.random.default_rng(0).standard_normal((24, 48, 48))
labels = np.arange(24) % 2
images = np.array([x + np.roll(x, 1, axis) for x, axis in zip(noise, labels, strict=True)])
for model in (
    make_pipeline(texgeo.WaveletSIRV(), texgeo.IntrinsicPriorClassifier()),
    make_pipeline(texgeo.Cooccurrence(), texgeo.TangentKernelSVC()),
):
    assert model.fit(images[:12], labels[:12]).score(images[12:], labels[12:]) == 1
texgeo.show_config()
