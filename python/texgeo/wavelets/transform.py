"""The stationary wavelet transform."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, Images, as_batch
from texgeo.runtime.arguments import choice, whole_number


class Transform(NamedTuple):
    """A transform as the core takes it."""

    lowpass: Array
    highpass: Array
    levels: int
    periodic: bool


def as_transform(wavelet: Any, levels: int, boundary: str) -> Transform:
    """Look up the filters of ``wavelet``, a PyWavelets name or ``pywt.Wavelet``."""
    filters = _named_filters(wavelet) if isinstance(wavelet, str) else _filters(wavelet)
    periodic = choice("boundary", boundary, ("symmetric", "periodic")) == "periodic"
    return Transform(*filters, whole_number("levels", levels), periodic)


@cache
def _named_filters(name: str) -> tuple[Array, Array]:
    import pywt

    if name.lower() not in pywt.wavelist(kind="discrete"):
        raise ValueError(
            f"wavelet is {name!r}; use a name from pywt.wavelist(kind='discrete'), such as 'db4'"
        )
    return _filters(pywt.Wavelet(name))


def _filters(wavelet: Any) -> tuple[Array, Array]:
    if not hasattr(wavelet, "dec_lo"):
        raise TypeError(f"wavelet is {wavelet!r}; use a name such as 'db4', or a pywt.Wavelet")
    return np.array(wavelet.dec_lo), np.array(wavelet.dec_hi)


def swt2(
    images: Images,
    wavelet: Any = "db4",
    levels: int = 2,
    boundary: str = "symmetric",
    *,
    mask: Any = None,
) -> Array:
    """Return the detail subbands of the stationary wavelet transform.

    Parameters
    ----------
    images : (h, w), (n, h, w) or (n, h, w, channels) array, or a sequence of images
        One image, or images of one size.
    wavelet : str or pywt.Wavelet
        Any discrete wavelet of PyWavelets, or its name.
    levels : int
        From 1 to 12, at any image size.
    boundary : str
        ``"symmetric"`` mirrors the image; ``"periodic"`` equals ``pywt.swt2``.
    mask : (h, w) array, or one for each image, optional
        True at the pixels to use. The others give NaN, and count as their mirror image for their
        neighbours.

    Returns
    -------
    ndarray of shape (n, 3 * levels, h, w)
        Finest level first, each level horizontal, vertical, diagonal. As in PyWavelets, the type
        is float32 for float32 and float16 images, and float64 otherwise.

    Examples
    --------
    Horizontal stripes have only horizontal details.

    >>> stripes = np.indices((8, 8))[0] % 2
    >>> abs(texgeo.swt2(stripes, "haar", 1, "periodic")).mean(axis=(1, 2)).round(6)
    array([1., 0., 0.])
    """
    batch = as_batch(images, mask=mask)
    return batch.unwrap(_core.swt2(batch, as_transform(wavelet, levels, boundary)))
