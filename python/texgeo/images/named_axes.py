"""Reads the axes of an xarray DataArray by their names. xarray is imported only by the user."""

import sys
from collections.abc import Hashable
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
    if len(plane) != 2:
        plane = others[-2:]
    others = [dim for dim in others if dim not in plane]
    depth = _named(image, _DEPTH) or [d for d in others if volume or str(d).lower() not in _SERIES]
    if volume is False or not depth or depth[-1] in plane:
        return tuple(plane)
    return (depth[-1], *plane)


def bands_last(image: Any, volume: bool = False) -> Any:
    """Return a DataArray's data as ``(..., h, w)`` or ``(..., h, w, bands)``, with bands declared.

    Dimensions whose names say nothing keep their order. A ``_FillValue`` or ``nodata`` is masked.
    """
    band = band_dim(image)
    if _is_named(image):
        image = image.transpose(
            ..., *spatial_dims(image, volume), *([] if band is None else [band])
        )
    data = image.data
    if (fill := image.attrs.get("_FillValue", image.attrs.get("nodata"))) is not None:
        arrays = np if isinstance(data, np.ndarray) else sys.modules["dask.array"]
        missing = data == fill
        if band is not None and data.dtype == np.uint8:  # also the value of a dark channel
            missing = arrays.broadcast_to(missing.all(axis=-1, keepdims=True), data.shape)
        data = arrays.ma.masked_array(data, missing)
    roles = roles_of(image)
    return data if roles is None else declare_bands(data, roles)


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
    if is_data_array(image) and set(dims := spatial_dims(image, volume)) <= set(mask.dims):
        mask = mask.transpose(..., *dims)
    return mask.data


def labelled_like(values: Any, image: Any, volume: bool, name: str | None = None) -> Any:
    """Give a result for each pixel the dimensions and coordinates of ``image``.

    Records become a Dataset. A further axis of ``values`` is called ``class``.
    """
    xarray = sys.modules["xarray"]
    dims = spatial_dims(image, volume) if _is_named(image) else image.dims[: 3 if volume else 2]
    coords = {key: coord for key, coord in image.coords.items() if set(coord.dims) <= set(dims)}
    if values.dtype.names:
        return xarray.Dataset({key: (dims, values[key]) for key in values.dtype.names}, coords)
    return xarray.DataArray(values, coords, (*dims, "class")[: values.ndim], name)


def _is_named(image: Any) -> bool:
    return band_dim(image) is not None or len(_named(image, _PLANE)) == 2


def _named(image: Any, names: set[str]) -> list[Hashable]:
    return [dim for dim in image.dims if str(dim).lower() in names]
