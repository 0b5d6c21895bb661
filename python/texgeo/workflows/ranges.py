"""Care for the descriptors whose grey levels depend on one range of values for all files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from texgeo import _core
from texgeo.images.batches import Array, as_batch
from texgeo.io.streaming import Sample, apply, read_samples
from texgeo.runtime.progress import Progress

# Depths differ by a factor of 255 or more, which no change of lighting comes near.
_OTHER_SCALE = 64
MAX_HELD_BYTES = 2**30


def first_step(method: Any) -> Any:
    return method.steps[0][1] if hasattr(method, "steps") else method


def value_range(images: list[Array]) -> tuple[float, float]:
    """Return the least and greatest grey value; the least is the greater if there is no pixel."""
    return _core.value_range(as_batch(images))


def check_one_depth(
    chunks: Iterable[list[Sample]], methods: Iterable[Any]
) -> Iterator[list[Sample]]:
    """Pass ``chunks`` on, refusing mixed pixel types if a method shares a range among images."""
    shared = any(getattr(first_step(m), "value_range", "image") != "image" for m in methods)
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
    holds = any(getattr(first_step(m), "value_range", "image") is None for m in methods)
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


def fix_range(method: Any, paths: Sequence[Path], progress: Progress) -> None:
    """If ``method`` leaves its range open, learn and set it, so that files can be streamed."""
    step = first_step(method)
    if getattr(step, "value_range", "image") is not None:
        return
    extremes = [
        np.array([[low, high]])
        for chunk in check_one_depth(read_samples(paths, None, progress), [method])
        for _, (low, high) in apply(value_range, chunk)
        if low <= high
    ]
    step.set_params(value_range=vars(step.fit(extremes)).pop("value_range_"))


def check_scale(model: Any, images: list[Array]) -> None:
    """Refuse images of another depth than the one that ``model`` has a range for."""
    step = first_step(model)
    known = getattr(step, "value_range_", getattr(step, "value_range", None))
    if known is None or isinstance(known, str):
        return
    for image in images:
        low, high = value_range([image])
        ratio = max(abs(low), abs(high)) / max(map(abs, known))
        if low < high and not 1 / _OTHER_SCALE < ratio < _OTHER_SCALE:
            raise ValueError(
                f"its values run from {low:g} to {high:g}, and the model's from {known[0]:g} to "
                f"{known[1]:g}; save it at the depth of the training images"
            )
