"""The one reader: the chosen bands of any image file, by windows, with missing pixels masked."""

import os
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_, or_
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from texgeo.images.bands import Roles, with_roles
from texgeo.images.batches import Array, as_numbers
from texgeo.io.atomic import PathLike
from texgeo.io.errors import check_size, naming
from texgeo.io.formats import open_source
from texgeo.io.position import Position, read_position
from texgeo.io.sources import RGB_NAMES, Source, Window
from texgeo.io.values import in_units, is_nodata, looks_like_alpha, to_light, unpremultiplied

Band: TypeAlias = int | str | Sequence[int | str] | None
"""A number from 1, a name, or several of them. None stands for all."""


class Grid(NamedTuple):
    """The pixels that an output is to have. A `Raster` serves as one too."""

    shape: tuple[int, ...]
    position: Position | None = None


class Raster:
    """An open image file. ``raster[rows, columns]`` reads a window, on any thread.

    A window is ``(h, w)`` or ``(h, w, bands)``, declares its roles, and is masked where pixels are
    missing or transparent. With ``keep_alpha``, grey or RGB keeps its alpha as a last channel.
    """

    thread_safe = True

    def __init__(
        self,
        path: PathLike,
        source: Source,
        kind: str,
        band: Band = None,
        nodata: float | None = None,
        keep_alpha: bool = False,
    ) -> None:
        self.path, self.source, self._kind = path, source, kind
        if source.dtype.kind == "c":
            raise ValueError("its values are complex; save their magnitude")
        if source.dtype.kind not in "biuf":
            raise ValueError(f"{source.dtype} values are not an image; save real numbers")
        self._nodata = nodata
        self._alpha = alpha = source.alpha if looks_like_alpha(source) else None
        stored = [number for number in range(source.count) if number != alpha]
        # A palette or inks give three bands that are not stored as such.
        self._coded = source.palette is not None or (source.white is not None and len(stored) > 1)
        rgb = [0, 1, 2] if self._coded else list(source.rgb or ())
        if band is not None:
            self._bands = self._choose(band)
            self._alpha = None if alpha in self._bands and not self._coded else alpha
        else:
            self._bands = rgb if self._coded or len(stored) == len(rgb) else stored
        self._stored = stored if self._coded else self._bands
        count = len(self._bands)
        self.roles: Roles = "grey" if count == 1 else "rgb" if self._bands == rgb else "spectral"
        self._keeps_alpha = (
            keep_alpha
            and band is None
            and alpha is not None
            and self.roles != "spectral"
            and not (source.alpha_is_mask or source.scales)
        )
        if self._keeps_alpha:
            self.roles, count = "grey-alpha" if count == 1 else "rgba", count + 1
        self._turned = source.orientation in (5, 6, 7, 8)
        self._flips = (source.orientation in (3, 4, 7, 8), source.orientation in (2, 3, 6, 7))
        sides = (source.width, source.height) if self._turned else (source.height, source.width)
        self.shape: tuple[int, ...] = (*sides, count) if count > 1 else sides
        self.ndim = len(self.shape)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The type of a window, found without decoding."""
        stored = np.zeros((0, 0, len(self._stored)), self.source.dtype)
        return self._interpret(as_numbers(stored, "the image")).dtype

    @property
    def numbers(self) -> list[int]:
        """The number in the file, from 1, of each chosen band."""
        return [band + 1 for band in self._bands]

    @property
    def names(self) -> list[str]:
        """The name of each chosen band: the file's, or else its colour, or else its number."""
        return [self._name(band) or f"band {band + 1}" for band in self._bands]

    @property
    def block_shape(self) -> tuple[int, int]:
        """The rows and columns that are decoded together."""
        height, width = self.source.block_shape
        return (width, height) if self._turned else (height, width)

    @cached_property
    def position(self) -> Position | None:
        with naming(self.path):
            position = read_position(Path(self.path), self._kind)
        if position is None or self.source.orientation == 1:
            return position
        # A world file places the stored pixels, and not those that a viewer shows.
        rows = (0, -1, self.shape[0]) if self._flips[0] else (0, 1, 0)
        columns = (-1, 0, self.shape[1]) if self._flips[1] else (1, 0, 0)
        return position.regridded(
            [*((rows, columns) if self._turned else (columns, rows)), (0, 0, 1)]
        )

    def coarsened(
        self, step: int, shape: tuple[int, int], origin: tuple[int, int] = (0, 0)
    ) -> Grid:
        """Return a grid of ``shape`` cells, each ``step`` pixels a side, from pixel ``origin``."""
        to_pixels = [(step, 0, origin[1]), (0, step, origin[0]), (0, 0, 1)]
        return Grid(shape, self.position and self.position.regridded(to_pixels))

    def __getitem__(self, window: tuple[slice, ...]) -> Array:
        rows, columns = (range(side)[part] for side, part in zip(self.shape, window, strict=False))
        if rows.step < 0 or columns.step < 0:
            raise IndexError("a window runs down and to the right")
        if not (rows and columns):
            return np.empty((len(rows), len(columns), *self.shape[2:]), self.dtype)
        with naming(self.path):
            pixels = self.read((slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)))
        return pixels if rows.step == columns.step == 1 else pixels[:: rows.step, :: columns.step]

    def read(self, window: Window | None = None, plane: int = 0) -> Array:
        """Return a window that lies within the image, or all of it, from one plane of a stack."""
        source = self.source
        rows, columns = window or (slice(0, self.shape[0]), slice(0, self.shape[1]))
        check_size((rows.stop - rows.start) * (columns.stop - columns.start) * len(self._stored))
        if source.orientation == 1:
            pixels = self._read_stored((rows, columns), plane)
        else:
            upward, leftward = self._flips
            rows = _mirrored(rows, self.shape[0]) if upward else rows
            columns = _mirrored(columns, self.shape[1]) if leftward else columns
            pixels = self._read_stored((columns, rows) if self._turned else (rows, columns), plane)
            pixels = pixels.swapaxes(0, 1) if self._turned else pixels
            pixels = pixels[:: -1 if upward else 1, :: -1 if leftward else 1]
        if self.ndim == 2:
            return pixels[..., 0]
        return pixels if self.roles == "rgb" else with_roles(pixels, self.roles)

    def close(self) -> None:
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_stored(self, window: Window, plane: int) -> Array:
        """Return ``(h, w, bands)`` in the order of the file's rows and columns."""
        source, bands, alpha = self.source, self._stored, self._alpha
        layers = source.read(window, bands if alpha is None else [*bands, alpha], plane)
        layers = as_numbers(layers, "the image")
        stored = layers if alpha is None else layers[..., :-1]
        missing = self._find_missing(stored, window)
        pixels = unpremultiplied(layers) if source.premultiplied and alpha is not None else stored
        pixels = self._interpret(pixels)
        if self._keeps_alpha:
            pixels = layers if pixels is stored else np.dstack([pixels, layers[..., -1]])
        elif alpha is not None:
            clear = layers[..., -1] == 0
            missing = clear if missing is None else missing | clear
        if missing is None:
            return pixels
        if pixels.shape[2] == 1:
            return np.ma.masked_array(pixels, missing[..., None])
        mask = np.zeros(pixels.shape, bool)
        if missing.any():
            for band in range(pixels.shape[2]):
                mask[..., band] = missing
        return np.ma.masked_array(pixels, mask)

    def _find_missing(self, stored: Array, window: Window) -> Array | None:
        """A pixel is missing if any band is. With 8 bits all must be, or black would not be RGB."""
        source, found = self.source, []
        declared = [source.nodata[band] for band in self._stored] if source.nodata else []
        given = [] if self._nodata is None else [self._nodata] * len(self._stored)
        for values in (declared, given):
            if marks := [
                is_nodata(stored[..., n], v) for n, v in enumerate(values) if v is not None
            ]:
                found.append(reduce(and_ if stored.dtype == np.uint8 else or_, marks))
        if (mask := source.read_mask(window, self._stored)) is not None:
            found.append(np.asarray(mask.any(axis=-1)))
        return reduce(or_, found) if found else None

    def _interpret(self, stored: Array) -> Array:
        source = self.source
        if self._coded:
            return to_light(stored, source)[..., self._bands]
        if source.scales:
            return in_units(stored, [source.scales[band] for band in self._bands])
        return stored if source.white is None else to_light(stored, source)

    def _name(self, band: int) -> str | None:
        source = self.source
        if not self._coded and band < len(source.names) and source.names[band]:
            return source.names[band]
        rgb = (0, 1, 2) if self._coded else source.rgb or ()
        return dict(zip(rgb, RGB_NAMES, strict=False)).get(band)

    def _choose(self, choice: Any) -> list[int]:
        count = 3 if self._coded else self.source.count
        names = [(self._name(band) or "").casefold() for band in range(count)]
        chosen = []
        for band in [choice] if np.ndim(choice) == 0 else choice:
            if isinstance(band, str) and band and band.casefold() in names:
                if names.count(band.casefold()) > 1:
                    raise ValueError(f"several bands are called {band!r}; choose one by number")
                chosen.append(names.index(band.casefold()))
            elif str(band).isdecimal() and 1 <= int(band) <= count:
                chosen.append(int(band) - 1)
            else:
                known = ", ".join(filter(None, map(self._name, range(min(count, 30)))))
                raise ValueError(
                    f"there is no band {band if isinstance(band, int) else repr(band)}; choose "
                    f"one from 1 to {count}{f', or by name: {known}' if known else ''}"
                )
        if not chosen:
            raise ValueError("the list of bands is empty; give a number from 1, or a name")
        return chosen


def open_raster(
    path: PathLike,
    band: Band = None,
    *,
    nodata: float | None = None,
    keep_alpha: bool = False,
    scaled: bool = True,
) -> Raster:
    """Open an image file of any format, reading only its header where the format allows.

    ``nodata`` is a stored value to leave out, besides any that the file declares. Without
    ``scaled`` a declared scale and offset are passed over, as models of format 1 need.
    """
    with naming(os.fspath(path)):
        source, kind = open_source(path)
        try:
            check_one_plane(source)
            source.scales = source.scales if scaled else ()
            return Raster(path, source, kind, band, nodata, keep_alpha)
        except BaseException:
            source.close()
            raise


def check_one_plane(source: Source) -> None:
    if source.depth > 1:
        raise ValueError(
            f"the file holds a stack of {source.depth} images; save one image a file, "
            "or read it with texgeo.read_volume"
        )


def _mirrored(part: slice, side: int) -> slice:
    return slice(side - part.stop, side - part.start)
