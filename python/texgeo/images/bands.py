"""What the channels of an image are: colours, spectral bands, or alpha.

A declaration is the array's class. NumPy, its masked arrays, Dask and pickle all hand a class on,
so the roles follow the pixels through slices, arithmetic and processes without any help.
"""

from functools import cache, partial
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Roles: TypeAlias = Literal["grey", "grey-alpha", "rgb", "rgba", "spectral"]

_CHANNELS: dict[Roles, int] = {"grey": 1, "grey-alpha": 2, "rgb": 3, "rgba": 4}
_DECLARABLE = ("spectral", "rgb", "rgba", "grey-alpha")
_BY_COUNT = {count: roles for roles, count in _CHANNELS.items()}


class _Declared(np.ndarray):
    """An array whose last axis holds up to `channels` channels. The core reads its `roles`."""

    roles: ClassVar[Roles]
    channels: ClassVar[int]
    __array_priority__ = 1.0  # np.stack and np.concatenate then keep the class

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim == self.ndim > 0:
            return array if isinstance(array, _Declared) else array.view(type(self))
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return np.asarray(part) if isinstance(part, _Declared) and part.ndim < 3 else part


@cache
def _declaring(roles: Roles, channels: int) -> Any:
    name = f"{roles.replace('-', '_')}_{channels}"
    return type(name, (_Declared,), {"roles": roles, "channels": channels, "__module__": __name__})


def __getattr__(name: str) -> Any:
    """Let pickle find a class of `_declaring` by its name."""
    roles, _, channels = name.replace("grey_", "grey-").rpartition("_")
    if roles not in _DECLARABLE or not channels.isdecimal():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _declaring(roles, int(channels))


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
        declaration. Functions that return plain arrays, such as `np.array` and `np.pad`, drop it.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> radar = texgeo.declare_bands(np.ones((8, 8, 3)), "spectral")
    >>> texgeo.band_roles(radar[:4] / 2)
    'spectral'
    """
    if roles not in _DECLARABLE:
        raise ValueError(f"roles is {roles!r}; give one of {', '.join(map(repr, _DECLARABLE))}")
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
    declare = partial(with_roles, roles=roles, channels=image.shape[-1])
    return image.map_blocks(declare, meta=declare(image._meta))


def declared_roles(image: Any) -> Roles | None:
    """Return what an array or a Dask array declares, unless its last axis cannot hold that."""
    array = getattr(image, "_meta", image)
    kind: Any = getattr(array, "baseclass", type(array))
    if not issubclass(kind, _Declared) or image.ndim < 3:
        return None
    least = 1 if kind.roles == "spectral" else kind.channels
    return kind.roles if least <= image.shape[-1] <= kind.channels else None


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


def with_roles(pixels: NDArray[Any], roles: Roles, channels: int | None = None) -> NDArray[Any]:
    """Return a view that declares ``roles``, unchecked. A chunk may have fewer ``channels``."""
    view = np.asarray(pixels)
    if roles != "grey":
        view = view.view(_declaring(roles, channels or pixels.shape[-1]))
    return np.ma.masked_array(view, pixels.mask) if isinstance(pixels, np.ma.MaskedArray) else view
