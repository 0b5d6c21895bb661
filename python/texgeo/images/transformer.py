"""What every transformer of images shares."""

from functools import partial
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from texgeo.images.bands import Roles, declared_roles, with_roles
from texgeo.images.batches import Array, Batch, Images, as_batch
from texgeo.images.lazy import is_lazy, outline, run_serially


class ImageTransformer(TransformerMixin, BaseEstimator):
    """Turns a sequence of images, each ``(h, w)`` or ``(h, w, channels)``, into one row each."""

    # With scikit-learn's metadata routing on, masks reach every step that takes them.
    __metadata_request__fit: ClassVar = {"mask": True}
    __metadata_request__transform: ClassVar = {"mask": True}

    by_count_: bool = False
    """Set on a model of format 1, which reads channels as `as_image` says."""

    def fit(self, X: Images, y: Any = None, mask: Any = None) -> Self:
        """Learn what the parameters leave open, if anything. The input is as in `transform`."""
        if self._learns():
            self._fit(self._batch(X, mask))
        return self

    def transform(self, X: Images, mask: Any = None) -> Any:
        """Describe each image.

        Parameters
        ----------
        X : (n, h, w) or (n, h, w, channels) array, or a sequence of images of any sizes
            One ``(h, w)`` image gives a result without the first axis.
        mask : (h, w) array, or one for each image, optional
            True at the pixels to use.

        Returns
        -------
        (n, ...) array
            A Dask array of images gives a Dask array.
        """
        if self._learns():
            check_is_fitted(self)
        if is_lazy(X):
            return self._transform_lazily(X, mask)
        batch = self._batch(X, mask)
        return batch.unwrap(self._transform(batch))

    def fit_transform(self, X: Images, y: Any = None, mask: Any = None) -> Any:
        """Call `fit` and `transform`, reading ``X`` once."""
        if is_lazy(X):
            return self.fit(X, y, mask).transform(X, mask)
        batch = self._batch(X, mask)
        return self.fit(batch, y).transform(batch)

    def _learns(self) -> bool:
        return False

    def _batch(self, X: Images, mask: Any) -> Batch:
        return as_batch(X, mask=mask, by_count=self.by_count_)

    def _fit(self, batch: Batch) -> None:
        raise NotImplementedError

    def _transform(self, batch: Batch) -> Array:
        """Return one row an image. An empty batch gives no rows of the usual shape and type."""
        raise NotImplementedError

    def _transform_lazily(self, images: Any, mask: Any) -> Any:
        import dask.array as da

        blank = self._batch(outline(images), None)
        if blank.single:
            return self._transform_lazily(images[None], mask)[0]
        empty = self._transform(Batch([], [], blank.volumes))
        axes = list(range(images.ndim))
        inputs = [images, axes]
        if mask is not None:
            shape = (len(images), *blank.stacks[0].shape[1:-1])
            inputs += [da.broadcast_to(mask, shape), axes[: len(shape)]]
        new_axes = dict(enumerate(empty.shape[1:], start=images.ndim))
        return da.blockwise(
            partial(run_serially, self._transform_block, declared_roles(images)),
            [0, *new_axes],
            *inputs,
            new_axes=new_axes,
            concatenate=True,
            meta=empty,
        )

    def _transform_block(self, roles: Roles | None, images: Array, mask: Any = None) -> Array:
        images = images if roles is None else with_roles(images, roles)  # joining chunks drops them
        return self._transform(self._batch(images, mask))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self._learns()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags
