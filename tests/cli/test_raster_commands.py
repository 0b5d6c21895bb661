import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texgeo
from texgeo.images import tasks
from texgeo.workflows import maps


def test_map_takes_its_options(shell):
    shell("map mosaic.png -o map.npy --window 5 --levels 8 --range 50 200 --features imc1")
    image = texgeo.read_image("mosaic.png")
    expected = texgeo.haralick_map(
        image, window=5, levels=8, value_range=(50, 200), features="imc1"
    )
    assert_allclose(np.load("map.npy"), expected["imc1"], atol=1e-6)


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
        ("map mosaic.png -o map.tif --window 5 --window 5", 1, "each once"),
        ("map mosaic.png -o map.tif --band 1 --band 1", 1, "twice"),
        ("map mosaic.png -o map.tif --levels 8 --levels 16", 2, "twice"),
        ("map mosaic.png -o map.tif --directions 30", 1, "0, 45, 90 and 135"),
        ("map mosaic.png -o map.tif --set output=1", 2, "no setting"),
        ("features mosaic.png --field id", 2, "goes with --regions"),
        ("features new --regions new", 1, "a folder for each"),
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
    monkeypatch.setattr(maps, "_TILE_SIDE", 64)
    shell("map mosaic.png -o alone.npy")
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
        assert not victim.is_running()
    assert_array_equal(np.load("shared.npy"), np.load("alone.npy"))


def test_map_takes_several_windows_and_directions(shell):
    line = "--window 3 --window 5 --directions each,45,90 --distance 2 --nodata 100"
    shell(f"map mosaic.png -o map.tif --features contrast {line}")
    image = np.ma.masked_equal(texgeo.read_image("mosaic.png"), 100)
    expected = texgeo.haralick_map(image, window=5, offsets=[(-2, 2)])["contrast"]
    found = texgeo.read_image("map.tif", band="contrast_45_w5")
    assert_allclose(np.ma.filled(found, np.nan), np.where(image.mask, np.nan, expected), rtol=1e-6)


def test_a_scheduler_that_is_absent_or_stops_is_named(here, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(maps, "_TILE_SIDE", 32)
    monkeypatch.setattr(tasks, "_CONNECT_SECONDS", 1)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        address = cluster.scheduler_address

        def stop_midway(steps, total, description):
            for number, step in enumerate(steps):
                if description == "Mapping" and number == 5:
                    cluster.close()
                yield step

        with pytest.raises(ConnectionError, match=f"{address} stopped"):
            texgeo.map_raster("mosaic.png", "map.npy", scheduler=address, progress=stop_midway)
    with pytest.raises(ConnectionError, match=f"no scheduler answers at {address}"):
        texgeo.map_raster("mosaic.png", "map.npy", scheduler=address)
    assert not list(here.glob("*map*"))


def test_regions_take_the_standard_families(shell):
    rows = shell("features mosaic.png --regions regions.png -d grey-levels --levels 8").rows
    image, regions = texgeo.read_image("mosaic.png"), texgeo.read_labels("regions.png")
    expected = texgeo.grey_level_features(image, regions, levels=8)
    for name in expected.dtype.names:
        assert_allclose([float(row[name] or "nan") for row in rows], expected[name])
