"""Labels that stand for colours, so that a colour is the same class in every file.

A grey is its own value. Any other colour is ``0x1RRGGBB``, which no grey of 16 bits can be.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from texgeo.images.batches import Array

Colours: TypeAlias = Mapping[int, Sequence[int]]
"""The RGB in which each label is shown."""

BLACK = 0x1000000
"""The label of black paint, since 0 is unlabelled; and the least label of any colour."""
NEARLY_OPAQUE = 254
"""The alpha of black and white labels, which might else be read back as a canvas."""


def to_labels(colours: Array) -> Array:
    """Return the labels of 8-bit ``(..., 3)`` colours; black gives 0."""
    red, green, blue = np.moveaxis(colours, -1, 0)
    labels = red.astype(np.uint32)
    coloured = (red != green) | (red != blue)
    labels[coloured] = colours[coloured] @ np.array([2**16, 2**8, 1], np.uint32) + BLACK
    return labels


def to_picture(labels: Array) -> Array:
    """Return the 8-bit ``(..., 4)`` colours that ``labels`` stand for, transparent at 0."""
    labels = labels.astype(np.uint32, copy=False)
    packed = np.where(labels < BLACK, labels * 0x010101, labels)
    channels = [(packed >> shift).astype(np.uint8) for shift in (16, 8, 0)]
    opacity = np.where(np.isin(labels, (BLACK, 255)), np.uint8(NEARLY_OPAQUE), np.uint8(255))
    return np.stack([*channels, opacity * (labels != 0)], axis=-1)


def to_palette(colours: Colours) -> Array:
    """Return the ``(256, 3)`` colours of 8-bit labels; the others are black."""
    palette = np.zeros((256, 3), np.uint8)
    palette[list(colours)] = [colour[:3] for colour in colours.values()]
    return palette


def fits_picture(labels: Array) -> bool:
    """Tell whether ``labels`` are wide integers that hold only colours and 8-bit greys."""
    if labels.dtype.kind not in "iu" or labels.itemsize < 4:
        return False
    others = labels[(labels < 0) | (labels > 255)]
    return bool(((others >= BLACK) & (others < 2 * BLACK)).all())


def are_colours(labels: Array) -> bool:
    return fits_picture(labels) and bool(labels.max() >= BLACK)


def label_names(labels: Array) -> list[int | str]:
    """Return ``labels`` for people to read, with a colour as ``#rrggbb``."""
    coloured = are_colours(labels)
    return [f"#{n - BLACK:06x}" if coloured and n >= BLACK else n for n in labels.tolist()]
