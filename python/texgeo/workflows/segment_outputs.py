"""How a segmenter's classes are named, coloured and stored in files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from texgeo.estimators.segmenter.labeller import no_label
from texgeo.evaluation.heat_maps import class_colours
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, check_distinct, check_output
from texgeo.io.colours import are_colours, label_names, to_picture
from texgeo.io.formats import TIFF_SUFFIXES
from texgeo.io.images import check_writable
from texgeo.io.volumes import VOLUME_SUFFIXES
from texgeo.io.writers import RASTER_SUFFIXES, Write, create_raster

_LABEL_TYPES = ("u1", "u2", "i2", "u4", "i4", "i8", "u8")


class Outputs(NamedTuple):
    """The files, or for many images the folders, to write."""

    labels: PathLike
    probabilities: PathLike | None = None
    preview: PathLike | None = None

    def check(self, inputs: Sequence[PathLike | None], *, stack: bool = False) -> None:
        check_distinct(*self)
        volumes = [Path(f"a{suffix}").suffix for suffix in VOLUME_SUFFIXES]
        kinds = (volumes, volumes) if stack else ([*RASTER_SUFFIXES, ".png"], RASTER_SUFFIXES)
        for path, suffixes in zip(self, (*kinds, [".png"]), strict=True):
            if path:
                check_output(path, inputs, suffixes)

    def check_folders(self) -> None:
        check_distinct(self.labels, self.probabilities)
        for folder in map(Path, filter(None, self)):
            if folder.is_file() or folder.suffix.lower() in (*RASTER_SUFFIXES, ".png"):
                raise ValueError(f"{folder} names a file; for several images give a folder")


class Legend:
    """The classes of a fitted segmenter, with a name and a colour for each."""

    def __init__(self, segmenter: Any) -> None:
        self.classes: Array = segmenter.classes_
        self.no_label = no_label(self.classes)
        labels, state = self.classes.tolist(), vars(segmenter)
        self.is_text = "class_names_" in state
        names = state.get("class_names_") or map(str, label_names(self.classes))
        self.names = dict(zip(labels, names, strict=True))
        if "colours_" in state:
            colours = state["colours_"].tolist()
        elif are_colours(self.classes):
            colours = to_picture(self.classes)[:, :3].tolist()
        else:
            colours = class_colours(len(labels)).values()
        self.colours = dict(zip(labels, map(tuple, colours), strict=True))
        stored = np.array([*labels, self.no_label])
        self.dtype = next(np.dtype(t) for t in _LABEL_TYPES if (stored.astype(t) == stored).all())

    @property
    def table(self) -> dict[int, tuple[int, ...]] | None:
        """The colour table of an output, if its type can have one."""
        return self.colours if self.dtype in (np.uint8, np.uint16) else None

    @property
    def band_names(self) -> list[str]:
        """Those of the probabilities."""
        return [f"class {name}" for name in self.names.values()]

    @contextmanager
    def create_labels(self, path: PathLike, like: Any) -> Iterator[Write]:
        """Give a function that writes windows of labels, to a file that shows their colours."""
        check_writable(path, self.classes.astype(self.dtype)[None])
        tags = {f"class_{label}": name for label, name in self.names.items() if self.is_text}
        if are_colours(self.classes) and Path(path).suffix.lower() in TIFF_SUFFIXES:
            # A colour table needs small numbers.
            table = dict(enumerate(self.colours.values(), 1))
            tags = {"labels": "colours"}
            with create_raster(path, like, np.uint8, ["label"], tags=tags, colours=table) as write:
                yield lambda window, labels: write(
                    window, np.searchsorted(self.classes, labels, side="right")
                )
            return
        with create_raster(
            path, like, self.dtype, ["label"], tags=tags, colours=self.table, nodata=self.no_label
        ) as write:
            yield write
