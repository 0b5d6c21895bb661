"""Care for the descriptors whose grey levels depend on one range of values for all files."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

from texgeo import _core
from texgeo.evaluation.stages import steps_of
from texgeo.greylevel.transformers import QuantizingTransformer
from texgeo.images.batches import Array, as_batch
from texgeo.io.samples import Sample
from texgeo.io.streaming import apply

# Depths differ by a factor of 255 or more, which no change of lighting comes near.
_OTHER_SCALE = 64
MAX_HELD_BYTES = 2**30


def quantizer_of(method: Any) -> QuantizingTransformer | None:
    """Return the first step of ``method``, if that divides a range of values into grey levels."""
    step = steps_of(method)[0]
    return step if isinstance(step, QuantizingTransformer) else None


def _ranges(methods: Iterable[Any]) -> list[Any]:
    return [step.value_range for step in map(quantizer_of, methods) if step is not None]


def value_range(images: list[Array]) -> tuple[float, float]:
    """Return the least and greatest grey value; the least is the greater if there is no pixel."""
    return _core.value_range(as_batch(images))


def check_one_depth(
    chunks: Iterable[list[Sample]], methods: Iterable[Any]
) -> Iterator[list[Sample]]:
    """Pass ``chunks`` on, refusing mixed pixel types if a method shares a range among images."""
    shared = any(not isinstance(given, str) for given in _ranges(methods))
    first = None
    for chunk in chunks:
        for sample in chunk if shared else ():
            first = first or (sample.path, sample.pixels.dtype)
            if (dtype := sample.pixels.dtype) != first[1] and {dtype.kind, first[1].kind} != {"f"}:
                raise ValueError(
                    f"{sample.path} holds {dtype} and {first[0]} holds {first[1]}, which cannot "
                    "share grey levels; save all at one depth, or use the method texture"
                )
        yield chunk


def limit_held_pixels(
    chunks: Iterable[list[Sample]], methods: Iterable[Any]
) -> Iterator[list[Sample]]:
    """Pass ``chunks`` on, up to a limit if a method needs the pixels again for each split."""
    holds = any(given is None for given in _ranges(methods))
    held = 0
    for chunk in chunks:
        held += sum(sample.pixels.nbytes for sample in chunk) if holds else 0
        if held > MAX_HELD_BYTES:
            raise ValueError(
                "learning a range of grey values for each split holds all images, and these are "
                f"over the limit of {MAX_HELD_BYTES:,} bytes; give the range, as in "
                "--set value_range=0,255"
            )
        yield chunk


def fix_range(method: Any, chunks: Iterable[list[Sample]]) -> None:
    """If ``method`` leaves its range open, learn and set it, so that files can be streamed."""
    step = quantizer_of(method)
    if step is None or step.value_range is not None:
        return
    extremes = [
        np.array([[low, high]])
        for chunk in check_one_depth(chunks, [method])
        for _, (low, high) in apply(value_range, chunk)
        if low <= high
    ]
    step.set_params(value_range=clone(step).fit(extremes).value_range_)


def check_scale(model: Any, images: list[Array]) -> None:
    """Refuse images of another depth than the one that ``model`` has a range for."""
    if (step := quantizer_of(model)) is None:
        return
    known = step.value_range_ if step.value_range is None else step.value_range
    if isinstance(known, str):
        return
    for image in images:
        low, high = value_range([image])
        ratio = max(abs(low), abs(high)) / max(map(abs, known))
        if low < high and not 1 / _OTHER_SCALE < ratio < _OTHER_SCALE:
            raise ValueError(
                f"its values run from {low:g} to {high:g}, and the model's from {known[0]:g} to "
                f"{known[1]:g}; save it at the depth of the training images"
            )
