"""The defect detector: the whole method, in the order of its steps."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from texgeo import _core
from texgeo.estimators.defects.cell_models import (
    COMPARISONS,
    CellModel,
    Comparison,
    learn_cell_model,
)
from texgeo.estimators.defects.inspection import Inspection, Inspector, OnTile
from texgeo.estimators.defects.threshold import Thresholds, learn_thresholds
from texgeo.estimators.defects.training import GoodImage, GoodImages, Levels
from texgeo.images.batches import Array, Batch, Images
from texgeo.images.errors import ImageError
from texgeo.images.streams import chunks, joined, one_by_one
from texgeo.images.tasks import side_by_side
from texgeo.images.tiler import Operator, apply
from texgeo.runtime.blas import one_blas_thread
from texgeo.runtime.progress import Progress, silent

# The halo is wide, so tiles are large.
_TILE_SIDE = 2048


class DefectDetector(OutlierMixin, BaseEstimator):
    """Finds what is unlike the good samples of a textured surface.

    An image is divided by its own wide blur, so that exposure and uneven light cancel. Cells of 4
    to 16 pixels are described by their texture at three scales, and by grain, lines, cracks, spots,
    tone and colour. Each vector is scored by its distance to the nearest prototype of good cells,
    scaled by what held-out good cells reach at that distance from the image's edges. The map is the
    Euclidean norm of these scores.

    Parameters
    ----------
    false_alarms : float
        The share of good images that may be called defective, whatever their size. The threshold
        for it comes from the maps of held-out good images. Under 8 images, a prior raises it for
        the variety that they cannot show, and faint defects pass.

    Attributes
    ----------
    bands_ : int
        How many bands the good images had.
    offset_ : float
        Always −1: `decision_function` is `score_samples` less this.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> images = np.random.default_rng(0).normal(120, 10, (9, 96, 96))
    >>> detector = texgeo.DefectDetector().fit(images[:8])
    >>> images[8, 40, 20:70] -= 40  # a scratch
    >>> detector.predict(images[8:])
    array([-1])
    >>> scratch = detector.inspect(images[8]).defects[0]
    >>> scratch.top <= 40 < scratch.bottom
    True
    """

    bands_: int
    levels_: Levels
    models_: list[CellModel]
    thresholds_: Thresholds
    offset_: float

    def __init__(self, false_alarms: float = 0.05) -> None:
        self.false_alarms = false_alarms

    def fit(self, X: Images, y: Any = None, mask: Any = None) -> Self:
        """Learn from good images.

        Parameters
        ----------
        X : sequence of (h, w) or (h, w, bands) arrays
            One or more images of any sizes, at the scale of those to inspect.
        y : None
            Ignored.
        mask : (h, w) array, or one for each image, optional
            True at the pixels to learn from.

        Returns
        -------
        self
        """
        images = one_by_one(X, mask)
        return self.fit_images([GoodImage(a.shape, partial(nullcontext, a)) for a in images])

    def fit_images(self, images: Sequence[GoodImage], progress: Progress = silent) -> Self:
        """Do as `fit` for images that are opened in turn, as `train_detector` gives them."""
        if not (isinstance(self.false_alarms, Real) and 0 < float(self.false_alarms) < 1):
            raise ValueError(
                f"false_alarms is {self.false_alarms!r}; give a share between 0 and 1, such as 0.05"
            )
        good = GoodImages(images, progress)
        bands, levels = good.survey()
        cells, masked = good.sample(levels), good.sample_masked(levels)

        def learn(comparison: Comparison) -> CellModel:
            own = cells[comparison.feature]
            beside_gaps = masked.get(comparison.feature, own)
            return learn_cell_model(comparison, own, beside_gaps, len(images))

        side = max(max(image.shape) for image in images)
        usable = [each for each in COMPARISONS if each.feature in cells and side >= each.least_side]
        with one_blas_thread():
            models = [*side_by_side(learn, usable)]
        self.thresholds_ = learn_thresholds(good.held_out_peaks(models, levels), self.false_alarms)
        self.bands_, self.levels_, self.models_, self.offset_ = bands, levels, models, -1.0
        return self

    def anomaly_map(self, image: Any, mask: Any = None) -> Any:
        """Return how strange each pixel is.

        Parameters
        ----------
        image : (h, w) or (h, w, bands) array
            A Dask array or a DataArray gives one of its kind, and stays lazy.
        mask : (h, w) array, optional
            True at the pixels to inspect.

        Returns
        -------
        (h, w) float32 array
            Higher where stranger, and NaN where a pixel is missing. Compare it with `threshold`.
        """
        return apply(self._operator(), image, mask, name="anomaly")

    def threshold(self, pixels: int) -> float:
        """Return the value that the map of a good image passes at the rate ``false_alarms``.

        Parameters
        ----------
        pixels : int
            The number of valid pixels in the image. More of them give more chances to pass.

        Returns
        -------
        float
        """
        check_is_fitted(self)
        if not pixels >= 1:
            raise ValueError(f"pixels is {pixels}; give the number of valid pixels, at least 1")
        return self.thresholds_.at(pixels)

    def inspect(
        self,
        image: Any,
        mask: Any = None,
        *,
        on_map: OnTile = None,
        on_defects: OnTile = None,
        progress: Progress = silent,
    ) -> Inspection:
        """Return the verdict on one image of any size, and the box of each defect.

        Only a few tiles are in memory at once.

        Parameters
        ----------
        image : (h, w) or (h, w, bands) array
            It may be memory-mapped or a Dask array.
        mask : (h, w) array, optional
            True at the pixels to inspect.
        on_map, on_defects : callable, optional
            Called with each tile's pair of slices, and its map or its mask of defective pixels.
        progress : callable, optional
            Wraps the loop over tiles, as ``rich.progress.track`` does.

        Returns
        -------
        Inspection
            Its ``score``, ``threshold``, ``defects``, and whether it is ``defective``.
        """
        operator = self._operator()
        inspector = Inspector(
            operator, operator.source(image, mask), self.threshold, on_map, progress
        )
        return inspector.find_defects(on_defects)

    def score_samples(self, X: Images, mask: Any = None) -> Array:
        """Return minus the greatest value of each image's map, over the threshold for its size.

        Parameters
        ----------
        X : sequence of (h, w) or (h, w, bands) arrays
        mask : (h, w) array, or one for each image, optional
            True at the pixels to inspect.

        Returns
        -------
        (n,) array
            Lower for stranger images, and below −1 for defective ones.
        """
        operator = self._operator()

        def score(numbered: tuple[int, Batch]) -> float:
            index, image = numbered
            try:
                return -Inspector(operator, operator.source(image), self.thresholds_.at).score
            except ImageError as error:
                raise ImageError(index, error.reason) from None

        images = enumerate(one_by_one(X, mask, bands=self.bands_))
        batches = chunks(images, lambda numbered: numbered[1].stacks[0])
        return np.array([value for batch in batches for value in side_by_side(score, batch)])

    def decision_function(self, X: Images, mask: Any = None) -> Array:
        """Return ``(n,)`` values that are negative for defective images; see `score_samples`."""
        return self.score_samples(X, mask) - self.offset_

    def predict(self, X: Images, mask: Any = None) -> Array:
        """Return ``(n,)`` verdicts: −1 for a defective image, 1 for a good one."""
        return np.where(self.decision_function(X, mask) < 0, -1, 1)

    def fit_predict(self, X: Images, y: Any = None, mask: Any = None) -> Array:
        """Call `fit`, then `predict` on the same images."""
        images = joined(list(one_by_one(X, mask)))
        return self.fit(images).predict(images)

    def _operator(self) -> Operator:
        check_is_fitted(self)
        return Operator(
            self._map, np.float32, _core.ANOMALY_REACH, _core.ANOMALY_ALIGNMENT, _TILE_SIDE
        )

    def _map(self, image: Batch) -> Array:
        is_picture = image.is_rgb or image.band_count == 1
        if image.band_count != self.bands_ and not (is_picture and self.bands_ in (1, 3)):
            raise ImageError(
                0,
                f"has {image.band_count} bands, but the detector learned from {self.bands_}; "
                "give the same bands",
            )
        return _core.anomaly_map(image, models=self.models_, **self.levels_._asdict())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags
