"""Labels files."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from texgeo.images.batches import Array
from texgeo.images.transformer import ImageTransformer
from texgeo.io.atomic import PathLike
from texgeo.io.datasets import find_images
from texgeo.io.streaming import OnError, Sample, apply, read_samples
from texgeo.io.tables import Row
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.ranges import check_scale, first_step


def predict_files(
    model: Any,
    sources: PathLike | Iterable[PathLike],
    *,
    tile: int | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Yield the ``path``, ``label``, ``probability`` and ``novelty`` of each image, or tile.

    The last two are None where the model has no such score. A file that cannot be used raises its
    error, or is passed over after ``on_error`` is called with it.
    """
    first = first_step(model)
    if not is_classifier(model) or not (
        isinstance(first, ImageTransformer) or hasattr(first, "describe")
    ):
        raise ValueError(
            f"the model is a {type(model).__name__}, which does not label whole images; "
            "use one from `texgeo train`"
        )
    check_is_fitted(model)
    for chunk in read_samples(find_images(sources), tile, progress, on_error):
        for samples, columns in apply(partial(_predict, model), chunk, on_error):
            for sample, label, probability, novelty in zip(samples, *columns, strict=True):
                scores = {"label": label, "probability": probability, "novelty": novelty}
                yield _place(sample, tile) | scores


def _place(sample: Sample, tile: int | None) -> Row:
    place: Row = {"path": str(sample.path)}
    return place if tile is None else place | {"row": sample.row, "column": sample.column}


def _predict(model: Any, images: list[Array]) -> tuple[list[Any], ...]:
    check_scale(model, images)
    rows: Any = images
    if hasattr(model, "steps"):
        for _, step in model.steps[:-1]:
            rows = step.transform(rows)
        model = model[-1]
    if hasattr(model, "describe"):
        rows = model.describe(rows)
    missing = [None] * len(images)
    novelty = model.novelty(rows).tolist() if hasattr(model, "novelty") else missing
    if not hasattr(model, "predict_proba"):
        return model.predict(rows).tolist(), missing, novelty
    probabilities = model.predict_proba(rows)
    labels = model.classes_[probabilities.argmax(axis=1)]
    return labels.tolist(), probabilities.max(axis=1).tolist(), novelty
