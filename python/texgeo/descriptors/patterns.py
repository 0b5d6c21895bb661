"""Images to histograms of local binary patterns."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, Batch
from texgeo.images.transformer import ImageTransformer
from texgeo.runtime.arguments import whole_number


class LocalBinaryPatterns(ImageTransformer):
    """Gives the shares of the rotation-invariant uniform patterns at several radii.

    A ring of P points has P + 2 columns, in the order of the codes of scikit-image's
    ``method="uniform"``. A pixel counts if its ring lies inside the image and reads no pixel that
    is left out. These are the patterns of Ojala, Pietikäinen and Mäenpää.

    `transform` takes ``(n, h, w)`` images, ``(n, h, w, bands)`` or a list of any sizes, and returns
    ``(n, columns)``. It needs no `fit`.

    Parameters
    ----------
    radii : sequence of float
        Of the rings, in pixels.
    points : int or sequence of int, optional
        The number on each ring; by default 8 for each pixel of radius.

    Examples
    --------
    On a ramp, five neighbours in a row are at least as bright as the centre.

    >>> ramp = np.tile(np.arange(16), (16, 1))
    >>> texgeo.LocalBinaryPatterns(radii=[1]).transform([ramp]).tolist()
    [[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]]
    """

    def __init__(
        self, radii: Sequence[float] = (1, 2, 3), points: Sequence[int] | int | None = None
    ) -> None:
        self.radii = radii
        self.points = points

    def _rings(self) -> list[tuple[float, int]]:
        radii = np.array(self.radii, float, ndmin=1).tolist()
        if not all(isinstance(radius, float) and 0 < radius < np.inf for radius in radii):
            raise ValueError(f"radii is {self.radii!r}; give a list of positive numbers")
        counts: Any = [round(8 * max(r, 1)) for r in radii] if self.points is None else self.points
        if not isinstance(counts, Sized):
            counts = [counts] * len(radii)
        if len(counts) != len(radii):
            raise ValueError(f"points is {self.points!r}; give one number for each radius")
        return [(r, whole_number("points", n)) for r, n in zip(radii, counts, strict=True)]

    def _transform(self, batch: Batch) -> Array:
        rings = self._rings()
        shares = _core.binary_patterns(batch, rings, True)
        return shares.reshape(-1, sum(points + 2 for _, points in rings))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns, as in ``radius_2_pattern_5``."""
        names = [f"radius_{r:g}_pattern_{code}" for r, n in self._rings() for code in range(n + 2)]
        return np.array(names, dtype=object)
