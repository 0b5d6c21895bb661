"""Gathers the default classifier's training rows from one pass over images and labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from texgeo.descriptors.augmentation import Warp
from texgeo.descriptors.recipes import COLOUR_SIZE, GREY_SIZE
from texgeo.estimators.classifier.records import are_records, describe_images, read_images
from texgeo.images.batches import Array
from texgeo.images.streams import chunks

MAX_CLASSES = 2048
_ALWAYS_COPIED = 64
_MISSING = object()


class Gathered(NamedTuple):
    vectors: Array
    """Grey values, then colour, for each image and then each of its copies."""
    views: Array
    """0 for an image, and from 1 for its copies."""
    labels: list[Any]
    """One an image."""


def gather(X: Any, y: Iterable[Any], mask: Any, warps: list[Warp]) -> Gathered:
    """Describe the images ``X``, or take their records, with the copies that each one gets."""
    described = are_records(X, mask)
    if described and X["grey"].shape[1:] != (len(warps), GREY_SIZE):
        raise ValueError(
            "X lacks the copies that these invariances need; fit to images, or to what this "
            "classifier's describe(images, training=True) returns"
        )
    labels: list[Any] = []
    items = _labelled(X if described else read_images(X, mask), y, labels)
    # A bytearray grows in place, where joining arrays would need the memory twice.
    values, views = bytearray(), [np.empty(0, np.int64)]
    for chunk in chunks(items, lambda item: item[0] if described else item[0].stacks[0]):
        counts = np.array([len(warps) if copied else 1 for _, copied in chunk])
        rows = np.empty((len(chunk), counts.max(), GREY_SIZE + COLOUR_SIZE), np.float32)
        for count in np.unique(counts):
            places = np.flatnonzero(counts == count)
            sources = [chunk[place][0] for place in places]
            records = np.array(sources) if described else describe_images(sources, warps[:count])
            rows[places, :count, :GREY_SIZE] = records["grey"][:, :count]
            rows[places, :count, GREY_SIZE:] = records["colour"][:, None]
        present = np.arange(counts.max()) < counts[:, None]
        values += rows[present].data
        views.append(np.nonzero(present)[1])
    vectors = np.frombuffer(values, np.float32).reshape(-1, GREY_SIZE + COLOUR_SIZE)
    return Gathered(vectors, np.concatenate(views), labels)


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise ValueError(f"y holds more than {MAX_CLASSES} classes, the limit")


def _labelled(
    images: Iterable[Any], y: Iterable[Any], labels: list[Any]
) -> Iterator[tuple[Any, bool]]:
    """Yield each image and whether it gets copies, and append its label to ``labels``."""
    seen: Counter[Any] = Counter()
    for image, label in zip_longest(images, y, fillvalue=_MISSING):
        if image is _MISSING or label is _MISSING:
            short = "images" if image is _MISSING else "labels"
            raise ValueError(f"the {short} end after {len(labels)}; give one label an image")
        rank = seen[label]
        seen[label] += 1
        check_class_count(len(seen))
        labels.append(label)
        # Copies thin out in a large class: each doubling of its size adds as many as the last.
        yield image, rank % (1 << (rank // _ALWAYS_COPIED).bit_length()) == 0
