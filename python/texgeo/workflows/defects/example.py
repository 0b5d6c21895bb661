"""An example data set: tiles of a photograph, with defects drawn on some."""

from pathlib import Path

import numpy as np

from texgeo.images.batches import Array
from texgeo.images.patches import cut_tiles
from texgeo.io.images import write_image

_SIDE = 128


def write_defect_example(folder: Path, photograph: Array) -> None:
    """Write 11 of a 512×512 photograph's tiles for training, and 5 as they are and damaged."""
    tiles = list(cut_tiles(photograph, _SIDE).values())
    tested = range(2, len(tiles), 3)
    good = [tile for number, tile in enumerate(tiles) if number not in tested]
    files = {f"train/good/{number:02}": tile for number, tile in enumerate(good)}
    for number, tile in enumerate(tiles[each] for each in tested):
        files[f"test/good/{number:02}"] = tile
        for kind, (cover, shade) in _defects(number, tile).items():
            files[f"test/{kind}/{number:02}"] = np.rint(tile + cover * (shade - tile))
            files[f"ground_truth/{kind}/{number:02}_mask"] = 255 * (cover >= 0.5)
    for name, pixels in files.items():
        path = folder / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, pixels.astype(np.uint8))


def _defects(number: int, tile: Array) -> dict[str, tuple[Array, Array | float]]:
    """Return how much of each pixel each kind of defect covers, and with what."""
    rows, columns = np.indices(tile.shape)
    down, right = rows - (40 + 11 * number), columns - (85 - 10 * number)
    angle = 0.5 + 1.1 * number
    along = down * np.sin(angle) + right * np.cos(angle)
    across = down * np.cos(angle) - right * np.sin(angle) + along**2 / 200
    return {
        "hole": (np.clip(6.5 - np.hypot(down, right), 0, 1), 12.0),
        "scratch": (np.clip(1.3 - abs(across), 0, 1) * (abs(along) < 32), 240.0),
        "stain": (np.clip((17 - np.hypot(along / 1.4, across)) / 5, 0, 1), 0.45 * tile),
    }
