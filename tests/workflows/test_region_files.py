"""`describe_regions` on folders, polygons, volumes and scenes that are read by windows."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose

import texgeo
from texgeo.greylevel import scene_regions
from texgeo.workflows import region_windows

HALVES = np.repeat([[1, 2]], 12, axis=1).repeat(20, axis=0).astype(np.uint8)


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    texgeo.write_image(name, pixels)


def column(rows, name):
    return [row[name] for row in rows]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_folders_share_one_range_for_each_band(rng, dtype):
    images = {
        name: rng.integers(3, top, (20, 24, 2), dtype) for name, top in (("a", 40), ("b", 99))
    }
    for name, image in images.items():
        image[..., 1] *= 2
        save(f"images/{name}.tif", image)
        save(f"masks/{name}_mask.png", HALVES)
    rows = texgeo.describe_regions("images", "masks", band=[2, 1], levels=16)
    assert [(Path(r["path"]).stem, r["label"], r["band"]) for r in rows] == [
        (name, label, band) for name in "ab" for label in (1, 2) for band in (2, 1)
    ]
    for row in rows:
        span = (0, 255) if dtype == np.uint8 else (3 * row["band"], 98 * row["band"])
        assert (row["levels"], row["range_low"], row["range_high"]) == (16, *span)
        image = images[Path(row["path"]).stem][..., row["band"] - 1]
        right = texgeo.haralick_regions(image, HALVES, levels=16, value_range=span)
        assert row["contrast"] == right["contrast"][row["label"] - 1]


def test_each_image_finds_its_own_labels_or_is_named():
    names = {"a1": "a1", "a10": "a10_seg", "x/c": "x/c", "y/c": "y/c", "a": "a_2_mask", "d": "d_a"}
    for number, (image, labels) in enumerate(names.items(), 1):
        save(f"images/{image}.png", HALVES)
        save(f"images/masks/{labels}.png", np.full_like(HALVES, number))
    save("images/masks/d_b.png", HALVES)
    errors = []
    rows = texgeo.describe_regions("images", "images/masks", on_error=errors.append)
    assert {row["path"]: row["label"] for row in rows} == {
        f"images/{name}.png": number for number, name in enumerate(list(names)[:4], 1)
    }
    assert "a.png: images/masks holds no regions" in str(errors[0])
    assert "d.png: both" in str(errors[1])


def test_an_empty_mask_is_noted_and_mixed_depths_are_refused():
    for name, labels in (("a", 0 * HALVES), ("b", HALVES)):
        save(f"images/{name}.png", HALVES)
        save(f"masks/{name}.png", labels)
    with pytest.warns(UserWarning, match=r"a\.png has no label"):
        assert len(texgeo.describe_regions("images", "masks")) == 2
    save("images/a.png", HALVES.astype(np.uint16))
    with pytest.raises(ValueError, match="one depth"):
        texgeo.describe_regions("images", "masks")


def test_polygons_are_named_by_their_field(rng):
    pytest.importorskip("pyogrio")
    image = rng.integers(0, 255, (20, 24), np.uint8)
    save("slide.png", image)
    shapes = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[x, 0], [x + 12, 0], [x + 12, 20], [x, 20], [x, 0]]],
            },
        }
        for name, x in (("stroma", 0), ("tumour", 12))
    ]
    Path("slide.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": shapes}))
    rows = texgeo.describe_regions("slide.png", "slide.geojson", field="name")
    assert column(rows, "label") == ["stroma", "tumour"]
    assert column(rows, "asm") == texgeo.haralick_regions(image, HALVES)["asm"].tolist()


@pytest.mark.parametrize("layout", [{"tile": (16, 16)}, {"rowsperstrip": 2}])
@pytest.mark.parametrize(
    "options",
    [{}, {"directions": "each", "distance": 3}, {"features": "stat,cm,rlm,szm,dzm,ngt,ngl"}],
)
def test_a_scene_by_windows_gives_the_rows_of_the_whole(rng, monkeypatch, layout, options):
    image = rng.normal(size=(90, 150, 2)).astype(np.float32)
    image[rng.random(image.shape) < 0.05] = np.nan
    rows, columns = np.indices((90, 150))
    labels = (rows // 7 * 30 + (columns + rows) // 11) * 10**10
    labels[rng.random(labels.shape) < 0.2] = 5  # scattered over the whole scene
    labels[40], labels[:, 77], labels[60:70] = 6, 7, 0
    tifffile.imwrite("scene.tif", image, planarconfig="contig", photometric="minisblack", **layout)
    tifffile.imwrite("labels.tif", labels, **layout)
    whole = texgeo.describe_regions("scene.tif", "labels.tif", band=[1, 2], **options)

    monkeypatch.setattr(scene_regions, "_SIDE", 32)
    for module in (scene_regions, region_windows):
        monkeypatch.setattr(module, "HELD_PIXELS", 3000)
    parts = texgeo.describe_regions("scene.tif", "labels.tif", band=[1, 2], **options)
    assert column(parts, "label") == column(whole, "label")
    for name in list(whole[0])[2:-2]:
        assert_allclose(column(parts, name), column(whole, name), atol=1e-6, err_msg=name)


def test_volumes_need_labels_on_their_grid(rng):
    nibabel = pytest.importorskip("nibabel")
    voxels, labels = rng.random((9, 8, 4)), rng.integers(0, 3, (9, 8, 4), np.uint8)
    for name, values, step in (("ct/a", voxels, 1), ("masks/a", labels, 1), ("moved", labels, 2)):
        Path(name).parent.mkdir(exist_ok=True)
        nibabel.save(nibabel.Nifti1Image(values, np.diag([step, 1, 1, 1])), f"{name}.nii.gz")
    rows = texgeo.describe_regions("ct", "masks", preview="regions.png")
    assert_allclose(column(rows, "imc1"), texgeo.haralick_regions(voxels, labels)["imc1"])
    options = {"features": ["szm", "cm_contrast"], "bin_width": 0.1, "directions": "each"}
    rows = texgeo.describe_regions("ct", "masks", **options)
    right = texgeo.grey_level_features(voxels.T, labels.T, **options)
    assert column(rows, "szm_sze") == right["szm_sze"].tolist()
    assert column(rows, "cm_contrast_0_0_1") == right["cm_contrast"][:, 0].tolist()
    assert (rows[0]["bin_width"], rows[0]["levels"], rows[0]["range_low"]) == (0.1, None, "region")
    with pytest.raises(ValueError, match="not on the grid"):
        texgeo.describe_regions("ct", "moved.nii.gz")
