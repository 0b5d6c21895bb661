"""Divides a method into the part that describes an image and the part that learns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from texgeo.images.batches import Array
from texgeo.images.transformer import ImageTransformer
from texgeo.learning.capabilities import DescribesImages


@dataclass(frozen=True)
class Stages:
    """A method as ``learner(describe(images))``, where `describe` depends on no training set."""

    describe: Callable[[list[Array]], Array]
    learner: Any
    """The method's own object, or its own later steps: fitting this fits the method."""
    key: str
    """Equal for methods that describe images in the same way."""


def split_method(method: Any) -> Stages:
    """Find the longest start of ``method`` that learns nothing."""
    steps = steps_of(method)
    count = 0
    while isinstance(steps[count], ImageTransformer) and not steps[count]._learns():
        count += 1
        if count == len(steps):
            raise TypeError(f"{method} is not a classifier; end the pipeline with one")
    learner = steps[count] if count == len(steps) - 1 else method[count:]
    if count:
        fixed = steps[:count]
        return Stages(partial(transform_through, fixed), learner, joblib.hash(clone(fixed)))
    if isinstance(learner, DescribesImages):
        describe = partial(learner.describe, training=True)
        return Stages(describe, learner, joblib.hash(clone(learner)))
    return Stages(_keep, learner, "")


def steps_of(method: Any) -> list[Any]:
    """Return the steps of a pipeline, or a lone estimator as the one step."""
    return [step for _, step in method.steps] if isinstance(method, Pipeline) else [method]


def fit_learner(learner: Any, rows: Array, labels: Array, groups: Array) -> None:
    """Fit ``learner``, and tell it the ``groups`` if it holds samples out to calibrate itself."""
    options = {}
    if isinstance(steps_of(learner)[-1], DescribesImages):
        prefix = f"{learner.steps[-1][0]}__" if isinstance(learner, Pipeline) else ""
        options[f"{prefix}groups"] = groups
    learner.fit(rows, labels, **options)


class Descriptions:
    """Collects what several methods make of a stream of images, doing shared work once."""

    def __init__(self, methods: Iterable[Any]) -> None:
        stages = list(map(split_method, methods))
        self._describers = {stage.key: stage.describe for stage in stages}
        self._parts: dict[str, list[Array]] = {key: [] for key in self._describers}

    def add(self, images: Sequence[Any]) -> None:
        for key, describe in self._describers.items():
            self._parts[key].append(describe(list(images)))

    def of(self, stages: Stages) -> Array:
        """Return one row for each image added."""
        parts = self._parts[stages.key]
        if len(parts) != 1:
            # Unlike a plain concatenation, this keeps the range that matrices carry.
            whole = np.empty_like(parts[0], shape=(sum(map(len, parts)), *parts[0].shape[1:]))
            end = len(whole)
            while parts:  # Each part is freed as it is copied.
                part = parts.pop()
                whole[end - len(part) : end] = part
                end -= len(part)
            parts.append(whole)
        return parts[0]


def transform_through(steps: list[Any], data: Any) -> Any:
    for step in steps:
        data = step.transform(data)
    return data


def _keep(images: list[Array]) -> Array:
    return np.fromiter(images, object, len(images))
