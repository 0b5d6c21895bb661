"""A model gets the spectral bands that it learned from, whatever its method."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

import texgeo

NAMES = ["dapi", "gfp", "cy5"]


def save(path, layers, order=(0, 1, 2)):
    metadata = {"axes": "CYX", "Channel": {"Name": [NAMES[band] for band in order]}}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, layers[[*order]], photometric="minisblack", ome=True, metadata=metadata)


@pytest.fixture
def layers(tmp_path, monkeypatch, rng):
    """Two classes in `cells`, and one more image as `a.tif` and in other forms."""
    monkeypatch.chdir(tmp_path)

    def make(grain):
        noise = rng.normal(size=(3, 64, 64))
        return np.array([*map(gaussian_filter, noise, (0.5, 1.5, grain))], np.float32)

    for number in range(8):
        save(f"cells/{number % 2}/{number}.tif", make(1 + 2 * (number % 2)))
    layers = make(1)
    for name, order in {"a": (0, 1, 2), "turned": (2, 0, 1), "two": (0, 1), "one": (2,)}.items():
        save(f"{name}.tif", layers, order)
    return layers


@pytest.mark.parametrize("training", ["cells", "cells -m ggd", "cells/0 -m defects"])
def test_bands_go_by_their_names_and_none_may_lack(shell, layers, training):
    shell(f"train {training} -o m.texgeo")
    expected = shell("predict m.texgeo a.tif").out
    assert shell("predict m.texgeo turned.tif").out == expected.replace("a.tif", "turned.tif")
    for others in ("two.tif", "one.tif", "a.tif --band cy5"):
        assert "the model learned from 3" in shell(f"predict m.texgeo {others}", code=1).err


def test_a_segmenter_takes_bands_by_their_names(shell, layers):
    strokes = np.zeros((64, 64), np.uint8)
    strokes[:, 8:14], strokes[:, 50:56] = 1, 2
    texgeo.write_image("strokes.png", strokes)
    shell("segment a.tif --strokes strokes.png -o a.npy --save-model m.texgeo --detail 1")
    shell("segment turned.tif --model m.texgeo -o turned.npy")
    assert (np.load("a.npy") == np.load("turned.npy")).all()


@pytest.mark.parametrize("command", ["train -o m.texgeo", "evaluate --runs 1"])
def test_training_files_must_agree_on_the_order(shell, layers, command):
    save("cells/0/9.tif", layers, (1, 0, 2))
    assert "--band dapi,gfp,cy5" in shell(f"{command} cells -m ggd", code=1).err
    shell(f"{command} cells -m ggd --band dapi,gfp,cy5")


def test_the_band_of_a_model_may_be_repeated_in_any_case(shell, layers):
    shell("train cells -m ggd --band cy5 -o m.texgeo")
    assert shell("predict m.texgeo a.tif --band CY5").out == shell("predict m.texgeo a.tif").out


def test_a_query_takes_the_order_of_the_collection(shell, layers):
    expected = shell("similar cells a.tif").out
    assert shell("similar cells turned.tif").out == expected.replace("a.tif", "turned.tif")
