"""Images to co-occurrence matrices, to Haralick features and to IBSI's features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from texgeo import _core
from texgeo.greylevel.histograms import with_range
from texgeo.greylevel.matrices import cooccurrence
from texgeo.greylevel.options import Options, as_options
from texgeo.greylevel.pairing import (
    DIRECTIONS,
    HARALICK_FEATURES,
    Features,
    Pairing,
    as_pairing,
    select_features,
)
from texgeo.greylevel.quantization import ValueRange, as_quantization, usable_range
from texgeo.greylevel.ranges import lazy_range
from texgeo.images.batches import Array, Batch, Images, as_batch
from texgeo.images.errors import ImageError
from texgeo.images.lazy import is_lazy, outline
from texgeo.images.transformer import ImageTransformer


class QuantizingTransformer(ImageTransformer):
    """A transformer whose grey levels span ``value_range``, which `fit` learns if it is None."""

    levels: Any
    value_range: ValueRange

    value_range_: tuple[float, float]

    def fit(self, X: Images, y: Any = None, mask: Any = None) -> Self:
        """Learn the range of the values, if ``value_range`` is left open."""
        if not (self._learns() and is_lazy(X)):
            return super().fit(X, y, mask)
        images: Any = X
        shape = self._batch(outline(images), None)
        self._keep_range(*lazy_range(images, shape, mask))
        return self

    def _learns(self) -> bool:
        return self.value_range is None

    def _takes_volumes(self) -> bool:
        raise NotImplementedError

    def _batch(self, X: Images, mask: Any) -> Batch:
        return as_batch(X, mask=mask, volumes=self._takes_volumes(), by_count=self.by_count_)

    def _fit(self, batch: Batch) -> None:
        self._keep_range(*_core.value_range(batch))

    def _keep_range(self, low: float, high: float) -> None:
        if low > high:
            raise ValueError("X has no pixel to learn a range from; give images, or a value_range")
        # Darker images need room below, unless that would waste most of the levels.
        self.value_range_ = usable_range(0.0 if 0 <= low <= high / 2 else float(low), float(high))

    def _range(self) -> ValueRange:
        return self.value_range_ if self._learns() else self.value_range


class _PairTransformer(QuantizingTransformer):
    offsets: ArrayLike

    def _takes_volumes(self) -> bool:
        return as_pairing(self.offsets, self.levels, None).volumes

    def _pairing(self) -> Pairing:
        return as_pairing(self.offsets, self.levels, self._range())

    def _offset_names(self) -> list[str]:
        steps = as_pairing(self.offsets, self.levels, None).offsets
        return ["_".join(map(str, offset)) for offset in steps.tolist()]


class Cooccurrence(_PairTransformer):
    """Turns images into co-occurrence frequencies of shape ``(len(offsets), levels, levels)``.

    Parameters
    ----------
    levels, offsets, symmetric
        As in `cooccurrence`.
    value_range : (low, high), str or None
        ``(low, high)``; ``"image"`` for each image's own extremes; or ``None`` to learn one range
        from the training images.

    Attributes
    ----------
    value_range_
        The learned range. It starts at 0 unless the values are negative or all lie in its upper
        half. The matrices carry their range to `NormalizeGain` and `TangentKernelSVC`.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((5, 20, 20))
    >>> texgeo.Cooccurrence(levels=8).fit_transform(images).shape
    (5, 4, 8, 8)
    """

    def __init__(
        self,
        levels: int = 32,
        offsets: ArrayLike = DIRECTIONS,
        value_range: ValueRange = None,
        *,
        symmetric: bool = False,
    ) -> None:
        self.levels = levels
        self.offsets = offsets
        self.value_range = value_range
        self.symmetric = symmetric

    def _transform(self, batch: Batch) -> Array:
        offsets, levels, value_range, _ = self._pairing()
        matrices = cooccurrence(
            Batch(batch.stacks, batch.masks, batch.volumes),
            offsets,
            levels=levels,
            value_range=value_range,
            symmetric=self.symmetric,
            normed=True,
        )
        return with_range(matrices, value_range if isinstance(value_range, tuple) else None)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the cells of one image's flattened matrices, as in ``offset_0_1_cell_3_4``."""
        cells = [f"cell_{i}_{j}" for i in range(self.levels) for j in range(self.levels)]
        names = [f"offset_{offset}_{cell}" for offset in self._offset_names() for cell in cells]
        return np.array(names, dtype=object)


class HaralickFeatures(_PairTransformer):
    """Turns images into the features of their symmetric co-occurrence matrices.

    `transform` gives ``(n, features)``, without keeping the matrices.

    Parameters
    ----------
    levels, offsets, value_range
        As in `Cooccurrence`.
    features : str or sequence of str
        Names of fields of `haralick`; by default Haralick's 13.
    average : bool
        Average each feature over the offsets that have pairs. Otherwise each offset has columns of
        its own.

    Examples
    --------
    >>> stripes = np.tile([0, 1], (4, 3))
    >>> texgeo.HaralickFeatures(2, [(0, 1)], features="contrast").fit_transform([stripes])
    array([[1.]])
    """

    def __init__(
        self,
        levels: int = 32,
        offsets: ArrayLike = DIRECTIONS,
        value_range: ValueRange = None,
        *,
        features: Features = HARALICK_FEATURES,
        average: bool = True,
    ) -> None:
        self.levels = levels
        self.offsets = offsets
        self.value_range = value_range
        self.features = features
        self.average = average

    def _transform(self, batch: Batch) -> Array:
        pairing = self._pairing()
        codes, _ = select_features(self.features)
        values = _core.haralick_images(batch, pairing, codes, self.average)
        return values.reshape(-1, len(codes) * (1 if self.average else len(pairing.offsets)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns: ``contrast``, or ``contrast_0_1`` for the offset (0, 1) alone."""
        features = select_features(self.features)[1].names or ()
        suffixes = [""] if self.average else [f"_{offset}" for offset in self._offset_names()]
        return np.array([name + suffix for suffix in suffixes for name in features], dtype=object)


class GreyLevelFeatures(QuantizingTransformer):
    """Turns each image or volume, taken as one region, into IBSI's grey-level features.

    `transform` gives ``(n, features)``. Its ``mask`` leaves pixels out, and zone distances end at
    the edge of the image.

    Parameters
    ----------
    features, levels, bin_width, origin, equal_probability, directions, slices, distance, tolerance
        As in `grey_level_features`.
    value_range : (low, high), str or None
        ``"region"`` or ``"image"`` for each image's own extremes; ``"robust"``; ``(low, high)``; or
        ``None`` to learn one range from the training images.
    volumes : bool
        The inputs are ``(d, h, w)`` volumes.

    Attributes
    ----------
    value_range_
        The learned range, as in `Cooccurrence`.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((5, 20, 20))
    >>> transformer = texgeo.GreyLevelFeatures(["ngt", "cm_contrast"])
    >>> transformer.fit_transform(images).shape
    (5, 6)
    >>> transformer.get_feature_names_out()[-2:].tolist()
    ['ngt_strength', 'cm_contrast']
    """

    def __init__(
        self,
        features: Features | None = None,
        levels: int | ArrayLike = 32,
        value_range: ValueRange = "region",
        *,
        bin_width: float | None = None,
        origin: float | None = None,
        equal_probability: bool = False,
        directions: str = "average",
        slices: str = "volume",
        distance: int = 1,
        tolerance: int = 0,
        volumes: bool = False,
    ) -> None:
        self.features = features
        self.levels = levels
        self.value_range = value_range
        self.bin_width = bin_width
        self.origin = origin
        self.equal_probability = equal_probability
        self.directions = directions
        self.slices = slices
        self.distance = distance
        self.tolerance = tolerance
        self.volumes = volumes

    def _takes_volumes(self) -> bool:
        return bool(self.volumes)

    def _options(self, value_range: ValueRange) -> Options:
        quantization = as_quantization(
            self.levels, value_range, self.bin_width, self.origin, self.equal_probability
        )
        return as_options(
            self.features, quantization, self.directions, self.slices, self.distance, self.tolerance
        )

    def _transform(self, batch: Batch) -> Array:
        options = self._options(self._range())
        if self.volumes and options.slices == "volume" and len(batch) and batch.shape[0] == 1:
            raise ImageError(0, "has one slice; leave out volumes=True for images")
        columns = options.record(self.volumes, flat=True).names or ()
        return _core.grey_level_images(batch, options).reshape(len(batch), len(columns))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns: ``cm_contrast``, or ``cm_contrast_0_1`` for one direction alone."""
        return np.array(self._options(None).record(self.volumes, flat=True).names, dtype=object)
