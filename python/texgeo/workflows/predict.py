"""Labels files, whole or tile by tile."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from texgeo.estimators.classifier.classifier import TextureClassifier
from texgeo.evaluation.stages import steps_of, transform_through
from texgeo.images.batches import Array
from texgeo.images.transformer import ImageTransformer
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import find_images
from texgeo.io.model_bands import open_for_model
from texgeo.io.models import reading_of
from texgeo.io.read_ahead import Opener
from texgeo.io.samples import Place, Tiling
from texgeo.io.streaming import OnError, map_samples
from texgeo.io.tables import Row
from texgeo.learning.capabilities import Calibrates, DescribesImages, ScoresNovelty
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_scale


class Prediction(NamedTuple):
    """What a model says of one sample. A score that the model lacks is None."""

    label: Any
    probability: float | None
    novelty: float | None
    probabilities: Array | None


def predict_files(
    model: Any,
    sources: PathLike | Iterable[PathLike],
    *,
    tile: int | None = None,
    overlap: int = 0,
    blank: float | None = None,
    band: Any = None,
    nodata: float | None = None,
    all_probabilities: bool = False,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Label image files, or their tiles. With tiles, a scene or slide of any size is streamed.

    Parameters
    ----------
    model : estimator
        A fitted classifier or pipeline of images. One from `train` brings its ``tile``, ``band``
        and ``nodata``; another tile or band is an error.
    sources : path or paths
        Files, or folders to search at any depth.
    tile : int, optional
        The side of the tiles. The last of each row and column ends at the image's edge.
    overlap : int
        The pixels that neighbouring tiles share.
    blank : float, optional
        Skip tiles whose grey values have at most this standard deviation. Those of one value, and
        those of which at most a tenth is valid, are always skipped.
    band, nodata : optional
        As in `read_image`.
    all_probabilities : bool
        Add ``probability_NAME`` for each class.
    on_error : callable, optional
        Gets the error of each file that cannot be used, and the others are finished. By default
        the error is raised.
    progress : callable, optional
        Wraps the files, as ``rich.progress.track`` does.

    Yields
    ------
    dict
        The ``path``, a tile's top ``row`` and left ``column``, and the ``label``, its
        ``probability`` and the ``novelty``. The last two are None if the model has no such score.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> model = texgeo.train("example/photos", "ggd")
    >>> [row["label"] for row in texgeo.predict_files(model, "example/new")][::2]
    ['brick', 'grass', 'gravel']
    """
    opener, tiling = prepare(model, tile, overlap, blank, band, nodata)
    names = probability_columns(model) if all_probabilities else []
    function = partial(predict, model)
    for place, prediction in map_samples(
        function, find_images(sources), opener, tiling, progress, on_error
    ):
        yield as_row(place, prediction, tiling is not None, names)


def prepare(
    model: Any, tile: int | None, overlap: int, blank: float | None, band: Any, nodata: float | None
) -> tuple[Opener, Tiling | None]:
    """Check that ``model`` labels images, and return how to open and cut files for it."""
    first = steps_of(model)[0]
    if not is_classifier(model) or not isinstance(first, ImageTransformer | DescribesImages):
        raise ValueError(
            f"the model is a {type(model).__name__}, which does not label whole images; "
            "use one from `texgeo train`"
        )
    check_is_fitted(model)
    reading = reading_of(model, band=band, tile=tile, nodata=nodata)
    tile = reading.tile
    if tile is None and (overlap or blank is not None):
        raise ValueError("overlap and blank are for tiles; give a tile's side too (--tile)")
    tiling = None if tile is None else Tiling(tile, overlap, cover_edges=True, blank=blank or 0)
    # A model of format 1 learned from stored values, without a file's scale and offset.
    scaled = not (isinstance(first, ImageTransformer | TextureClassifier) and first.by_count_)
    return partial(open_for_model, reading=reading, scaled=scaled), tiling


def predict(model: Any, images: list[Array]) -> Iterable[Prediction]:
    """Describe the images once, for the label and all of its scores."""
    check_scale(model, images)
    *transformers, classifier = steps_of(model)
    rows = transform_through(transformers, images)
    missing = [None] * len(images)
    novelty: list[Any] = missing
    if isinstance(classifier, ScoresNovelty):
        labels, probabilities, novelties = classifier.classify(rows)
        novelty = novelties.tolist()
    elif method := _probability_method(classifier):
        probabilities = method(rows)
        labels = classifier.classes_[probabilities.argmax(axis=1)]
    else:
        return map(Prediction, classifier.predict(rows).tolist(), missing, missing, missing)
    best = probabilities.max(axis=1).tolist()
    return map(Prediction, labels.tolist(), best, novelty, probabilities)


def probability_columns(model: Any) -> list[str]:
    if not _probability_method(steps_of(model)[-1]):
        raise ValueError("this model gives no probabilities; train with the method texture")
    return [f"probability_{name}" for name in model.classes_]


def as_row(place: Place, prediction: Prediction, tiled: bool, names: list[str]) -> Row:
    row = place.columns(tiled)
    row["label"], row["probability"], row["novelty"], probabilities = prediction
    if names and probabilities is not None:
        row.update(zip(names, probabilities.tolist(), strict=True))
    return row


def _probability_method(classifier: Any) -> Any:
    if isinstance(classifier, Calibrates):
        return classifier.calibrated_proba
    # The last step may be from scikit-learn, whose classifiers declare this in no other way.
    return getattr(classifier, "predict_proba", None)
