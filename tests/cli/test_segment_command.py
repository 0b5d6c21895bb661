from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import texgeo
from texgeo.estimators.segmenter import labeller


def test_segment_learns_from_strokes_and_its_model_repeats_it(shell):
    shell("segment mosaic.png --strokes strokes.png -o first.png --save-model cover.texgeo")
    shell("segment mosaic.png --model cover.texgeo -o second.npy --preview preview.png")
    labels = texgeo.read_labels("first.png")
    assert np.mean(labels == texgeo.read_labels("regions.png")) > 0.9
    assert_array_equal(np.load("second.npy"), labels)
    assert Path("preview.png").exists()
    assert "does not label whole images" in shell("predict cover.texgeo new", code=1).err


def test_colour_strokes_give_a_picture_in_their_colours(shell):
    palette = np.uint8([[0, 0, 0], [255, 0, 0], [0, 128, 0], [0, 0, 255]])
    strokes = Image.fromarray(palette[texgeo.read_labels("strokes.png")])
    strokes.rotate(2, Image.Resampling.BICUBIC).save("soft.png")
    line = "segment mosaic.png --strokes soft.png -o labels.png --preview preview.png"
    assert "3 classes" in shell(line).err
    truth = palette[texgeo.read_labels("regions.png")]
    assert (texgeo.read_image("labels.png")[..., :3] == truth).all(axis=-1).mean() > 0.9
    red, green, blue = np.moveaxis(np.array(Image.open("preview.png").convert("RGB"), int), 2, 0)
    tinted = (green > red + 30) & (red == blue)
    assert tinted.mean() > 0.1 and red[tinted].std() > 10  # the image shows through
    shell("segment mosaic.png --strokes soft.png -o labels.tif")
    with Image.open("labels.tif") as shown:
        assert (np.array(shown.convert("RGB")) == truth).all(axis=-1).mean() > 0.9
    assert_array_equal(texgeo.read_labels("labels.tif"), texgeo.read_labels("labels.png"))
    rows = shell("features mosaic.png --regions labels.png").rows
    assert [row["label"] for row in rows] == ["#0000ff", "#008000", "#ff0000"]


def test_a_failed_run_keeps_the_old_model(shell):
    shell("train photos -m ggd -o classifier.texgeo")
    Path("old.texgeo").write_text("old")
    shell("segment mosaic.png --model classifier.texgeo -o a.npy --save-model old.texgeo", code=1)
    assert Path("old.texgeo").read_text() == "old"


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("segment mosaic.png -o labels.tif", 2, "either --strokes"),
        ("segment new/brick-14.png --strokes strokes.png -o labels.tif", 1, "full size"),
        ("segment mosaic.png --strokes strokes.png -o a.png --preview a.png", 1, "two outputs"),
    ],
)
def test_segment_explains_mistakes(shell, line, code, message):
    assert message in shell(line, code=code).err


def test_a_cluster_labels_as_one_machine_does(shell, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(labeller, "_SIDE", 256)
    shell("segment mosaic.png --strokes strokes.png -o alone.png --save-model cover.texgeo")
    with (
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        distributed.get_task_stream(client) as stream,
    ):
        line = "segment mosaic.png --model cover.texgeo -o shared.png --scheduler"
        shell(line, cluster.scheduler_address)
    assert len(stream.data) == 4
    assert_array_equal(texgeo.read_labels("shared.png"), texgeo.read_labels("alone.png"))
