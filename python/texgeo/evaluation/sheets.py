"""Contact sheets: rows of small pictures with captions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from texgeo.evaluation.plots import as_plain

SIDE = 128
DPI = 100
_GAP, _TITLE, _CAPTION = 10, 30, 34
_CAPTION_LETTERS = 21


class Frame(NamedTuple):
    """A picture of at most `SIDE` pixels, and two lines for below it."""

    picture: Image.Image
    name: str
    remark: str


def draw_sheet(rows: Sequence[tuple[str, Sequence[Frame]]], footer: str = "") -> Figure:
    """Return a figure of titled rows, whose pictures keep their pixels when drawn at `DPI`."""
    row_height = _TITLE + SIDE + _CAPTION
    width = _GAP + max(3, *(len(frames) for _, frames in rows)) * (SIDE + _GAP)
    height = len(rows) * row_height + (_TITLE if footer else _GAP)
    figure = Figure((width / DPI, height / DPI), DPI)
    canvas = Image.new("RGB", (width, height), "white")

    def write(x: int, y: int, text: str, **style: Any) -> None:
        figure.text(x / width, 1 - y / height, text, va="top", parse_math=False, **style)

    for row, (title, frames) in enumerate(rows):
        top = row * row_height + _TITLE
        write(_GAP, top - 18, as_plain([title], width // 9)[0], size=9, weight="bold")
        for column, (picture, name, remark) in enumerate(frames):
            left = _GAP + column * (SIDE + _GAP)
            canvas.paste(
                ImageOps.scale(picture, SIDE // max(picture.size), Image.Resampling.NEAREST),
                (left, top),
            )
            caption = f"{as_plain([name], _CAPTION_LETTERS, keep_end=True)[0]}\n{remark}"
            write(left, top + SIDE + 4, caption, size=7.5)
    write(_GAP, height - 20, footer, size=9)
    figure.figimage(np.asarray(canvas), zorder=-1)
    return figure
