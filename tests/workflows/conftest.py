import numpy as np
import pytest

import texgeo
from oracles.geotiffs import NODATA, write_geotiff


@pytest.fixture
def scene(example):
    """The second band of scene.tif. Its windows differ in range, and one has no data."""
    pixels = texgeo.read_image(example / "mosaic.png")[:400].astype(np.int16)
    pixels[300:, 300:] += 100
    pixels[:160, 290:] = pixels[200, 150] = NODATA
    write_geotiff("scene.tif", np.ones_like(pixels), pixels, nodata=NODATA, tiled=True)
    write_geotiff("strokes.tif", texgeo.read_labels(example / "strokes.png")[:400])
    return np.ma.masked_equal(pixels, NODATA)
