"""Ranks files by how alike their texture is to that of query images."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from texgeo.estimators.search.neighbours import nearest
from texgeo.images.batches import Array
from texgeo.io.atomic import PathLike, check_output
from texgeo.io.datasets import find_images
from texgeo.io.samples import Place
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

MAX_MATCHES = 2**24
_BLOCK = 2048


def find_similar(
    sources: PathLike | Iterable[PathLike],
    queries: PathLike | Iterable[PathLike],
    *,
    count: int = 10,
    tile: int | None = None,
    band: Any = None,
    nodata: float | None = None,
    sheet: PathLike | None = None,
    seed: int = 0,
    on_error: OnError = None,
    progress: Progress = silent,
) -> Iterator[Row]:
    """Find the images whose texture is most like that of each query.

    A `TextureDescriptor` is fitted to a random sample of ``sources``. Their vectors are compared as
    they are made, and are not kept. A query that is among the sources finds itself.

    Parameters
    ----------
    sources, queries : path or paths
        Files, or folders to search at any depth.
    count : int
        The matches for each query.
    tile : int, optional
        Search the tiles of ``sources``, as `predict_files` cuts them. Queries stay whole.
    band, nodata : optional
        As in `read_image`, for sources and queries.
    sheet : path, optional
        A ``.png`` contact sheet of the first 50 queries and up to 10 matches each.
    seed : int
        Decides the sample.
    on_error, progress : callable, optional
        As in `predict_files`.

    Returns
    -------
    iterator of dict
        For each ``query``, the ``rank`` from 1, the ``path``, a tile's ``row`` and ``column``, and
        the ``distance``, from 0 for the same image to at most 2.

    Examples
    --------
    >>> import texgeo
    >>> texgeo.write_example_data("example")
    >>> rows = texgeo.find_similar("example/photos", "example/new/grass-14.png", count=3)
    >>> [row["path"].split("/")[2] for row in rows]
    ['grass', 'grass', 'grass']
    """
    count = whole_number("count", count)
    paths, query_paths = find_images(sources), find_images(queries)
    if sheet:
        check_output(sheet, [*paths, *query_paths], SHEET_SUFFIXES)
    if (matches := len(query_paths) * (count if tile else min(count, len(paths)))) > MAX_MATCHES:
        raise ValueError(
            f"{matches:,} matches are over the limit of {MAX_MATCHES:,}; ask for fewer"
        )
    collection = Collection(paths, tile, band, nodata, seed, progress)
    asked, query_vectors = gather(collection.vectors(query_paths, None, on_error), np.float32)
    if not asked:
        return iter(())

    places: list[Place] = []

    def blocks() -> Iterator[Array]:
        stream = collection.vectors(paths, collection.tiling, on_error)
        while (block := gather(islice(stream, _BLOCK), np.float32))[0]:
            places.extend(block[0])
            yield block[1]

    distances, positions = nearest(query_vectors, blocks(), count)
    if sheet:
        rows = []
        for query, found, far in islice(zip(asked, positions, distances, strict=True), SHEET_ROWS):
            best = islice(zip(found, far, strict=True), SHEET_COLUMNS)
            captions = [(places[position], tile, f"{distance:.3f}") for position, distance in best]
            rows.append((f"Like {query.path}", [(query, None, "the query"), *captions]))
        collection.write_sheet(sheet, rows, len(asked))
    return (
        {"query": str(query.path), "rank": rank + 1}
        | places[position].columns(tile is not None)
        | {"distance": float(distances[number, rank])}
        for number, query in enumerate(asked)
        for rank, position in enumerate(positions[number])
    )
