"""The verdict on one image of any size, tile by tile."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from texgeo.estimators.defects.boxes import (
    PEAK_REACH,
    Defect,
    defective_pixels,
    find_regions,
    join_regions,
)
from texgeo.images.batches import Array, Batch, Window
from texgeo.images.errors import ImageError
from texgeo.images.tiler import Operator, plan, scan
from texgeo.images.tiles import Source, Tile
from texgeo.runtime.progress import Progress, silent

OnTile: TypeAlias = Callable[[Window, Array], None] | None


class Inspection(NamedTuple):
    """The verdict on one image."""

    score: float
    """The greatest value of the map, over the threshold. Above 1 the image is defective."""
    threshold: float
    """In the map's units, for an image of this size."""
    defects: list[Defect]
    """The strongest first."""

    @property
    def defective(self) -> bool:
        return self.score > 1


class Inspector:
    """Maps an image once for its score, and its suspect tiles again for their defects.

    The threshold depends on the number of valid pixels, so it is known only after the first pass.
    """

    def __init__(
        self,
        operator: Operator,
        source: Source,
        threshold_for: Callable[[int], float],
        on_map: OnTile = None,
        progress: Progress = silent,
    ) -> None:
        if 0 in source.shape:
            raise ImageError(0, "is empty; the least size is 1×1")
        self._operator, self._source = operator, source
        halo = np.add(operator.halo, PEAK_REACH).tolist()
        self._tiles = plan(source, operator.side, halo, operator.alignment)
        self._peaks: list[float] = []
        pixels = 0
        maps = progress(
            scan(self._map, source, self._tiles), total=len(self._tiles), description="Tiles"
        )
        for tile, (anomalies, peak, valid) in zip(self._tiles, maps, strict=True):
            self._peaks.append(peak)
            self._last_map, pixels = anomalies, pixels + valid
            if on_map:
                on_map(tile.window, anomalies)
        if not pixels:
            raise ImageError(0, "has no valid pixel, so it is neither good nor defective")
        self.threshold = threshold_for(pixels)
        self.score = max(self._peaks) / self.threshold

    def find_defects(self, on_defects: OnTile = None) -> Inspection:
        passes = [peak / self.threshold > 1 for peak in self._peaks]
        suspect = [tile for tile, passed in zip(self._tiles, passes, strict=True) if passed]
        results: Iterator[tuple[Array, list[Defect]]]
        if len(self._tiles) == 1:
            results = (self._search(self._last_map, tile) for tile in suspect)
        else:
            results = scan(self._map_and_search, self._source, suspect)
        regions: list[Defect] = []
        for (window, _), passed in zip(self._tiles, passes, strict=True):
            shape = [span.stop - span.start for span in window]
            defective, found = next(results) if passed else (np.zeros(shape, bool), [])
            regions += found
            if on_defects:
                on_defects(window, defective)
        return Inspection(self.score, self.threshold, join_regions(regions))

    def _map(self, pixels: Batch, tile: Tile) -> tuple[Array, float, int]:
        anomalies = self._operator.function(pixels)[tile.inner]
        peak = float(np.fmax.reduce(anomalies, axis=None, initial=0))
        return anomalies, peak, anomalies.size - int(np.count_nonzero(np.isnan(anomalies)))

    def _map_and_search(self, pixels: Batch, tile: Tile) -> tuple[Array, list[Defect]]:
        return self._search(self._operator.function(pixels), tile)

    def _search(self, anomalies: Array, tile: Tile) -> tuple[Array, list[Defect]]:
        scores = anomalies.astype(float) / self.threshold
        defective = defective_pixels(scores)[tile.inner]
        top, left = (span.start for span in tile.window)
        return defective, find_regions(scores[tile.inner], defective, top, left)
