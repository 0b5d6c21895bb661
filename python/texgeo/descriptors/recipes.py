"""The vectors that the default classifier decides on."""

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, Batch
from texgeo.wavelets.signatures import Packed
from texgeo.wavelets.transform import as_transform

LEAST_SIDE = 8
GREY_SIZE, COLOUR_SIZE = 679, 10
_SUBBANDS = 6
_IDENTITY = Packed(np.tile([*np.eye(9).ravel(), 1.0], (1, _SUBBANDS, 1)), 9)


def _sirv_tangents(batch: Batch) -> Array:
    # At the identity, a tangent vector depends on no training set.
    values = _core.sirv_signatures(
        batch, as_transform("haar", 2, "symmetric"), 3, 3, last_iterate=True
    )
    signatures = Packed(values.reshape(-1, *_IDENTITY.values.shape[1:]), 9)
    return _core.tangent_vectors(signatures, _IDENTITY)


def _patterns(batch: Batch) -> Array:
    # The square root evens out the sampling error of rare and common patterns.
    return np.sqrt(_core.binary_patterns(batch, [(1, 8), (2, 16), (3, 24)], False)).reshape(-1, 54)


def grey_descriptors(batch: Batch) -> Array:
    """Return one vector an image, which a change of gain or offset leaves as it is."""
    parts = [_core.derivative_descriptors(batch), _sirv_tangents(batch), _patterns(batch)]
    return np.concatenate(parts, axis=1, dtype=np.float32)
