"""Images to signatures: one fitted model for each wavelet subband."""

from typing import Any

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, Batch
from texgeo.images.transformer import ImageTransformer
from texgeo.runtime.arguments import whole_number
from texgeo.wavelets.fits import uses_likelihood
from texgeo.wavelets.signatures import Packed
from texgeo.wavelets.transform import as_transform


class _SubbandTransformer(ImageTransformer):
    levels: int

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the subbands, as in ``level_1_horizontal``."""
        levels = range(1, whole_number("levels", self.levels) + 1)
        kinds = ("horizontal", "vertical", "diagonal")
        return np.array([f"level_{level}_{kind}" for level in levels for kind in kinds], object)


class WaveletGGD(_SubbandTransformer):
    """Fits a generalized Gaussian to each detail subband of each standardised image.

    The result has shape ``(n, 3 * levels)`` and the fields ``scale`` and ``shape``.

    Parameters
    ----------
    wavelet, levels, boundary
        As in `swt2`.
    method : str
        As in `fit_ggd`.

    References
    ----------
    A. Schutz, L. Bombrun and Y. Berthoumieu, "Intrinsic prior for Bayesian classification of
    texture images".

    Examples
    --------
    White noise has Gaussian details, whose shape is 2.

    >>> images = np.random.default_rng(0).standard_normal((2, 256, 256))
    >>> texgeo.WaveletGGD(levels=1).transform(images)["shape"].round()
    array([[2., 2., 2.],
           [2., 2., 2.]])
    """

    def __init__(
        self,
        wavelet: Any = "db4",
        levels: int = 2,
        boundary: str = "symmetric",
        method: str = "moments",
    ) -> None:
        self.wavelet = wavelet
        self.levels = levels
        self.boundary = boundary
        self.method = method

    def _transform(self, batch: Batch) -> Array:
        transform = as_transform(self.wavelet, self.levels, self.boundary)
        values = _core.ggd_signatures(batch, transform, uses_likelihood(self.method))
        return Packed(values, 0).records()


class WaveletSIRV(_SubbandTransformer):
    """Fits a spherically invariant law to the neighbourhoods in each detail subband.

    Images are standardised first. The result has shape ``(n, 3 * levels)`` and the fields
    ``covariance``, from Tyler's estimator, and ``shape``, of the unit-mean Weibull multiplier.

    Parameters
    ----------
    wavelet, levels, boundary
        As in `swt2`.
    neighborhood : (int, int)
        Rows and columns, of up to 256 coefficients in all.

    Notes
    -----
    A neighbourhood is modelled as √τ times a Gaussian vector. Where Tyler's estimator does not
    exist, as for noise-free stripes, the signature is the sample covariance and the shape 1.

    References
    ----------
    A. Schutz, L. Bombrun and Y. Berthoumieu, "Intrinsic prior for Bayesian classification of
    texture images".

    Examples
    --------
    >>> signatures = texgeo.WaveletSIRV().transform(np.random.default_rng(0).random((4, 64, 64)))
    >>> signatures["covariance"].shape, signatures["shape"].shape
    ((4, 6, 9, 9), (4, 6))
    """

    last_iterate_: bool = False
    """Set on a model of format 1, which keeps Tyler's last iterate where it does not settle."""

    def __init__(
        self,
        wavelet: Any = "db4",
        levels: int = 2,
        boundary: str = "symmetric",
        neighborhood: tuple[int, int] = (3, 3),
    ) -> None:
        self.wavelet = wavelet
        self.levels = levels
        self.boundary = boundary
        self.neighborhood = neighborhood

    def _transform(self, batch: Batch) -> Array:
        if np.shape(self.neighborhood) != (2,):
            raise ValueError(f"neighborhood is {self.neighborhood!r}; give (rows, columns)")
        rows, cols = (whole_number("a side of neighborhood", side) for side in self.neighborhood)
        transform = as_transform(self.wavelet, self.levels, self.boundary)
        values = _core.sirv_signatures(
            batch, transform, rows, cols, last_iterate=self.last_iterate_
        )
        return Packed(values, rows * cols).records()
