"""Gathers the classifier's training set in one pass over images, labels and groups."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, zip_longest
from typing import Any, NamedTuple

import numpy as np

from texgeo.descriptors.augmentation import Copy
from texgeo.descriptors.checks import check_pixels, common_bands, has_colour
from texgeo.descriptors.recipes import Columns, Recipe, columns_of, read_images
from texgeo.estimators.classifier.records import (
    are_records,
    describe_images,
    record_type,
)
from texgeo.images.batches import Array
from texgeo.images.streams import chunks
from texgeo.learning.class_labels import as_class_labels, encode_labels

MAX_CLASSES = 2048
_ALWAYS_COPIED = 64
_MISSING = object()


class TrainingSet(NamedTuple):
    """Images, and the rows of ``vectors`` that describe them. An image's copies follow its row."""

    vectors: Array
    copies: list[Copy]
    columns: Columns
    rows: Array
    """This and the rest have one value an image."""
    has_copies: Array
    classes: Array
    groups: Array

    def take(self, images: Array) -> "TrainingSet":
        """Return the set of some images, with their classes numbered anew."""
        return self._replace(
            rows=self.rows[images],
            has_copies=self.has_copies[images],
            classes=np.unique(self.classes[images], return_inverse=True)[1],
            groups=self.groups[images],
        )


class Gathered(NamedTuple):
    training: TrainingSet
    class_names: Array
    coloured: Array
    """Whether each image has colour."""
    spectral_bands: int


def gather(
    X: Any, y: Any, mask: Any, groups: Iterable[Any] | None, recipe: Recipe, copies: list[Copy]
) -> Gathered:
    """Describe the images ``X``, or take their records, with the copies that each one gets."""
    if not isinstance(y, Iterator):
        y = as_class_labels(y)
        _check_class_count(len(np.unique(y)))  # before the long work
    described = are_records(X, mask, recipe)
    if described and X.dtype != record_type(recipe, len(copies)):
        raise ValueError(
            "X lacks the copies that these invariances need; fit to images, or to what this "
            "classifier's describe(images, training=True) returns"
        )
    labels: list[Any] = []
    samples = _with_copy_marks(range(len(X)) if described else read_images(X, mask), y, labels)
    # A bytearray grows in place, where joining arrays would need the memory twice.
    values, marks, bands = bytearray(), [np.empty(0, bool)], [np.empty(0, int)]
    for chunk in chunks(samples, lambda sample: None if described else sample[0].stacks[0]):
        items, copied = [item for item, _ in chunk], np.array([mark for _, mark in chunk])
        records = (
            X[items[0] : items[-1] + 1] if described else _describe(items, copied, recipe, copies)
        )
        places = len(labels) - len(chunk) + np.arange(len(chunk))
        check_pixels(records["vectors"][:, 0], recipe, places)
        values += records["vectors"][copied[:, None] | (np.arange(1 + len(copies)) == 0)].data
        marks.append(copied)
        bands.append(records["spectral_bands"].copy())

    names, classes = encode_labels(labels, len(labels))
    columns = columns_of(recipe)
    vectors = np.frombuffer(values, np.float32).reshape(-1, len(columns.parts))
    has_copies = np.concatenate(marks)
    sizes = 1 + len(copies) * has_copies
    rows = np.cumsum(sizes) - sizes
    training = TrainingSet(
        vectors, copies, columns, rows, has_copies, classes, _group_numbers(groups, len(rows))
    )
    coloured = has_colour(vectors, recipe)[rows]
    return Gathered(
        training,
        names,
        coloured,
        common_bands(np.concatenate(bands), coloured, np.arange(len(rows))),
    )


def _describe(images: list[Any], copied: Array, recipe: Recipe, copies: list[Copy]) -> Array:
    """Return records in which only the images marked as ``copied`` have their copies' vectors."""
    if copied.all():
        return describe_images(images, recipe, copies)
    records = np.empty(len(images), record_type(recipe, len(copies)))
    for places, own in ((np.flatnonzero(copied), copies), (np.flatnonzero(~copied), [])):
        part = describe_images([images[place] for place in places], recipe, own)
        records["vectors"][places, : 1 + len(own)] = part["vectors"]
        records["spectral_bands"][places] = part["spectral_bands"]
    return records


def _with_copy_marks(
    images: Iterable[Any], y: Iterable[Any], labels: list[Any]
) -> Iterator[tuple[Any, bool]]:
    """Yield each image and whether it gets copies, and append its label to ``labels``."""
    seen: Counter[Any] = Counter()
    for image, label in zip_longest(images, y, fillvalue=_MISSING):
        if image is _MISSING or label is _MISSING:
            short = "images" if image is _MISSING else "labels"
            raise ValueError(f"the {short} end after {len(labels)}; give one label an image")
        seen[label] += 1
        _check_class_count(len(seen))
        labels.append(label)
        yield image, _gets_copies(rank=seen[label] - 1)


def _gets_copies(rank: int) -> bool:
    """Thin the copies of a large class out: each doubling of its size adds as many as the last."""
    spacing = next(2**k for k in count() if rank < _ALWAYS_COPIED * 2**k)
    return rank % spacing == 0


def _check_class_count(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise ValueError(f"y holds more than {MAX_CLASSES} classes, the limit")


def _group_numbers(groups: Iterable[Any] | None, images: int) -> Array:
    if groups is None:
        return np.arange(images)
    numbers: dict[Any, int] = {}
    found = np.array([numbers.setdefault(group, len(numbers)) for group in groups], int)
    if len(found) != images:
        raise ValueError(f"groups holds {len(found)} values for {images} images; give one each")
    return found
