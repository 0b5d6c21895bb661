"""What a function makes of each sample, with its errors put down to their files."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from texgeo.images.batches import Array
from texgeo.images.errors import ImageError
from texgeo.io.errors import FileError
from texgeo.io.samples import Place, Sample, Tiling

T = TypeVar("T")
Function: TypeAlias = Callable[[list[Array]], Iterable[T]]
"""Gives one result an image."""
Outcome: TypeAlias = tuple[Place, Any]
"""A sample's result, its error, or None if it is blank."""
Compute: TypeAlias = Callable[[list[Sample]], list[Outcome]]


def outcomes_of(
    function: Function[Any], tiling: Tiling | None, chunk: list[Sample]
) -> list[Outcome]:
    def unless_blank(images: list[Array]) -> list[Any]:
        if tiling is None:
            return list(function(images))
        textured = tiling.textured(images)
        results = iter(function([*compress(images, textured)]) if any(textured) else ())
        return [next(results) if kept else None for kept in textured]

    return [
        (sample.place, results if isinstance(results, Exception) else results[number])
        for samples, results in isolate_errors(unless_blank, chunk)
        for number, sample in enumerate(samples)
    ]


def isolate_errors(
    function: Callable[[list[Array]], T], chunk: list[Sample]
) -> Iterator[tuple[list[Sample], T | Exception]]:
    """Yield ``chunk`` and its result. If images are refused, halve it to find and name them."""
    try:
        result = function([sample.pixels for sample in chunk])
    except ValueError as error:
        if chunk[0].file == chunk[-1].file:
            yield chunk, name_file(chunk[0].path, error)
            return
    else:
        yield chunk, result
        return
    yield from isolate_errors(function, chunk[: len(chunk) // 2])
    yield from isolate_errors(function, chunk[len(chunk) // 2 :])


def name_file(path: Path, error: ValueError) -> FileError:
    """Return an error about one image of a batch as one about its file."""
    cause = f"the image {error.reason}" if isinstance(error, ImageError) else error
    return FileError(f"{path}: {cause}")
