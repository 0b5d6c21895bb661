"""Groups files by their texture, without labels."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from texgeo.estimators.search.clusters import MAX_CLUSTERS, cluster
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, check_output
from texgeo.io.datasets import find_images
from texgeo.io.streaming import OnError
from texgeo.io.tables import Row
from texgeo.runtime.arguments import whole_number
from texgeo.runtime.progress import Progress, silent
from texgeo.workflows.collection import (
    SHEET_COLUMNS,
    SHEET_ROWS,
    SHEET_SUFFIXES,
    Collection,
    gather,
)


def cluster_files(
    sources: PathLike | Iterable[PathLike],
    clusters: int | None = None,
    *,
    tile: int | None = None,
    band: Any = None,
    nodata: float | None = None,
    sheet: PathLike | None = None,
    seed: int = 0,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Group images, or their tiles, by texture.

    The vectors of a `TextureDescriptor` are reduced to their principal components. Ward's tree of a
    random sample gives the first centres, and k-means refines them on all vectors.

    Parameters
    ----------
    sources : path or paths
        Files, or folders to search at any depth.
    clusters : int, optional
        At most 1000. By default, the number from 2 to 50 with the greatest mean silhouette.
    tile : int, optional
        Group tiles, as `predict_files` cuts them.
    band, nodata : optional
        As in `read_image`.
    sheet : path, optional
        A ``.png`` contact sheet of the 50 largest clusters, each from its most typical member to
        its least.
    seed : int
        Decides the samples.
    on_error, progress : callable, optional
        As in `predict_files`.

    Returns
    -------
    iterator of dict
        The ``path``, a tile's ``row`` and ``column``, the ``cluster``, from 1 for the largest, and
        the ``distance`` from its centre.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> clusters = [row["cluster"] for row in texgeo.cluster_files("example/photos", 3)]
    >>> [len(set(clusters[start : start + 14])) for start in (0, 14, 28)], max(clusters)
    ([1, 1, 1], 3)
    """
    paths = find_images(sources)
    if clusters is not None:
        most = MAX_CLUSTERS if tile else min(MAX_CLUSTERS, len(paths))
        if whole_number("clusters", clusters) > most:
            raise ValueError(f"clusters is {clusters}; ask for at most {most}")
    if sheet:
        check_output(sheet, paths, SHEET_SUFFIXES)
    collection = Collection(paths, tile, band, nodata, seed, progress)
    # Half precision is ample for vectors of unit length, and holds twice as many.
    places, vectors = gather(collection.vectors(paths, collection.tiling, on_error), np.float16)
    numbers, distances = cluster(vectors, clusters, seed)
    if sheet:
        sizes, rows = np.bincount(numbers), []
        for number, size in enumerate(sizes[:SHEET_ROWS]):
            shown = _from_centre_to_rim(np.flatnonzero(numbers == number), distances)
            kind = ("tile" if tile else "image") + ("s" if size > 1 else "")
            title = f"Cluster {number + 1}: {size:,} {kind}"
            rows.append((title, [(places[k], tile, f"{distances[k]:.3f}") for k in shown]))
        collection.write_sheet(sheet, rows, len(sizes))
    return (
        place.columns(tile is not None) | {"cluster": number + 1, "distance": round(distance, 6)}
        for place, number, distance in zip(
            places, numbers.tolist(), distances.tolist(), strict=True
        )
    )


def _from_centre_to_rim(members: Array, distances: Array) -> Array:
    """Choose members at even steps in the order of their distances, to show the whole cluster."""
    steps = np.linspace(0, len(members) - 1, min(len(members), SHEET_COLUMNS)).round().astype(int)
    return members[np.argsort(distances[members], kind="stable")[steps]]
