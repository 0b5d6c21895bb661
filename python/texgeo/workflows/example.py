"""Example files, cut from three CC0 photographs."""

from pathlib import Path

import numpy as np

from texgeo.images.patches import cut_tiles
from texgeo.io.atomic import PathLike
from texgeo.io.images import read_image, write_image
from texgeo.workflows.defects.example import write_defect_example

_PHOTOGRAPHS = Path(__file__).with_name("photographs")


def write_example_data(folder: PathLike) -> None:
    """Fill a new or empty ``folder`` with files to try every command on.

    ``photos/`` has a sub-folder a class, and ``new/`` other parts of the same photographs.
    ``mosaic.png`` joins the three textures, ``regions.png`` is its truth, and ``strokes.png``
    labels a line in each. ``defects/`` holds good and damaged tiles, in the layout of MVTec AD.

    Parameters
    ----------
    folder : str or Path

    Examples
    --------
    >>> texgeo.write_example_data("example")
    >>> texgeo.read_image("example/mosaic.png").shape
    (512, 512)
    """
    folder = Path(folder)
    if folder.is_dir() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty; name a new folder")
    photographs = {path.stem: read_image(path) for path in sorted(_PHOTOGRAPHS.glob("*.png"))}
    for name, photograph in photographs.items():
        for number, tile in enumerate(cut_tiles(photograph, 128).values()):
            path = (
                folder / ("new" if number >= 14 else f"photos/{name}") / f"{name}-{number:02}.png"
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            write_image(path, tile)
    rows, columns = np.mgrid[:512, :512]
    regions = np.where(np.hypot(rows - 256, columns - 256) < 130, 1, 2 + (columns >= 256))
    strokes = np.zeros(regions.shape, np.uint8)
    strokes[170:340, 252:260], strokes[60:450, 50:58], strokes[60:450, 450:458] = 1, 2, 3
    write_image(folder / "mosaic.png", np.choose(regions - 1, list(photographs.values())))
    write_image(folder / "regions.png", regions.astype(np.uint8))
    write_image(folder / "strokes.png", strokes)
    write_defect_example(folder / "defects", photographs["brick"])
