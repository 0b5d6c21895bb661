"""What an estimator can do, declared by its base classes."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

from texgeo.images.batches import Array, Images


class Classification(NamedTuple):
    """What one pass over some images decides."""

    labels: Any
    """``(n,)``: the likeliest class of each image."""
    probabilities: Array
    """``(n, classes)``, in the order of ``classes_``."""
    novelty: Array
    """``(n,)``, from 0 to 1."""


class DescribesImages(ABC):
    """Takes images, or in their place records that depend on no fit.

    Its ``fit`` also takes iterators, ``mask`` and ``groups``.
    """

    @abstractmethod
    def describe(self, X: Images, mask: Any = None, *, training: bool = False) -> Array:
        """Return one record an image; ``fit`` needs those made with ``training=True``."""


class Calibrates(ABC):
    """Has a ``predict_proba`` that is a model's posterior, and calibrated probabilities too."""

    @abstractmethod
    def calibrate(self, X: Any, y: Any, groups: Any = None) -> Self:
        """After ``fit(X, y)``, learn how often it is right, by holding out whole ``groups``."""

    @abstractmethod
    def calibrated_proba(self, X: Any) -> Array:
        """Return ``(n, classes)`` probabilities, whose largest is that of the predicted class."""


class ScoresNovelty(ABC):
    """Tells how unlike its training images an image is, and so can learn from one class."""

    @abstractmethod
    def classify(self, X: Images, mask: Any = None) -> Classification:
        """Return labels, probabilities and novelty from one pass."""
