import contextlib
from pathlib import Path

import numpy as np
import pytest

import texgeo
from texgeo.io.read_ahead import AHEAD_BYTES, load_files, thread_pool


class Photograph(contextlib.nullcontext):
    """Claims as many bytes as its name says, and counts them when it is decoded."""

    dtype = np.dtype(np.uint8)

    def __init__(self, path, decoded):
        super().__init__(self)
        self.shape = self.block_shape = (1, int(path.name))
        self.decoded = decoded

    def __getitem__(self, window):
        self.decoded.append(self.shape[1])
        return np.broadcast_to(np.uint8(0), self.shape)


@pytest.mark.parametrize("small", [0, 300])
def test_many_threads_read_a_bounded_number_of_bytes_ahead(small):
    sizes, decoded = [100] * small + [72_000_000] * 60 + [100] * small, []
    texgeo.set_num_threads(32)
    try:
        with thread_pool() as pool:
            paths = [Path(str(size)) for size in sizes]
            loaded = load_files(pool, paths, lambda path: Photograph(path, decoded))
            for number, image in enumerate(loaded):
                assert image.nbytes == sizes[number]
                assert sum(decoded) - sum(sizes[: number + 1]) <= AHEAD_BYTES + max(sizes)
    finally:
        texgeo.set_num_threads(None)
    assert sorted(decoded) == sorted(sizes)
