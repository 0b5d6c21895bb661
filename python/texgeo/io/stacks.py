"""Finds which pages of a TIFF are its image, and which of them are channels or slices."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import numpy as np

_SIDE_IMAGES = ("label", "macro", "overview", "thumbnail")
"""What slide scanners store beside the slide."""
_DIALECTS = ("is_imagej", "is_ome", "is_stk", "is_lsm", "is_qpi", "is_fluoview", "is_nih")
_MICROMETRES = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6}


@dataclass
class Stack:
    """Pages of one shape and type."""

    page: Any
    """The first, whose tags describe all."""
    get_page: Callable[[int], Any]
    page_numbers: Sequence[Sequence[int]] = ((0,),)
    """For each slice, the page of each channel."""
    offset: int | None = None
    """Where the values start, if they are stored in one uncompressed run."""
    names: Sequence[str | None] = ()
    spacing: tuple[float, float, float] | None = None
    measured: bool = False
    """The values come from an instrument, and a colour table is only for showing them."""
    has_mask: bool = False

    @property
    def depth(self) -> int:
        return len(self.page_numbers) * self.page.imagedepth

    @property
    def channels(self) -> int:
        return len(self.page_numbers[0])


def find_stack(tiff: Any) -> Stack:
    """Return the image of a TIFF, passing over thumbnails, overviews and masks."""
    if not tiff.pages:
        raise ValueError("the TIFF holds no image; it may be truncated")
    first = tiff.pages.first
    # Parsing a series costs more than reading a small image.
    described = first.is_shaped and ("axes" in first.description or "trunc" in first.description)
    if described or any(getattr(first, dialect) for dialect in _DIALECTS):
        return _from_series(tiff)
    every = list(tiff.pages)
    images = [page for page in every if not (page.is_reduced or page.is_mask)] or [first]
    largest = max(images, key=lambda page: page.imagelength * page.imagewidth)
    pages = [page for page in images if page.shape == largest.shape]
    if any(page.shape != largest.shape and not _is_preview(page, largest) for page in images):
        raise ValueError("its pages are separate images of several shapes; save one a file")
    if any(page.dtype != pages[0].dtype for page in pages):
        raise ValueError("its pages differ in type; save one image a file")
    stack = Stack(pages[0], pages.__getitem__, [(number,) for number in range(len(pages))])
    stack.has_mask = any(page.is_mask for page in every)
    if len(pages) == 1 and pages[0].is_final:
        stack.offset = pages[0].dataoffsets[0]
    return stack


def _is_preview(page: Any, image: Any) -> bool:
    """Tell a thumbnail, an overview or a slide's label that is not marked as one."""
    if image.is_tiled:
        return bool(page.shape != image.shape)
    sides = ((page.imagelength, image.imagelength), (page.imagewidth, image.imagewidth))
    return all(2 * side <= full + 1 for side, full in sides)


def _from_series(tiff: Any) -> Stack:
    series, *others = tiff.series
    others = [other for other in others if not (other.name or "").lower().startswith(_SIDE_IMAGES)]
    if any(tiff.is_ome or not _is_preview(other.keyframe, series.keyframe) for other in others):
        raise ValueError(f"the file holds {len(others) + 1} separate images; save one a file")
    page = series.keyframe
    # The axes that run over pages come before those within a page.
    axes, shape = series.axes, series.shape
    count = math.prod(shape) // page.size
    outer = next(n for n in range(len(shape) + 1) if math.prod(shape[:n]) == count)
    axes, numbers = axes[:outer], np.arange(count).reshape(shape[:outer])
    if sum(side > 1 for axis, side in zip(axes, shape, strict=False) if axis != "C") > 1:
        raise ValueError(f"its stack has the axes {series.axes}; save one time point a file")
    numbers = np.moveaxis(numbers, axes.index("C"), -1) if "C" in axes else numbers[..., None]

    def get_page(number: int) -> Any:
        if number >= len(series) or (found := series[number]) is None:
            raise ValueError(f"plane {number + 1} of its stack is missing; copy all of its files")
        return found

    stack = Stack(page, get_page, numbers.reshape(-1, numbers.shape[-1]).tolist())
    if page.is_final and not series.is_multifile:
        stack.offset = series.dataoffset
    stack.measured = not page.is_shaped
    if tiff.is_ome:
        _describe_ome(stack, tiff.ome_metadata)
    elif tiff.is_imagej:
        _describe_imagej(stack, tiff.imagej_metadata)
    return stack


def _describe_ome(stack: Stack, document: str) -> None:
    pixels = ElementTree.fromstring(document).find(".//{*}Pixels")
    if pixels is None:
        return
    stack.names = [channel.get("Name") for channel in pixels.findall("{*}Channel")]
    if all(f"PhysicalSize{axis}" in pixels.attrib for axis in "ZYX"):
        z, y, x = (
            float(pixels.attrib[f"PhysicalSize{axis}"])
            * _MICROMETRES.get(pixels.get(f"PhysicalSize{axis}Unit", ""), 1)
            for axis in "ZYX"
        )
        stack.spacing = (z, y, x)


def _describe_imagej(stack: Stack, metadata: dict[str, Any]) -> None:
    if metadata.get("images", 1) > stack.depth * stack.channels * stack.page.samplesperpixel:
        raise ValueError("the file is truncated: it lacks planes of its stack; copy it again")
    labels = metadata.get("Labels", ())
    if not isinstance(labels, str):
        stack.names = [label.partition("\n")[0] for label in labels[: stack.channels]]
    if "spacing" in metadata and all(resolution := stack.page.resolution):
        stack.spacing = (abs(float(metadata["spacing"])), 1 / resolution[1], 1 / resolution[0])
