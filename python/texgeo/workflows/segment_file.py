"""Labels one image file or stack, and writes all that is asked for in one pass."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from texgeo.estimators.segmenter.labeller import Labeller
from texgeo.estimators.segmenter.segmenter import TextureSegmenter
from texgeo.evaluation.agreement import Agreement
from texgeo.evaluation.overlay import Overlay
from texgeo.images.batches import Array, Batch, Window
from texgeo.images.tiler import Operator, write_tiles
from texgeo.io.atomic import atomic_output
from texgeo.io.errors import FileError, check_sides, check_size, naming
from texgeo.io.labels import Labels, known_classes, open_classes, open_labels
from texgeo.io.model_bands import open_for_model
from texgeo.io.models.reading import Reading
from texgeo.io.rasters import Raster
from texgeo.io.strokes import open_strokes
from texgeo.io.vectors import POLYGON_SUFFIXES
from texgeo.io.volumes import open_volume, read_label_voxels, write_volume
from texgeo.io.writers import Write, create_raster
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.segment_inputs import is_stack, renumbered
from texgeo.workflows.segment_outputs import Legend, Outputs


class _Results:
    """Hands each tile's result on, from any thread, and keeps the scores."""

    def __init__(self, legend: Legend) -> None:
        self.agreement, self.has_labels = Agreement(), False
        self._legend, self._lock = legend, Lock()

    def take(
        self,
        writers: Sequence[Write],
        truth: Any,
        overlay: Overlay | None,
        window: Window,
        result: tuple[Array, ...],
    ) -> None:
        for write, values in zip(writers, result, strict=False):
            write(window, values)
        labels = result[0]
        labelled = labels != self._legend.no_label
        if labelled.any():
            self.has_labels = True
        if overlay:
            overlay.add(window, result[-1], labels)
        if truth is not None:
            true = truth[window]
            known = labelled & ~np.ma.getmaskarray(true)
            for mark in {0, -1} - self._legend.names.keys():
                known &= np.asarray(true) != mark
            own = Agreement()
            own.add(np.asarray(true)[known], labels[known])
            with self._lock:
                self.agreement.pairs += own.pairs

    def check(self, path: Path, truth: Path | None) -> None:
        if not self.has_labels:
            raise FileError(f"{path}: all of its pixels are missing, so it gets no labels")
        if truth and not any(true in self._legend.names for true, _ in self.agreement.pairs):
            raise FileError(
                f"{truth} holds none of the model's classes; label it as the strokes are labelled"
            )


class FileLabeller:
    """One model, for any number of files."""

    def __init__(
        self, segmenter: TextureSegmenter, reading: Reading, field: str | None, client: Any
    ) -> None:
        self._segmenter, self._legend = segmenter, Legend(segmenter)
        self._reading, self._field, self._client = reading, field, client

    def label(
        self, path: Path, outputs: Outputs, truth: Path | None, progress: Progress = silent
    ) -> Agreement:
        """Write the ``outputs`` of a file, and return their agreement with any ``truth``."""
        has_bands = self._segmenter.scale_["bands"] or self._reading.band is not None
        stack = is_stack(path, has_bands)
        outputs.check([path, truth], stack=stack)
        results = _Results(self._legend)
        job = self._label_stack if stack else self._label_image
        overlay = job(path, outputs, truth, results, progress)
        if outputs.preview and overlay:
            with atomic_output(outputs.preview) as draft:
                draft.write_bytes(overlay.render(self._legend.colours, self._legend.names))
        return results.agreement

    def _label_image(
        self,
        path: Path,
        outputs: Outputs,
        truth: Path | None,
        results: _Results,
        progress: Progress,
    ) -> Overlay | None:
        with ExitStack() as files:
            enter = files.enter_context
            scaled = not self._segmenter.scale_["by_count"]  # format 1 learned the stored values
            raster = enter(open_for_model(path, self._reading, scaled))
            operator = self._operator(path, [raster], outputs)
            true = enter(self._open_truth(truth, raster)) if truth else None
            writers = [enter(self._legend.create_labels(outputs.labels, raster))]
            if outputs.probabilities:
                names = self._legend.band_names
                writers.append(enter(create_raster(outputs.probabilities, raster, "f4", names)))
            overlay = Overlay(raster.shape[:2]) if outputs.preview else None
            take = partial(results.take, writers, true, overlay)
            write_tiles(
                operator,
                raster,
                take,
                client=self._client,
                progress=progress,
                description="Labelling",
            )
            results.check(path, truth)
        return overlay

    def _label_stack(
        self,
        path: Path,
        outputs: Outputs,
        truth: Path | None,
        results: _Results,
        progress: Progress,
    ) -> Overlay | None:
        volume = open_volume(path, self._reading.band, nodata=self._reading.nodata)
        shape, slices = volume.values.shape[:3], list(volume.values)
        operator = self._operator(path, slices, outputs)
        true: Any = read_label_voxels(truth, volume) if truth else None
        if truth and 0 in self._legend.names:
            true = known_classes(true, self._legend.names)
        arrays = [np.empty(shape, self._legend.dtype)]
        if outputs.probabilities:
            with naming(outputs.probabilities):
                check_size(arrays[0].size * len(self._legend.classes))
            arrays.append(np.empty((*shape, len(self._legend.classes)), np.float32))
        overlay = Overlay(shape[1:]) if outputs.preview else None
        for z in progress(range(len(slices)), total=len(slices), description="Labelling"):
            take = partial(
                results.take,
                [array[z].__setitem__ for array in arrays],
                None if true is None else true[z],
                overlay if z == len(slices) // 2 else None,
            )
            write_tiles(operator, slices[z], take, client=self._client)
        results.check(path, truth)
        if outputs.probabilities:
            write_volume(outputs.probabilities, arrays[1], volume, self._legend.band_names)
        write_volume(outputs.labels, arrays[0], volume, ["label"], colours=self._legend.table)
        return overlay

    def _operator(self, path: Path, images: Sequence[Any], outputs: Outputs) -> Operator:
        labeller = self._segmenter.labeller("both" if outputs.probabilities else "labels")
        with naming(path):
            check_sides(*images[0].shape[:2])
            labeller = labeller.adapted_to([(image, None) for image in images])
        function = partial(_label_tile, labeller, bool(outputs.preview))
        return replace(labeller.operator(), function=function)

    @contextmanager
    def _open_truth(self, path: Path, like: Raster) -> Iterator[Labels]:
        is_polygons = path.suffix.lower() in POLYGON_SUFFIXES
        if is_polygons:
            opened = open_strokes(path, like, field=self._field)  # classes, and not objects
        elif 0 in self._legend.names:
            opened = open_classes(path, like, self._legend.names)
        else:
            opened = open_labels(path, like)
        with opened as truth:
            numbers = {name: label for label, name in self._legend.names.items()}
            if unknown := set(truth.names.values()) - numbers.keys():
                raise FileError(
                    f"{path}: the model has no class {min(unknown)!r}; "
                    f"it has {', '.join(map(repr, numbers))}"
                )
            yield renumbered(truth, numbers) if truth.names else truth


def _label_tile(labeller: Labeller, with_pixels: bool, image: Batch) -> tuple[Array, ...]:
    """Return the labels, then any probabilities, then if asked for the pixels to show."""
    result = labeller(image)
    results = result if isinstance(result, tuple) else (result,)
    if not with_pixels:
        return results
    pixels = np.asarray(image.stacks[0][0])[..., : image.band_count]
    if image.roles == "spectral":
        pixels = pixels.mean(axis=2, keepdims=True, dtype=np.float32)
    return *results, pixels
