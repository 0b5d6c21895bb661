import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from texgeo import band_roles, read_image, read_volume
from texgeo.io.volumes import is_volume, open_label_volume, open_volume, write_volume

nibabel = pytest.importorskip("nibabel")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
AFFINE = np.array([[-0.5, 0, 0, 9], [0, 0.75, 0, -4], [0, 0, 3, 20], [0, 0, 0, 1]])


@pytest.fixture
def stack(rng):
    return rng.integers(0, 4000, (6, 2, 20, 30), np.uint16)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metadata": None, "compression": "zlib"},
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"truncate": True},
        {"ome": True, "tile": (16, 16), "metadata": {"axes": "ZYX"}},
        {"volumetric": True},
        {"volumetric": True, "tile": (16, 16, 16), "compression": "zlib"},
    ],
)
def test_a_stack_is_a_volume_and_never_its_first_plane(stack, options):
    if options.get("imagej"):
        options = options | {"metadata": {"axes": "ZYX"}}
    tifffile.imwrite("a.tif", stack[:, 0], **options)
    assert_array_equal(read_volume("a.tif"), stack[:, 0], strict=True)
    assert is_volume("a.tif")
    with pytest.raises(ValueError, match=r"a\.tif: .*stack of 6"):
        read_image("a.tif")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "TCYX"])
def test_channels_of_a_stack(stack, axes, compression):
    metadata = {"axes": axes, "Channel": {"Name": ["DAPI", "GFP"]}}
    metadata |= {"PhysicalSizeZ": 2, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.25}
    stored = stack.swapaxes(0, 1) if axes[0] == "C" else stack
    tifffile.imwrite("a.ome.tif", stored, metadata=metadata, compression=compression)
    assert_array_equal(read_volume("a.ome.tif", "gfp"), stack[:, 1], strict=True)
    volume = open_volume("a.ome.tif")
    assert_array_equal(volume.values, np.moveaxis(stack, 1, -1))
    assert (volume.names, volume.spacing) == (["DAPI", "GFP"], (2, 0.5, 0.25))
    assert band_roles(volume.values[0]) == "spectral"


def test_time_and_depth_are_not_mixed(stack):
    tifffile.imwrite("a.tif", stack, imagej=True, metadata={"axes": "TZYX"})
    with pytest.raises(ValueError, match="axes TZYX"):
        read_volume("a.tif")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_animations_are_frames(stack, name):
    frames = (stack[:, 0] >> 4).astype(np.uint8)
    first, *rest = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=rest, lossless=True)
    assert_array_equal(read_volume(name, 1), frames)
    with pytest.raises(ValueError, match="stack of 6"):
        read_image(name)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_nifti_has_slices_first_and_its_scale_applied(stack, name):
    image = nibabel.Nifti1Image(stack[:, 0].T, AFFINE)
    image.header.set_slope_inter(2, -1000)
    image.to_filename(name)
    volume = open_volume(name, nodata=2.0 * stack[0, 0, 0, 0] - 1000)
    assert_array_equal(volume.values.data, 2.0 * stack[:, 0] - 1000)
    assert volume.spacing == (3, 0.75, 0.5) and volume.values.mask[0, 0, 0]
    with pytest.raises(ValueError, match="read_volume"):
        read_image(name)


@pytest.mark.parametrize("name", ["b.nii", "b.nii.gz", "b.tif", "b.npy"])
@pytest.mark.parametrize("count", [1, 2])
def test_written_volumes_keep_their_geometry(stack, name, count):
    nibabel.Nifti1Image(stack[:, 0].T, AFFINE).to_filename("a.nii")
    values, names = (
        np.moveaxis(stack, 1, -1)[..., :count] / np.float32(7),
        ["contrast", "é"][:count],
    )
    write_volume(name, values, open_volume("a.nii"), names, "window=3")
    written = open_volume(name)
    assert_array_equal(written.values, values.squeeze(), strict=True)
    if "nii" in name:
        assert_allclose(nibabel.load(name).affine, AFFINE)
        assert nibabel.load(name).header.extensions[0].get_content().startswith(b"contrast\n")
    elif name == "b.tif":
        assert (written.names, written.spacing) == (names, (3000, 750, 500))


def test_labels_follow_the_geometry_and_not_the_order_of_storage(stack):
    labels = nibabel.Nifti1Image((stack[:, 1].T % 5).astype(np.float32), AFFINE)
    nibabel.Nifti1Image(stack[:, 0].T, AFFINE).to_filename("a.nii")
    labels.as_reoriented([[1, -1], [2, 1], [0, -1]]).to_filename("turned.nii")
    image = open_volume("a.nii")
    assert_array_equal(open_label_volume("turned.nii", image), stack[:, 1] % 5)
    nibabel.Nifti1Image(labels.dataobj, AFFINE + np.eye(4, k=3)).to_filename("moved.nii")
    with pytest.raises(ValueError, match="not on the grid"):
        open_label_volume("moved.nii", image)
    np.save("short.npy", stack[1:, 1])
    with pytest.raises(ValueError, match="has shape"):
        open_label_volume("short.npy", image)


def test_a_stack_of_labels_is_shown_in_colours(stack):
    np.save("a.npy", labels := (stack[:, 0] % 3).astype(np.uint8))
    write_volume("b.tif", labels, open_volume("a.npy"), ["label"], colours={2: (255, 0, 9)})
    assert_array_equal(read_volume("b.tif"), labels)
    with Image.open("b.tif") as picture:
        assert picture.getpalette()[6:9] == [255, 0, 9]


def test_a_lossy_stack_of_labels_is_refused():
    tifffile.imwrite("a.tif", np.ones((5, 16, 16), np.uint8), compression="jpeg")
    with pytest.raises(ValueError, match="blurs labels"):
        open_label_volume("a.tif", open_volume("a.tif"))


def test_a_truncated_array_is_named_so():
    np.save("a.npy", np.ones((5, 16, 16)))
    os.truncate("a.npy", 500)
    with pytest.raises(ValueError, match=r"a\.npy: it is truncated"):
        open_volume("a.npy")


def test_a_stack_leaves_no_file_that_described_what_it_replaces():
    tifffile.imwrite("a.tif", np.ones((5, 16, 16), np.uint8))
    for name in ("b.tif", "b.tif.aux.xml", "b.tif.ovr", "b.tfw"):
        Path(name).touch()
    volume = open_volume("a.tif")
    write_volume("b.tif", volume.values, volume, ["label"])
    assert sorted(path.name for path in Path().iterdir()) == ["a.tif", "b.tif"]
