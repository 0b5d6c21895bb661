"""Co-occurrence matrices and their features."""

import numpy as np
from numpy.typing import ArrayLike

from texgeo import _core
from texgeo.greylevel.pairing import FEATURES, Features, as_pairing, select_features
from texgeo.greylevel.quantization import ValueRange
from texgeo.images.batches import Array, Batch, Images, as_batch, as_numbers


def cooccurrence(
    images: Images,
    offsets: ArrayLike,
    *,
    levels: int,
    value_range: ValueRange = None,
    mask: ArrayLike | None = None,
    symmetric: bool = False,
    normed: bool = False,
) -> Array:
    """Count how often each grey level has each other level one offset away.

    Parameters
    ----------
    images : (h, w), (n, h, w) or a sequence of images
        One image, or a batch of any sizes. NaN and masked pixels are left out.
    offsets : (k, 2) or (k, 3) integers
        Integer ``(row, column)`` steps, or ``(slice, row, column)`` steps for volumes.
    levels : int
        The number of grey levels, at most 4096.
    value_range : (low, high), str or None
        ``None`` if the values are levels already. ``(low, high)`` is cut into equal bins, and
        values outside go to the end levels. ``"image"`` takes each image's own extremes, and
        ``"robust"`` the same without a few far pixels.
    mask : (h, w) array, or one for each image, optional
        True at the pixels to use: one mask for all images, or one for each.
    symmetric : bool
        Count each pair in both orders.
    normed : bool
        Divide each matrix by its sum. One without pairs stays zero.

    Returns
    -------
    (n, k, levels, levels) array
        Without the first axis for one image. Cell ``[i, j]`` counts the pixels of level i whose
        partner has level j. Counts are ``uint32``, or ``uint64`` if an image could overflow that.

    Examples
    --------
    >>> texgeo.cooccurrence([[0, 0, 1], [0, 1, 1]], [(0, 1)], levels=2)[0].tolist()
    [[1, 2], [0, 1]]
    """
    pairing = as_pairing(offsets, levels, value_range)
    batch = as_batch(images, mask=mask, volumes=pairing.volumes)
    cells = _core.cooccurrence(batch, pairing, symmetric, normed)
    count = len(pairing.offsets)
    return cells.reshape((count, levels, levels) if batch.single else (-1, count, levels, levels))


def haralick(matrices: ArrayLike, features: Features = FEATURES) -> Array:
    """Return Haralick's features of co-occurrence matrices.

    Levels count from 0, and entropies are in bits.

    Parameters
    ----------
    matrices : (..., levels, levels) array
        Counts or frequencies, which give the same features.
    features : str or sequence of str
        The fields to compute. By default Haralick's first 13, then the other properties of
        scikit-image: ``dissimilarity``, ``energy``, ``mean`` and ``std``.

    Returns
    -------
    (...) records
        A matrix without pairs gives NaN.

    References
    ----------
    Haralick, Shanmugam and Dinstein, "Textural Features for Image Classification".

    Examples
    --------
    >>> texgeo.haralick([[1, 1], [1, 1]], ["contrast", "entropy"]).tolist()
    (0.5, 2.0)
    """
    codes, record = select_features(features)
    cells = as_numbers(np.ma.filled(matrices, 0), "matrices")
    if cells.ndim < 2 or cells.shape[-1] != cells.shape[-2] or cells.shape[-1] == 0:
        raise ValueError(
            f"matrices has shape {cells.shape} where (..., levels, levels) is expected; for the "
            "result of scikit-image's graycomatrix, use .transpose(2, 3, 0, 1)"
        )
    stack = cells.reshape(-1, *cells.shape[-2:], 1)
    return _core.haralick(Batch([stack], [None]), codes).view(record).reshape(cells.shape[:-2])
