"""What the channels of an image are: colours, spectral bands, or alpha.

A declaration is the array's class. NumPy, its masked arrays, Dask and pickle all hand a class on,
so the roles follow the pixels through slices, arithmetic and processes without any help.
"""

from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Roles: TypeAlias = Literal["grey", "grey-alpha", "rgb", "rgba", "spectral"]

_CHANNELS: dict[Roles, int] = {"grey": 1, "grey-alpha": 2, "rgb": 3, "rgba": 4}
_BY_COUNT = {count: roles for roles, count in _CHANNELS.items()}


class _Declared(np.ndarray):
    roles: ClassVar[Roles]
    __array_priority__ = 1.0  # np.stack and np.concatenate then keep the class

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim == self.ndim > 0:
            return array if isinstance(array, _Declared) else array.view(type(self))
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return np.asarray(part) if isinstance(part, _Declared) and part.ndim < 3 else part


class GreyAlpha(_Declared):
    """An array whose last axis holds grey and alpha."""

    roles = "grey-alpha"


class RGB(_Declared):
    """An array whose last axis holds red, green and blue."""

    roles = "rgb"


class RGBA(_Declared):
    """An array whose last axis holds red, green, blue and alpha."""

    roles = "rgba"


class Spectral(_Declared):
    """An array whose last axis holds measured bands. The core knows it by its `roles`."""

    roles = "spectral"


_CLASSES: dict[Roles, Any] = {kind.roles: kind for kind in (GreyAlpha, RGB, RGBA, Spectral)}


def declare_bands(image: Any, roles: Roles) -> Any:
    """Return a view of ``image`` that says what its channels are.

    Without a declaration, 3 channels are RGB and any other number are spectral bands, except that
    the last of 2 or 4 is alpha if it holds only 0 and the type's opaque value. That is the
    greatest integer, or 1 for floats; floats and integers of over 16 bits may use 255 too.

    Parameters
    ----------
    image : (..., h, w, channels) array
        An image, a volume or a batch. It may be masked, a Dask array or a DataArray.
    roles : {"spectral", "rgb", "rgba", "grey-alpha"}
        The grey value of spectral bands is their mean, and that of RGB is Rec. 601 luma.
        A pixel whose alpha is 0 is left out.

    Returns
    -------
    array
        The same pixels. Slices, masks, arithmetic, `np.stack`, Dask and pickle keep the
        declaration; `np.asarray` and `np.array` drop it.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> radar = texgeo.declare_bands(np.ones((8, 8, 3)), "spectral")
    >>> texgeo.band_roles(radar[:4] / 2)
    'spectral'
    """
    if roles not in _CLASSES:
        raise ValueError(f"roles is {roles!r}; give one of {', '.join(map(repr, _CLASSES))}")
    if hasattr(image, "dims"):
        return image.assign_attrs(band_roles=roles)
    if not hasattr(image, "map_blocks"):
        image = np.asanyarray(image)
    if image.ndim < 3 or image.shape[-1] != _CHANNELS.get(roles, image.shape[-1]):
        raise ValueError(
            f"an image of shape {image.shape} cannot be {roles}; "
            f"give (h, w, {_CHANNELS.get(roles, 'bands')}), with the channels on the last axis"
        )
    if isinstance(image, np.ndarray):
        return with_roles(image, roles)
    return image.map_blocks(with_roles, roles, meta=with_roles(image._meta, roles))


def band_roles(image: Any) -> Roles:
    """Return how the channels of one image are read.

    Parameters
    ----------
    image : (h, w) or (h, w, channels) array

    Returns
    -------
    {"grey", "grey-alpha", "rgb", "rgba", "spectral"}
        What `declare_bands` or `read_image` declared, or else the default that `declare_bands`
        describes.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> texgeo.band_roles(np.full((8, 8, 4), 255, np.uint8))
    'rgba'
    >>> texgeo.band_roles(np.full((8, 8, 4), 90, np.uint8))
    'spectral'
    """
    if np.ndim(image) < 3:
        return "grey"
    return known_roles(image) or undeclared_roles(image.shape[-1], bool(ends_in_alpha(image)))


def declared_roles(image: Any) -> Roles | None:
    """Return what an array or a Dask array declares, unless slicing its channels made that void."""
    array = getattr(image, "_meta", image)
    roles = getattr(getattr(array, "baseclass", type(array)), "roles", None)
    if roles is None or image.ndim < 3:
        return None
    return roles if image.shape[-1] == _CHANNELS.get(roles, image.shape[-1]) else None


def known_roles(pixels: Any) -> Roles | None:
    """Return the roles of the last axis, or None if they depend on the values."""
    channels = pixels.shape[-1]
    if channels == 1:
        return "grey"
    return declared_roles(pixels) or (None if channels in (2, 4) else undeclared_roles(channels))


def undeclared_roles(channels: int, alpha: bool = False) -> Roles:
    """Return the roles of undeclared channels, given whether the last of 2 or 4 is alpha."""
    return "spectral" if channels in (2, 4) and not alpha else _BY_COUNT.get(channels, "spectral")


def ends_in_alpha(pixels: Any) -> Any:
    """Tell whether the last channel holds only 0 and the opaque value. Dask answers lazily."""
    last = pixels[..., -1]
    opaque = np.iinfo(last.dtype).max if last.dtype.kind in "iu" else 1
    # Wide types mostly hold pictures that were cast from bytes, or typed as lists.
    cast = 255 if last.dtype.kind == "f" or last.dtype.itemsize > 2 else opaque

    def is_binary(values: Any) -> Any:
        return np.ma.filled(
            (values == 0) | (values == opaque) | (values == cast) | (values != values), True
        )

    if not isinstance(last, np.ndarray):
        return last.map_blocks(is_binary, meta=np.empty((0,) * last.ndim, bool)).all()
    last = last[tuple(slice(None if step else 1) for step in last.strides)]  # undo broadcasting
    # One row nearly always shows that a band is data.
    middle = tuple(slice(side // 2, side // 2 + 1) for side in last.shape[:-1])
    return is_binary(last[middle]).all() and is_binary(last).all()


def with_roles(pixels: NDArray[Any], roles: Roles) -> NDArray[Any]:
    """Return a view that declares ``roles``, unchecked."""
    view = np.asarray(pixels).view(_CLASSES.get(roles, np.ndarray))
    return np.ma.masked_array(view, pixels.mask) if isinstance(pixels, np.ma.MaskedArray) else view
