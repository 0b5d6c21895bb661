"""--band and --nodata, and the range of grey levels, in the commands for whole files."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
import tifffile
from PIL import Image

import texgeo


def table(shell, line):
    return json.loads(shell(line, "--format", "json").out)


def without(rows, *names):
    return [{key: value for key, value in row.items() if key not in names} for row in rows]


@pytest.fixture
def channels(here, rng):
    """Each photograph as the channel "stain" of a TIFF, after one of noise."""
    for path in Path().glob("[pn]*/**/*.png"):
        stain = texgeo.read_image(path)
        layers = [rng.integers(256, size=stain.shape, dtype=np.uint8), stain]
        (target := "ome" / path.with_suffix(".tif")).parent.mkdir(parents=True, exist_ok=True)
        metadata = {"axes": "CYX", "Channel": {"Name": ["noise", "stain"]}}
        tifffile.imwrite(target, np.array(layers), ome=True, metadata=metadata)


def test_a_model_remembers_its_band(shell, channels):
    shell("train photos -m ggd -o plain.texgeo")
    shell("train ome/photos -m ggd --band stain -o m.texgeo")
    expected = without(table(shell, "predict plain.texgeo new"), "path")
    assert without(table(shell, "predict m.texgeo ome/new"), "path") == expected
    assert "trained with band 'stain'" in shell("predict m.texgeo ome/new --band 1", code=1).err
    shell("train ome/photos -m ggd --band 2 --band 1 -o m.texgeo")
    assert texgeo.load("m.texgeo").reading_.band == (2, 1)


def test_evaluate_reads_the_band(shell, channels):
    line = "evaluate -m ggd --runs 2"
    assert shell(line, "ome/photos", "--band", 2).out == shell(line, "photos").out


def test_features_give_rows_for_each_band(shell, channels):
    rows = table(shell, "features ome/new --band 1 --band stain")
    assert [row["band"] for row in rows] == [1] * 6 + ["stain"] * 6
    plain = table(shell, "features new")
    assert without(rows[6:], "path", "band") == without(plain, "path", "band")


@pytest.mark.parametrize("command", ["features", "predict m.texgeo"])
def test_missing_pixels(shell, command):
    shell("train photos -m ggd -o m.texgeo")
    pixels = texgeo.read_image("new/grass-14.png").astype(np.float32)
    pixels[:40] = -9999
    np.save("filled.npy", pixels)
    np.save("holes.npy", np.where(pixels < 0, np.nan, pixels))
    np.save("void.npy", np.full((64, 64), -9999, np.float32))
    Image.new("LA", (64, 64)).save("clear.png")
    outcome = shell(command, "filled.npy", "void.npy", "clear.png", "--nodata", -9999, code=3)
    assert without(outcome.rows, "path") == without(shell(command, "holes.npy").rows, "path")
    assert "void.npy: it has no valid pixel" in outcome.err
    assert "clear.png: it has no valid pixel" in outcome.err


def test_training_passes_over_tiles_without_data(shell):
    for path in Path("photos").glob("*/*"):
        pixels = np.maximum(texgeo.read_image(path), 1)[:64, :64]
        (target := "framed" / path).parent.mkdir(parents=True, exist_ok=True)
        texgeo.write_image(target, np.pad(pixels, (0, 64)))
        texgeo.write_image(path, pixels)
    line = "evaluate -m ggd --tile 64 --runs 2 --nodata 0"
    assert shell(line, "framed/photos").out == shell(line, "photos").out


@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1), (np.uint16, 16), (np.float32, 1e-3)])
def test_all_rows_share_one_range(shell, dtype, gain):
    grass = texgeo.read_image("new/grass-14.png")
    images = [(grass // divisor * float(gain)).astype(dtype) for divisor in (4, 1)]
    span = [0, 255] if gain == 1 else [float(images[0].min()), float(images[1].max())]
    if gain > 1:
        images[0][5, 5] = 65535
    for name, image in zip(["faint.npy", "strong.npy"], images, strict=True):
        np.save(name, image)
    rows = table(shell, "features faint.npy strong.npy --levels 16")
    assert [[row["range_low"], row["range_high"], row["levels"]] for row in rows] == [
        [*span, 16]
    ] * 2
    expected = texgeo.HaralickFeatures(16, value_range=tuple(span)).transform(images)[:, 1]
    assert [row["contrast"] for row in rows] == expected.tolist()
    assert rows[1]["contrast"] > 4 * rows[0]["contrast"]


def test_depths_share_levels_only_on_request(shell):
    texgeo.write_image("deep.png", texgeo.read_image("new/grass-14.png") * np.uint16(257))
    line = "features new/grass-14.png deep.png"
    assert "deep.png: files of 8 bits and of other depths" in shell(line, code=3).err
    plain, deep = without(table(shell, f"{line} --set value_range=image"), "path")
    assert plain == deep and plain["range_low"] is None
    assert table(shell, f"{line} --range 0 65535")[0]["contrast"] == 0


def test_families_choose_the_grey_level_features(shell):
    rows = table(
        shell, "features new/grass-14.png --tile 64 --features rlm,stat_mean --bin-width 8"
    )
    tile = texgeo.read_image("new/grass-14.png")[64:, :64]
    expected = texgeo.GreyLevelFeatures(["rlm"], bin_width=8).transform(tile)
    assert [value for name, value in rows[2].items() if "rlm" in name] == expected.tolist()
    assert rows[2]["stat_mean"] == pytest.approx(tile.mean())
    assert (rows[2]["bin_width"], "levels" in rows[2]) == (8, False)


def test_directions_can_be_chosen(shell):
    [row] = table(shell, "features new/grass-14.png --features contrast --directions each,0,90")
    image = texgeo.read_image("new/grass-14.png")
    across = texgeo.HaralickFeatures(offsets=[(0, 1)], value_range=(0, 255)).transform(image)
    assert [name for name in row if "contrast" in name] == ["contrast_0_1", "contrast_1_0"]
    assert row["contrast_0_1"] == across[1]


@pytest.mark.parametrize("name", ["cm_contrast", "contrast"])
def test_volumes_are_described_in_three_dimensions(shell, rng, name):
    volumes = [rng.integers(top, size=(5, 6, 7)).astype(np.uint16) for top in (400, 1000)]
    Path("scans").mkdir()
    for number, volume in enumerate(volumes):
        tifffile.imwrite(f"scans/{number}.tif", volume, photometric="minisblack")
        np.save(f"{number}.npy", volume)
    tag, span = "cm_contrast", (np.min(volumes), np.max(volumes))
    expected = [texgeo.grey_level_features(v, features=tag, value_range=span) for v in volumes]
    for files in ("scans", "0.npy 1.npy --volume"):
        rows = table(shell, f"features {files} --features {name}")
        assert [row[name] for row in rows] == pytest.approx([one[tag].item() for one in expected])
    assert "stack" in shell("features scans -d ggd", code=1).err


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_no_output_replaces_the_source_of_a_vrt(shell, here):
    texgeo.write_image("scene.tif", texgeo.read_image("mosaic.png"))
    for source in ("scene.tif", "mosaic.png"):
        rasterio.shutil.copy(source, Path(source).with_suffix(".vrt"), driver="VRT")
    shell("train photos -m ggd --tile 32 -o m.texgeo")
    for line in (
        "predict m.texgeo scene.vrt --raster scene.tif",
        "predict m.texgeo scene.vrt --probabilities scene.tif",
        "map mosaic.vrt -o map.tif --preview mosaic.png",
        "cluster mosaic.vrt --tile 32 --clusters 2 --sheet mosaic.png",
    ):
        assert "also an input" in shell(line, code=1).err


def test_a_broken_file_does_not_decide_the_depth_of_the_others(shell, rng):
    texgeo.write_image("a.png", rng.integers(2**16, size=(64, 64), dtype=np.uint16))
    content = Path("a.png").read_bytes()
    Path("a.png").write_bytes(content[:200] + bytes(200) + content[400:])
    assert [row["path"] for row in shell("features a.png mosaic.png", code=3).rows] == [
        "mosaic.png"
    ]
