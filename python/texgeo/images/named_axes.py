"""Reads the axes of an xarray DataArray by their names. xarray is imported only by the user."""

import sys
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from texgeo.images.bands import Roles, declare_bands

_BANDS = {"band", "bands", "c", "ch", "channel", "channels", "wavelength", "variable"}
_COLOURS = {"rgb", "rgba", "color", "colour"}
_PLANE = {"y", "x", "lat", "lon", "latitude", "longitude", "row", "col", "column"}
_DEPTH = {"z", "depth", "slice", "plane"}
_SERIES = {"t", "time", "frame", "sample", "image"}


def is_data_array(value: Any) -> bool:
    module = sys.modules.get("xarray")
    return module is not None and isinstance(value, module.DataArray)


def band_dim(image: Any) -> Hashable | None:
    """Return the dimension that holds bands or colours, if one does."""
    return next(iter(_named(image, _BANDS | _COLOURS)), None)


def spatial_dims(image: Any, volume: bool | None = None) -> tuple[Hashable, ...]:
    """Return the dimensions of an image or a volume. Unless ``volume`` says, the names decide."""
    others = [dim for dim in image.dims if dim != band_dim(image)]
    plane = _named(image, _PLANE)
    is_plain = len(plane) != 2 and band_dim(image) is None
    if len(plane) != 2:
        plane = others[-2:]
    others = [dim for dim in others if dim not in plane]
    depth = _named(image, _DEPTH) or [
        d for d in others if volume or (is_plain and str(d).lower() not in _SERIES)
    ]
    if volume is False or not depth or depth[-1] in plane:
        return tuple(plane)
    return (depth[-1], *plane)


def bands_last(image: Any, volume: bool = False) -> Any:
    """Return a DataArray's data as ``(..., h, w)`` or ``(..., h, w, bands)``, with bands declared.

    Dimensions whose names say nothing keep their order. A declared fill value is masked.
    """
    band = band_dim(image)
    if is_named(image):
        image = image.transpose(
            ..., *spatial_dims(image, volume), *([] if band is None else [band])
        )
    data = image.data
    fills = [image.attrs.get(name) for name in ("_FillValue", "missing_value", "nodata")]
    if fills := [value for fill in fills if fill is not None for value in np.ravel(fill).tolist()]:
        arrays = np if isinstance(data, np.ndarray) else sys.modules["dask.array"]
        missing = reduce(or_, (data == fill for fill in fills))
        if band is not None and data.dtype == np.uint8:  # also the value of a dark channel
            missing = arrays.broadcast_to(missing.all(axis=-1, keepdims=True), data.shape)
        data = arrays.ma.masked_array(data, missing)
    roles = roles_of(image)
    return data if roles is None else declare_bands(data, roles)


def one_image(image: Any, mask: Any, volume: bool) -> tuple[Any, Any]:
    """Return `bands_last` of a DataArray that must be one image or volume, and its mask."""
    kept = (*spatial_dims(image, volume), band_dim(image))
    if is_named(image) and (others := [dim for dim in image.dims if dim not in kept]):
        if image.sizes[others[0]] != 1:
            raise ValueError(
                f"image has the dimension {others[0]!r}, but one image is expected; choose one "
                "with .isel, or if it holds bands, rename it to 'band'"
            )
        return one_image(image.squeeze(others[0]), mask, volume)
    return bands_last(image, volume), mask_like(mask, image, volume)


def roles_of(image: Any) -> Roles | None:
    """Return the roles that a DataArray declares, by `declare_bands` or by its names."""
    band = band_dim(image)
    if band is None:
        return None
    count = image.sizes[band]
    declared = image.attrs.get("band_roles")
    if declared == "spectral" or {"grey-alpha": 2, "rgb": 3, "rgba": 4}.get(declared) == count:
        return declared
    names = [str(name).lower() for name in image[band].values]
    colours = (list("rgba")[:count], ["red", "green", "blue", "alpha"][:count])
    if count in (3, 4) and (names in colours or str(band).lower() in _COLOURS):
        return "rgb" if count == 3 else "rgba"
    return "spectral"


def mask_like(mask: Any, image: Any, volume: bool = False) -> Any:
    """Return a mask's data with its dimensions in the order that `bands_last` gives ``image``."""
    if not is_data_array(mask):
        return mask
    if is_data_array(image) and set(dims := _pixel_dims(image, volume)) <= set(mask.dims):
        mask = mask.transpose(..., *dims)
    return mask.data


def labelled_like(values: Any, image: Any, volume: bool, name: str | None = None) -> Any:
    """Give a result for each pixel the dimensions and coordinates of ``image``.

    A further axis of ``values`` is called ``class``.
    """
    xarray = sys.modules["xarray"]
    dims = _pixel_dims(image, volume)
    coords = _coords_along(image, dims)
    return xarray.DataArray(values, coords, (*dims, "class")[: values.ndim], name)


class ImageSeries:
    """A DataArray as a series of images or volumes: one for each band, time and so on.

    Only colours, which `declare_bands` or the dimension's name must declare, stay together.
    """

    def __init__(self, image: Any, volume: bool) -> None:
        self._image, self._volume = image, volume
        band, axes = band_dim(image), 3 if volume else 2
        self.dims, together = _pixel_dims(image, volume), image.dims
        if is_named(image):
            declared = image.attrs.get("band_roles", "spectral") != "spectral"
            colours = roles_of(image) != "spectral" and (declared or str(band).lower() in _COLOURS)
            together = [*self.dims, band] if colours else self.dims
        if len(self.dims) != axes:
            raise ValueError(
                f"image has the dimensions {image.dims}, and {axes} of them must be spatial; "
                "give offsets with a step for each spatial one"
            )
        self._outer = {dim: image.sizes[dim] for dim in image.dims if dim not in together}

    def each(self, mask: Any = None) -> Iterator[tuple[Any, Any]]:
        """Yield the data of each image, and its part of ``mask``."""
        for index in np.ndindex(*self._outer.values()):
            where = dict(zip(self._outer, index, strict=True))
            image = self._image.isel(where)
            valid = mask.isel(where, missing_dims="ignore") if is_data_array(mask) else mask
            yield bands_last(image, self._volume), mask_like(valid, image, self._volume)

    def dataset(self, records: Sequence[Any], dims: Sequence[Hashable]) -> Any:
        """Return a variable for each field of each image's ``records``, whose axes are ``dims``."""
        dims = (*self._outer, *dims)
        shape = (*self._outer.values(), *records[0].shape)
        variables = {
            name: (dims, np.stack([one[name] for one in records]).reshape(shape))
            for name in records[0].dtype.names
        }
        dataset = sys.modules["xarray"].Dataset(variables, _coords_along(self._image, dims))
        return dataset.transpose(*self._image.dims, ..., missing_dims="ignore")


def _pixel_dims(image: Any, volume: bool) -> tuple[Hashable, ...]:
    """Without names that say more, the dimensions are read as the axes of a plain array are."""
    return spatial_dims(image, volume) if is_named(image) else image.dims[: 3 if volume else 2]


def _coords_along(image: Any, dims: Sequence[Hashable]) -> dict[Hashable, Any]:
    return {key: coord for key, coord in image.coords.items() if set(coord.dims) <= set(dims)}


def is_named(image: Any) -> bool:
    """Tell whether the names of the dimensions say what they are."""
    return (
        band_dim(image) is not None
        or len(_named(image, _PLANE)) == 2
        or (image.ndim > 2 and str(image.dims[0]).lower() in _SERIES)
    )


def _named(image: Any, names: set[str]) -> list[Hashable]:
    return [dim for dim in image.dims if str(dim).lower() in names]
