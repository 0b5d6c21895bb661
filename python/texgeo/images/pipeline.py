"""The pipeline that `train` and `load` return."""

from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if


class ImagePipeline(Pipeline):
    """A pipeline whose `score` takes ``mask``, which scikit-learn's drops unless routing is on."""

    @available_if(lambda self: hasattr(self[-1], "score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> float:
        """Return the last step's score. ``mask`` is true at the pixels to use."""
        if "mask" not in params or get_config()["enable_metadata_routing"]:
            return super().score(X, y, sample_weight, **params)
        if len(self) == 1:
            return self[0].score(X, y, sample_weight=sample_weight, **params)
        return self[1:].score(self[0].transform(X, **params), y, sample_weight)
