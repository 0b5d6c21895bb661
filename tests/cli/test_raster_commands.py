from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import texgeo
from texgeo.io import rasters


def test_map_takes_its_options(shell):
    shell("map mosaic.png -o map.npy --window 5 --levels 8 --range 50 200 --features imc1")
    image = texgeo.read_image("mosaic.png")
    expected = texgeo.haralick_map(
        image, window=5, levels=8, value_range=(50, 200), features="imc1"
    )
    assert_allclose(np.load("map.npy"), expected["imc1"], atol=1e-6)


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
    assert (texgeo.read_image("preview.png")[..., :3] == palette[2]).all(axis=-1).mean() > 0.1
    shell("segment mosaic.png --strokes soft.png -o labels.tif")
    assert_array_equal(texgeo.read_labels("labels.tif"), texgeo.read_labels("labels.png"))
    rows = shell("features mosaic.png --regions labels.png").rows
    assert [row["label"] for row in rows] == ["#0000ff", "#008000", "#ff0000"]


def test_a_failed_run_keeps_the_old_model(shell):
    shell("train photos -m ggd -o classifier.texgeo")
    Path("old.texgeo").write_text("old")
    shell("segment mosaic.png --model classifier.texgeo -o a.npy --save-model old.texgeo", code=1)
    assert Path("old.texgeo").read_text() == "old"


def test_features_of_regions(shell):
    rows = shell("features mosaic.png --regions regions.png --set levels=8").rows
    image, regions = texgeo.read_image("mosaic.png"), texgeo.read_labels("regions.png")
    expected = texgeo.haralick_regions(image, regions, levels=8)
    assert [float(row["entropy"]) for row in rows] == expected["entropy"].tolist()


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("map mosaic.png -o map.png", 1, "must end in .tif"),
        ("map mosaic.png -o map.tif --window 8", 1, "odd"),
        ("map mosaic.png -o map.tif --window 1000001", 1, "window"),
        ("map mosaic.png -o map.tif --features roughness", 1, "contrast"),
        ("map mosaic.png -o map.tif --band 2", 1, "no band 2"),
        ("map gone.tif -o map.tif", 1, "gone.tif: No such file"),
        ("segment mosaic.png -o labels.tif", 2, "either --strokes"),
        ("segment new/brick-14.png --strokes strokes.png -o labels.tif", 1, "full size"),
        ("segment mosaic.png --strokes strokes.png -o a.png --preview a.png", 1, "two outputs"),
        ("features new --regions regions.png", 2, "one image"),
        (
            "features mosaic.png --regions regions.png --set depth=2",
            1,
            "'depth' is not a parameter",
        ),
        ("features mosaic.png --regions regions.png --set preview=1", 1, "choose from features"),
    ],
)
def test_mistakes_get_a_message(shell, line, code, message):
    assert message in shell(line, code=code).err


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(shell, monkeypatch):
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    monkeypatch.setattr(rasters, "WINDOW_SIDE", 128)
    shell("map mosaic.png -o alone.npy")
    shell("segment mosaic.png --strokes strokes.png -o alone.png --save-model cover.texgeo")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        victim = psutil.Process(cluster.workers[0].pid)

        def kill_midway(steps, total, description):
            for number, step in enumerate(steps):
                if description == "Mapping" and number == 5:
                    victim.kill()
                yield step

        texgeo.map_raster("mosaic.png", "shared.npy", scheduler=client, progress=kill_midway)
        with distributed.get_task_stream(client) as stream:
            line = "segment mosaic.png --model cover.texgeo -o shared.png --scheduler"
            shell(line, cluster.scheduler_address)
        assert len(stream.data) == 4
        assert not victim.is_running()
    assert_array_equal(np.load("shared.npy"), np.load("alone.npy"))
    assert_array_equal(texgeo.read_labels("shared.png"), texgeo.read_labels("alone.png"))
