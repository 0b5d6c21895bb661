"""A label for every pixel, from a few strokes."""

from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from texgeo.descriptors.cells import CELL, CellCache
from texgeo.descriptors.pixel_scale import PixelScale
from texgeo.estimators.segmenter.blend import Blend, blend_for, reach
from texgeo.estimators.segmenter.cell_model import fit_cell_model
from texgeo.estimators.segmenter.held_out import HeldOut, trial_tiles
from texgeo.estimators.segmenter.inputs import as_slices, training_images
from texgeo.estimators.segmenter.labeller import Labeller
from texgeo.estimators.segmenter.network import Network, fit_network, weigh_network
from texgeo.estimators.segmenter.samples import cell_samples, describe_tiles, pixel_samples
from texgeo.estimators.segmenter.strokes import find_strokes
from texgeo.images.batches import Array
from texgeo.images.named_axes import is_data_array
from texgeo.images.tiler import apply
from texgeo.learning.kernel_ridge import KernelRidge
from texgeo.runtime.state import OPTIONAL, Axes


class TextureSegmenter(BaseEstimator):
    """Learns from strokes on one or more images, and labels every pixel.

    It joins two kinds of evidence: the texture around each cell of 4×4 pixels, smoothed by a Potts
    model, and each pixel's own bands, ridges and edges. Strokes that are held out decide how much
    to trust each, and calibrate the probabilities.

    Unlike `TextureClassifier`, it also uses brightness and contrast, so the images to label should
    be exposed like the training images.

    Parameters
    ----------
    detail : "auto" or float from 0 to 1
        At 0, texture is smoothed over wide regions. At 1, each pixel decides from its nearest
        surroundings, which keeps membranes and cracks. "auto" chooses on held-out strokes.

    Attributes
    ----------
    classes_ : (classes,) array
        The sorted stroke values.
    detail_ : float
        The detail in use.
    scale_, model_, network_, blend_
        How pixels are read; the evidence of cells and that of pixels; how the two are joined.
    colours_, class_names_ : (classes, 3) array, list of str
        Those of the strokes, if `train_segmenter` found any in their files.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> truth = np.repeat([1, 2], 48) * np.ones((64, 1), int)
    >>> image = np.random.default_rng(0).normal(128, np.where(truth == 1, 5, 30))
    >>> strokes = np.zeros_like(truth)
    >>> strokes[30:33, 5:40], strokes[30:33, 55:90] = 1, 2
    >>> labels = texgeo.TextureSegmenter().fit(image, strokes).predict(image)
    >>> bool((labels == truth).mean() > 0.95)
    True
    """

    classes_: Annotated[Array, Axes("classes", kinds="iu")]
    detail_: float
    scale_: PixelScale
    model_: KernelRidge | None
    network_: Network | None
    blend_: Blend
    colours_: Annotated[Array, Axes("classes", 3, kinds="u"), OPTIONAL]
    class_names_: Annotated[list[str], OPTIONAL]

    alignment = CELL

    _is_adapted = False
    _cache: CellCache | None = None
    _training_id: int | None = None

    def __init__(self, detail: float | Literal["auto"] = "auto") -> None:
        self.detail = detail

    @property
    def halo(self) -> int:
        """Tiles with this margin, at multiples of ``alignment``, give the whole image's result."""
        return reach(vars(self).get("blend_") or blend_for(0))

    def fit(
        self,
        image: Any,
        strokes: Any,
        mask: Any = None,
        *,
        unlabelled: int | Literal["auto"] | None = "auto",
    ) -> Self:
        """Learn from strokes. A second fit reuses the descriptors of the pixels that it shares.

        Parameters
        ----------
        image : (h, w) or (h, w, bands) array, or a list or stack of them
            Of a Dask array or a memory map, only the tiles with strokes are read.
        strokes : (h, w) array of whole numbers, or a list or stack of them
            The class of each stroked pixel. Masked values and NaN are no stroke.
        mask : (h, w) array of bool, or one for each image, optional
            True at the pixels to use.
        unlabelled : int, None or "auto"
            The value that is no stroke. "auto" is 0, unless most of ``strokes`` is −1, masked or
            NaN: then 0 is a class.

        Returns
        -------
        self
        """
        detail = self._given_detail()
        cache = self._cache or CellCache()
        images = training_images(image, strokes, mask)
        tiles, stroked, classes, scale = find_strokes(images, unlabelled)
        trials = trial_tiles(tiles, stroked)

        pixels, everywhere = pixel_samples(tiles, stroked, trials)
        network, logits = fit_network(pixels)
        held_out = HeldOut(pixels.strokes, logits, trials)
        network = weigh_network(network, held_out.pixel_trust, everywhere)
        if detail != 1:
            described = describe_tiles(tiles, trials, cache)
            cells = cell_samples(tiles, stroked, described, cache)
            held_out.add_cells(cells, described)
        detail = held_out.best_detail() if detail is None else detail

        self.model_ = None if detail == 1 else fit_cell_model(cells, np.arange(len(cells.vectors)))
        self.blend_ = held_out.calibrated_blend(detail)
        self.classes_, self.detail_, self.scale_, self.network_ = classes, detail, scale, network
        self._cache, self._training_id, self._is_adapted = cache, id(image), False
        for name in ("colours_", "class_names_", "reading_"):  # these came from other files
            self.__dict__.pop(name, None)
        return self

    def predict(self, image: Any, mask: Any = None) -> Any:
        """Label each pixel.

        Parameters
        ----------
        image : (h, w) or (h, w, bands) array, or a list or stack of them
            A Dask array gives a Dask array, and a DataArray a DataArray.
        mask : (h, w) array of bool, or one for each image, optional
            True at the pixels to use.

        Returns
        -------
        (h, w) array, or a list or stack of them
            Values of ``classes_``, and 0 where a pixel is left out. If 0 is a class, such pixels
            get −1, or the largest value of an unsigned type.
        """
        return self._label(image, mask, "labels")

    def predict_proba(self, image: Any, mask: Any = None) -> Any:
        """Give each pixel the probability of each class, from the arguments of `predict`.

        Returns
        -------
        (h, w, classes) array of float32, or a list or stack of them
            In the order of ``classes_``, and NaN where a pixel is left out.
        """
        shares = self._label(image, mask, "probabilities")
        return shares.assign_coords({"class": self.classes_}) if is_data_array(shares) else shares

    def adapted_to(self, image: Any, mask: Any = None) -> Self:
        """Return a copy that labels each tile of ``image`` as it would label the whole.

        It reads a few windows of ``image`` to learn how its values relate to the training images'.
        """
        adapted = copy(self)
        adapted.scale_ = self.labeller().adapted_to([(image, mask)]).scale
        adapted._is_adapted = True
        return adapted

    def labeller(self, result: Literal["labels", "probabilities", "both"] = "labels") -> Labeller:
        """Return the fitted model as a job for the tiler.

        :meta private:
        """
        check_is_fitted(self, "classes_")
        cache = self._cache or CellCache()
        return Labeller(
            self.classes_, self.scale_, self.model_, self.network_, self.blend_, cache, result
        )

    def _label(self, image: Any, mask: Any, result: Literal["labels", "probabilities"]) -> Any:
        labeller = replace(self.labeller(result), fills_cache=id(image) == self._training_id)
        several = as_slices(image, mask, self.scale_["bands"])
        if several and several.stack is None:
            return [self._label(*pair, result) for pair in several.pairs]
        slices = several.pairs if several else [(image, mask)]
        job = labeller if self._is_adapted else labeller.lazily_adapted_to(slices)
        operator = replace(labeller.operator(), function=job)
        results = [apply(operator, *pair, name=result) for pair in slices]
        return several.stack(results) if several and several.stack else results[0]

    def _given_detail(self) -> float | None:
        if isinstance(self.detail, Real) and 0 <= float(self.detail) <= 1:
            return float(self.detail)
        if self.detail != "auto":
            raise ValueError(f'detail is {self.detail!r}; give a number from 0 to 1, or "auto"')
        return None
