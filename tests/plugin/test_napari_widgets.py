"""Drives the widgets in a real viewer. Without a screen: ``xvfb-run pytest tests/plugin``."""

import os
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texgeo

pytestmark = [
    pytest.mark.skipif(not find_spec("npe2"), reason="napari is not installed"),
    pytest.mark.skipif(not os.environ.get("DISPLAY"), reason="there is no screen; use xvfb-run"),
    # napari and its libraries warn of each other's deprecations.
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning"),
]


@pytest.fixture(scope="module")
def window():
    import napari
    import npe2

    plugins = npe2.PluginManager.instance()
    plugins.discover()
    if "texgeo" not in plugins:  # it is run from its source
        manifest = Path(texgeo.__file__).parent / "napari" / "napari.yaml"
        plugins.register(npe2.PluginManifest.from_file(manifest))
    viewer = napari.Viewer()
    yield viewer
    viewer.close()


@pytest.fixture
def viewer(window):
    yield window
    window.window.remove_dock_widget("all")
    window.layers.clear()


def wait_until(condition):
    from qtpy.QtWidgets import QApplication

    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        QApplication.processEvents()
        time.sleep(0.01)


def paint(layer, strokes, label):
    with layer.block_history():
        layer.data_setitem(np.nonzero(strokes == label), label)


def test_the_segmentation_follows_each_stroke(viewer, example, tmp_path, monkeypatch):
    from qtpy.QtWidgets import QFileDialog

    image = texgeo.read_image(example / "mosaic.png")
    strokes = texgeo.read_labels(example / "strokes.png")
    _, widget = viewer.window.add_plugin_dock_widget("texgeo", "Segment by painting")
    viewer.add_image(image, scale=(2, 2))
    layer = viewer.add_labels(np.zeros_like(strokes), name="strokes", scale=(2, 2))
    threads, fit = set(), texgeo.TextureSegmenter.fit
    monkeypatch.setattr(
        texgeo.TextureSegmenter,
        "fit",
        lambda *given: threads.add(threading.current_thread()) or fit(*given),
    )

    paint(layer, strokes, 1)
    wait_until(lambda: "draw a second class" in widget.status.value)
    paint(layer, strokes, 2)
    wait_until(lambda: "2 classes" in widget.status.value)
    paint(layer, strokes, 3)
    wait_until(lambda: "3 classes" in widget.status.value)
    result = viewer.layers["segmentation"]
    assert np.mean(result.data == texgeo.read_labels(example / "regions.png")) > 0.9
    assert tuple(result.scale) == (2, 2) and viewer.layers.selection.active is layer
    assert widget.strokes.choices == (layer,)
    assert threads and threading.main_thread() not in threads
    assert viewer.screenshot(flash=False)[..., :3].std(axis=2).mean() > 5  # it is in colour

    path = tmp_path / "model.texgeo"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    widget.save.native.click()
    texgeo.segment_raster(texgeo.load(path), example / "mosaic.png", tmp_path / "labels.npy")
    assert_array_equal(np.load(tmp_path / "labels.npy"), result.data)

    layer.undo()
    wait_until(lambda: "2 classes" in widget.status.value)
    assert result.data.max() == 2 and len(viewer.layers) == 3
    widget.learn_detail.value, widget.detail.value = False, 1
    wait_until(lambda: "detail 1" in widget.status.value and not widget.status.is_busy)


@pytest.mark.parametrize("shape", [(40, 50), (40, 50, 3), (6, 40, 50)])
def test_maps_become_layers(viewer, rng, shape):
    image = rng.integers(0, 256, shape, np.uint8)
    layer = viewer.add_image(image, name="noise")
    _, widget = viewer.window.add_plugin_dock_widget("texgeo", "Texture maps")
    widget.features.value, widget.window.value = ["contrast", "entropy"], 4
    widget.add.native.click()
    wait_until(lambda: "odd" in widget.status.value and not widget.status.is_busy)
    widget.window.value = 5
    widget.add.native.click()
    wait_until(lambda: len(viewer.layers) == 3 and not widget.status.is_busy)
    assert viewer.layers["noise: entropy"].data.shape == shape[: layer.ndim]
    offsets = [(0, 1), (1, 1), (1, 0), (1, -1)] if layer.rgb else None
    expected = texgeo.haralick_map(image, window=5, offsets=offsets)["contrast"]
    assert_allclose(viewer.layers["noise: contrast"].data, expected, rtol=1e-6)
