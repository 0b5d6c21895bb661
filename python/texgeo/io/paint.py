"""Tells paint from canvas in a label image that was drawn in an image editor."""

import warnings
from typing import Self

import numpy as np

from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike
from texgeo.io.colours import BLACK, NEARLY_OPAQUE, label_names, to_labels

_MAX_COLOURS = 65_535
_NAMED = 8
_FEW_PIXELS = 16
_DARKEST_PAINT = 64


class Painting:
    """Grey or RGB, with or without alpha, and the label of each pixel: 0 for the canvas.

    Opaque grey is a matter of numbers, where white is a label, unless ``grey_is_paint``.
    """

    def __init__(self, pixels: Array, grey_is_paint: bool = False) -> None:
        layers = np.atleast_3d(np.asarray(pixels))
        if layers.dtype.kind == "f":
            if (layers != np.floor(layers)).any():
                raise ValueError("it holds values that are not whole numbers; save integer labels")
            layers = layers.astype(np.int64)
        if np.ma.is_masked(pixels):
            layers = np.where(np.atleast_3d(np.ma.getmaskarray(pixels)), 0, layers)
        has_alpha = layers.shape[2] in (2, 4)
        colours, opacity = (layers[..., :-1], layers[..., -1]) if has_alpha else (layers, None)
        if opacity is not None and (opacity == np.iinfo(opacity.dtype).max).all():
            opacity = None
        clear = np.zeros(layers.shape[:2], bool) if opacity is None else opacity == 0
        others = np.moveaxis(colours, -1, 0)[1:]
        if all(((band == colours[..., 0]) | clear).all() for band in others):
            colours = colours[..., :1]
        self._colours, self._opacity = colours, opacity
        self.labels = self._number(clear, grey_is_paint)

    @classmethod
    def from_palette(cls, indices: Array, palette: Array) -> Self:
        colours = palette.take(np.asarray(indices), axis=0, mode="clip")
        opacity = np.where(np.ma.getmaskarray(indices), np.uint8(0), np.uint8(255))
        return cls(np.dstack([colours, opacity]), grey_is_paint=True)

    def has_colour(self) -> bool:
        """Tell whether there is more to it than one band, each pixel of which is there or not."""
        opacity = self._opacity
        return self._colours.shape[2] > 1 or (
            opacity is not None and bool(((opacity != 0) & (opacity != opacity.max())).any())
        )

    def hardened(self, path: PathLike) -> Array:
        """Return the labels without those that soft edges made, and name any that may be missed."""
        if self._colours.dtype not in (np.uint8, np.uint16):
            return self.labels
        if not (self.has_colour() or has_grey_paint(self.labels)):
            return self.labels
        from texgeo.io.soft_edges import harden

        labels = self.labels.copy()
        harden(labels, self._shades())
        changed = labels != self.labels
        if not changed.any():
            return labels
        if self._opacity is not None:
            changed &= self._opacity == np.iinfo(self._opacity.dtype).max
        values, counts = np.unique(self.labels[changed], return_counts=True)
        gone = (values != 0) & ~np.isin(values, labels[labels != 0])
        lost = values[gone]
        # The blends of anti-aliasing are a few pixels each, and nobody would miss such colours.
        if len(lost) and (not self.has_colour() or np.median(counts[gone]) >= _FEW_PIXELS):
            listed = ", ".join(map(str, label_names(lost)[:_NAMED]))
            more = f" and {len(lost) - _NAMED} more" * (len(lost) > _NAMED)
            warnings.warn(
                f"{path}: the values {listed}{more} are taken for the soft edges of a brush, and "
                "are no classes; if they are, save the strokes as .npy",
                stacklevel=3,
            )
        return labels

    def _number(self, clear: Array, grey_is_paint: bool) -> Array:
        colours, opacity, canvas = self._colours, self._opacity, clear
        if colours.shape[2] == 1:
            labels = colours[..., 0].copy()
            if grey_is_paint and opacity is None and (white := labels == 255).mean() > 1 / 2:
                canvas = white
        elif 0 <= colours.min() <= (top := colours.max()) < 2**16:
            labels = to_labels(
                (colours >> 8 if top > 255 else colours).astype(np.uint8, copy=False)
            )
            if (count := len(np.unique(labels[labels > BLACK]))) > _MAX_COLOURS:
                raise ValueError(
                    f"{count:,} colours are too many for labels (at most {_MAX_COLOURS:,}); "
                    "save the strokes without the picture under them"
                )
            white = labels == 255
            if opacity is None and (labels.all() or white.mean() > 1 / 2):
                canvas = white
        else:
            raise ValueError("its bands are not colours; save the labels as one band, or as RGB")
        # Black is paint on a canvas of another kind, and where `write_image` has marked it so.
        black = (labels == 0) & ~canvas
        if canvas.mean() <= 1 / 2:
            black &= opacity == NEARLY_OPAQUE
        if black.any():
            labels = np.where(black, np.uint32(BLACK), labels)
        labels[canvas] = 0
        return labels

    def _shades(self) -> Array:
        """Return how far each pixel is from the canvas, in each channel."""
        colours, opacity, labels = self._colours, self._opacity, self.labels
        if opacity is not None:
            shades = np.dstack([colours, opacity])
            opaque = np.iinfo(opacity.dtype).max
            shades[opacity == 0] = 0
            partly = (opacity != 0) & (opacity != opaque)
            shades[partly, :-1] = np.rint(colours[partly] * (opacity[partly, None] / opaque))
            return shades
        first = np.unravel_index(labels.argmin(), labels.shape)
        if labels[first] != 0 or not (canvas := colours[first]).any():
            return colours
        return np.maximum(colours, canvas) - np.minimum(colours, canvas)


def has_grey_paint(greys: Array) -> bool:
    """Tell whether any grey is a visible one. Black, white and near-black ones are numbers."""
    return bool(((greys >= _DARKEST_PAINT) & (greys < 255)).any())


def is_painted_palette(indices: Array, palette: Array, strokes: bool = False) -> bool:
    """Tell whether a palette is only how an editor saved paint, so that its indices mean nothing.

    They are numbers if there is no canvas, if the colours do not tell them apart, or if the palette
    is a table of classes: distinct colours, more than are used, with the canvas at index 0.
    Regions, unlike ``strokes``, also keep their numbers whenever index 0 is a dark or clear canvas.
    """
    counts = np.bincount(np.ma.compressed(indices), minlength=len(palette))[: len(palette)]
    used = np.flatnonzero(counts)
    if not len(used) or not _distinct(palette[used]) or (used == palette[used].T).all():
        return False
    if np.ma.is_masked(indices):
        canvas, white = int(np.asarray(indices)[np.ma.getmask(indices)][0]), False
    else:
        canvas = int(counts.argmax())
        white = bool((palette[canvas] == 255).all())
        if counts[canvas] <= indices.size / 2 or (palette[canvas].any() and not white):
            return False
    if canvas != 0:
        return True
    last = max(used[-1] + 1, len(used) + 2)
    is_table = last < len(palette) and _distinct(palette[: last + 1])
    return not is_table and (strokes or white)


def _distinct(colours: Array) -> bool:
    return len(np.unique(colours, axis=0)) == len(colours)
