"""Reads and writes volumes: stacks of images, and NIfTI."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from texgeo.images.bands import with_roles
from texgeo.images.batches import Array, as_numbers
from texgeo.io.atomic import PathLike, atomic_output, check_output
from texgeo.io.colours import Colours, to_palette
from texgeo.io.errors import FileError, check_size, naming
from texgeo.io.formats import NIFTI_SUFFIXES, TIFF_SUFFIXES, open_source
from texgeo.io.images import write_npy
from texgeo.io.labels import LabelRaster, as_integers
from texgeo.io.rasters import Band, Raster
from texgeo.io.sources import DecodedSource, Source

VOLUME_SUFFIXES = (*NIFTI_SUFFIXES, *TIFF_SUFFIXES, ".npy")


@dataclass(frozen=True)
class Volume:
    """The voxels of a file, and where they lie."""

    path: PathLike
    values: Array
    """``(slices, h, w)`` or ``(slices, h, w, bands)``, masked where voxels are missing."""
    names: list[str]
    """Of the bands."""
    spacing: tuple[float, float, float] | None
    """Between slices, rows and columns: in NIfTI's unit, ImageJ's, or micrometres for OME."""
    header: Any = None
    """nibabel's, if the file is NIfTI."""


def read_volume(path: PathLike, band: Band = None, *, nodata: float | None = None) -> Array:
    """Return the slices of a stack, or the frames of an animation.

    Parameters
    ----------
    path : str or Path
        A TIFF stack, NIfTI (with the extra ``nifti``), an animated GIF, PNG or WebP, or ``.npy``.
        A single image is a volume of one slice.
    band : int, str or a list of them, optional
        A channel's number, from 1, or its name. The fourth axis of NIfTI counts as channels.
    nodata : float, optional
        A value that marks missing voxels.

    Returns
    -------
    (slices, h, w) or (slices, h, w, bands) array
        NIfTI's voxel ``(i, j, k)`` is at ``[k, j, i]``, with its slope and intercept applied.

    Examples
    --------
    >>> import tifffile
    >>> stack = np.zeros((5, 2, 8, 9), np.uint16)
    >>> tifffile.imwrite("cells.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    >>> texgeo.read_volume("cells.tif", band=2).shape
    (5, 8, 9)
    """
    return open_volume(path, band, nodata=nodata).values


def is_volume(path: PathLike) -> bool:
    """Tell from its header whether a file is NIfTI or a stack. A ``.npy`` file does not say."""
    if _is_nifti(path):
        return True
    with naming(path):
        source, _ = open_source(path)
    source.close()
    return source.depth > 1


def open_volume(path: PathLike, band: Band = None, *, nodata: float | None = None) -> Volume:
    """Read a volume whole, with its geometry."""
    with naming(path):
        source, kind, header = _open(path)
        try:
            raster = Raster(path, source, kind, band, nodata)
            values = _read_planes(raster)
        finally:
            source.close()
    if values.ndim == 4:
        values = with_roles(values, raster.roles)
    return Volume(path, values, raster.names, source.spacing, header)


def open_label_volume(path: PathLike, like: Volume) -> Array:
    """Return ``(slices, h, w)`` integers, with 0 for no region, on the voxels of ``like``."""
    return read_label_voxels(path, like).filled(0)


def read_label_voxels(path: PathLike, like: Volume) -> np.ma.MaskedArray:
    """Return the stored integers on the voxels of ``like``, masked where they are missing."""
    with naming(path):
        source, kind, header = _open(path)
        try:
            raster = LabelRaster(path, source, kind)
            if raster.ndim > 2:
                raise ValueError("it has several channels; save the labels as one")
            labels = np.ma.stack([as_integers(plane) for plane in _read_planes(raster)])
        finally:
            source.close()
    if header is not None and like.header is not None:
        parts = (labels.data, np.ma.getmaskarray(labels))
        values, missing = (_turned_like(part, header, like, path) for part in parts)
        labels = np.ma.masked_array(values, missing)
    if labels.shape != like.values.shape[:3]:
        raise FileError(
            f"{path} has shape {labels.shape}, but {like.path} has {like.values.shape[:3]}; "
            "resample the labels to its voxels"
        )
    return labels


def write_volume(
    path: PathLike,
    values: Array,
    like: Volume,
    names: Sequence[str],
    note: str = "",
    colours: Colours | None = None,
) -> None:
    """Write ``(slices, h, w, bands)`` values with the geometry of ``like``.

    NIfTI keeps ``names`` and ``note`` in a comment, TIFF is OME with named channels, and ``.npy``
    holds the values alone. A TIFF of 8-bit labels shows them in ``colours``.
    """
    values = np.asarray(values).reshape(*like.values.shape[:3], len(names))
    squeezed = values if len(names) > 1 else values[..., 0]
    if _is_nifti(path):
        _write_nifti(path, squeezed, like, "\n".join([*names, note]).strip())
        return
    check_output(path, suffixes=VOLUME_SUFFIXES)
    with atomic_output(path) as draft, draft.open("wb") as file:
        if Path(path).suffix.lower() == ".npy":
            write_npy(file, squeezed)
            return
        _write_stack(file, values, like, names, note, colours)


def _write_stack(
    file: BinaryIO,
    values: Array,
    like: Volume,
    names: Sequence[str],
    note: str,
    colours: Colours | None,
) -> None:
    import tifffile

    metadata: dict[str, Any] = {"axes": "ZCYX", "Channel": {"Name": [*names]}, "Description": note}
    for axis, step in zip("ZYX", like.spacing or (), strict=False):
        metadata[f"PhysicalSize{axis}"] = step
        if like.header is not None:
            metadata[f"PhysicalSize{axis}Unit"] = "mm"
    has_table = colours and len(names) == 1 and values.dtype == np.uint8
    planes = np.moveaxis(values, -1, 1)
    tifffile.imwrite(
        file,
        (plane.tobytes() for channels in planes for plane in channels),
        shape=planes.shape,
        dtype=planes.dtype,
        rowsperstrip=planes.shape[2],
        bigtiff=planes.nbytes > 2**31,
        ome=True,
        photometric="palette" if has_table else "minisblack",
        colormap=to_palette(colours).T * np.uint16(257) if colours and has_table else None,
        metadata=metadata,
    )


def _open(path: PathLike) -> tuple[Source, str, Any]:
    if not _is_nifti(path):
        return *open_source(path, volume=True), None
    Path(path).stat()
    image = _nibabel(path).load(path, mmap=False)
    shape = (*image.shape, 1, 1)
    check_size(int(np.prod(shape, dtype=object)))
    values = as_numbers(np.asanyarray(image.dataobj), "it").reshape(*shape[:3], -1, order="F")
    values = np.ascontiguousarray(values.transpose(2, 1, 0, 3))
    source = DecodedSource(values.shape[1:], values.dtype, lambda: values, len(values))
    x, y, z = np.linalg.norm(image.affine[:3, :3], axis=0).tolist()
    source.spacing = (z, y, x)
    return source, "NIfTI", image.header


def _read_planes(raster: Raster) -> Array:
    depth = raster.source.depth
    check_size(depth * int(np.prod(raster.shape)))
    values = np.empty((depth, *raster.shape), raster.dtype)
    missing = None
    for number in range(depth):
        values[number] = plane = raster.read(plane=number)
        if np.ma.is_masked(plane):
            missing = np.zeros(values.shape, bool) if missing is None else missing
            missing[number] = np.ma.getmask(plane)
    return values if missing is None else np.ma.masked_array(values, missing)


def _turned_like(labels: Array, header: Any, like: Volume, path: PathLike) -> Array:
    """Return labels in the axis order and directions of ``like``, which programs choose freely."""
    orientations = _nibabel(path).orientations
    ours, theirs = like.header.get_best_affine(), header.get_best_affine()
    turn = orientations.ornt_transform(*map(orientations.io_orientation, (theirs, ours)))
    theirs = theirs @ orientations.inv_ornt_aff(turn, labels.T.shape)
    labels = orientations.apply_orientation(labels.T, turn).T
    drift = abs(np.linalg.solve(ours, theirs) - np.eye(4)) @ [*labels.T.shape, 1]
    if drift.max() > 0.5:
        raise FileError(f"{path} is not on the grid of {like.path}; resample it to match")
    return np.ascontiguousarray(labels)


def _write_nifti(path: PathLike, values: Array, like: Volume, comment: str) -> None:
    nibabel = _nibabel(path)
    affine = np.diag([*(like.spacing or (1, 1, 1))[::-1], 1.0])
    if like.header is not None:
        affine = like.header.get_best_affine()
    kind = nibabel.Nifti1Image if max(values.shape) < 2**15 else nibabel.Nifti2Image
    image = kind(values.swapaxes(0, 2), affine, dtype=values.dtype)
    if like.header is not None:
        image.set_qform(*like.header.get_qform(coded=True))
        image.set_sform(*like.header.get_sform(coded=True))
        image.header.set_xyzt_units(like.header.get_xyzt_units()[0])
    text = comment.encode(errors="backslashreplace")
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", text))
    # nibabel compresses by the name of the file, and the draft ends as the output does.
    with atomic_output(path) as draft, nibabel.openers.ImageOpener(draft, "wb") as file:
        image.to_stream(file)


def _is_nifti(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(NIFTI_SUFFIXES)


def _nibabel(path: PathLike) -> Any:
    if not find_spec("nibabel"):
        raise ModuleNotFoundError(f"{path} is NIfTI, which needs nibabel; install texgeo[nifti]")
    import nibabel

    return nibabel
