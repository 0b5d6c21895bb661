"""Label the pixels of raster files."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from texgeo.images.batches import Array
from texgeo.images.tiler import connect
from texgeo.io.atomic import PathLike, check_distinct, check_output
from texgeo.io.colours import label_names
from texgeo.io.images import check_writable
from texgeo.io.preview import Preview
from texgeo.io.rasters import open_raster
from texgeo.io.strokes import open_strokes
from texgeo.io.windows import map_windows, windows
from texgeo.io.writers import RASTER_SUFFIXES, create_raster
from texgeo.runtime.progress import Progress, silent

_LABEL_TYPES = ("u1", "u2", "i2", "u4", "i4", "i8", "u8")


def train_segmenter(source: PathLike, strokes: PathLike, *, band: int | None = None) -> Any:
    """Return a `TextureSegmenter` fitted to an image file and a label image of strokes on it."""
    from texgeo.estimators.segmenter.segmenter import TextureSegmenter

    with (
        open_raster(source, band) as raster,
        open_strokes(strokes, raster) as labels,
    ):
        return TextureSegmenter().fit(raster, labels)


def segment_raster(
    segmenter: Any,
    source: PathLike,
    output: PathLike,
    *,
    band: int | None = None,
    probabilities: PathLike | None = None,
    preview: PathLike | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> None:
    """Write the label of each pixel of an image file, and 0 where a pixel is left out.

    ``probabilities`` names a second output, with one float32 band a class.
    """
    from texgeo.estimators.segmenter.segmenter import TextureSegmenter

    if not isinstance(segmenter, TextureSegmenter):
        raise ValueError(
            f"the model is a {type(segmenter).__name__}, which does not label pixels; "
            "use one from `texgeo segment --save-model`"
        )
    if not hasattr(segmenter, "classes_"):
        raise ValueError("the segmenter is not fitted; give it strokes first")
    check_segment_outputs([source], output, probabilities, preview)
    classes = segmenter.classes_
    dtype = next(
        np.dtype(code) for code in _LABEL_TYPES if np.array_equal(classes.astype(code), classes)
    )
    check_writable(output, classes.astype(dtype)[None])
    with ExitStack() as stack:
        raster = stack.enter_context(open_raster(source, band))
        try:
            segmenter = segmenter.adapted_to(raster)
        except ValueError as error:
            raise ValueError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from error
        client = stack.enter_context(connect(scheduler))
        writers = [stack.enter_context(create_raster(output, raster, dtype, ["label"]))]
        if probabilities:
            names = [f"class {label}" for label in label_names(classes)]
            shares = create_raster(probabilities, raster, np.dtype(np.float32), names)
            writers.append(stack.enter_context(shares))
        # Larger windows spend less on the wide halo, but probabilities would fill memory.
        parts = windows(raster.shape, segmenter.alignment, scale=1 if probabilities else 2)
        function = partial(_segment_block, segmenter, dtype, bool(probabilities))
        blocks = map_windows(function, raster, parts, segmenter.halo, client)
        picture = Preview(raster.shape, ["label"])
        for block, part in zip(
            progress(blocks, total=len(parts), description="Labelling"), parts, strict=True
        ):
            for write, values in zip(writers, block, strict=True):
                write(part, values)
            picture.add(part, block[0])
    if preview:
        picture.save(preview, classes)


def check_segment_outputs(
    inputs: Sequence[PathLike | None],
    output: PathLike,
    probabilities: PathLike | None,
    preview: PathLike | None,
) -> None:
    check_distinct(output, probabilities, preview)
    check_output(output, inputs, [*RASTER_SUFFIXES, ".png"])
    for path, suffixes in ((probabilities, RASTER_SUFFIXES), (preview, [".png"])):
        if path:
            check_output(path, inputs, suffixes)


def _segment_block(
    segmenter: Any, dtype: np.dtype[Any], probabilities: bool, pixels: Array
) -> tuple[Array, ...]:
    if not probabilities:
        return (segmenter.predict(pixels).astype(dtype)[..., None],)
    shares = segmenter.predict_proba(pixels)
    labels = segmenter.classes_.astype(dtype)[shares.argmax(axis=-1, keepdims=True)]
    return labels * ~np.isnan(shares[..., :1]), shares
