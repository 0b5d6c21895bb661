"""Draws every picture of the manual: `python docs/pictures/draw.py`.

A job's picture shows the variables that the first Python example of its page leaves, so it is the
result of the lines under it. All come from the CC0 photographs that texgeo bundles.
"""

import contextlib
import io
import re
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

import texgeo

HERE = Path(__file__).resolve().parent
COLOURS = ["#d55e00", "#009e73", "#0072b2"]  # distinct to colour-blind readers too
BOX = "#ffd400"


def run_example(page):
    """Run the page's first Python example here, and return its variables."""
    text = (HERE.parent / page).read_text(encoding="utf-8")
    names = {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(re.search(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)[1], names)
    return SimpleNamespace(**names)


def panels(rows, columns, height):
    """Return a figure of 1000 pixels' width, and its axes without ticks."""
    figure = Figure((10, height), dpi=100, layout="constrained")
    return figure, figure.subplots(rows, columns, subplot_kw={"xticks": [], "yticks": []})


def show(axes, image, title="", **options):
    axes.set_title(title, fontsize=11)
    return axes.imshow(image, **({"cmap": "gray", "vmin": 0, "vmax": 255} | options))


def show_heat(axes, values, title=""):
    return show(axes, values, title, cmap=colormaps["magma"], vmin=None, vmax=None)


def show_labels(axes, image, labels, title="", opacity=0.5):
    colours = np.array([(0, 0, 0, 0), *((*to_rgb(each), opacity) for each in COLOURS)])
    show(axes, image, title)
    axes.imshow(colours[labels])


def show_boxes(axes, image, inspection, title=""):
    show(axes, image, title)
    for box in inspection.defects:
        size = box.right - box.left, box.bottom - box.top
        corner = box.left - 0.5, box.top - 0.5
        axes.add_patch(Rectangle(corner, *size, fill=False, color=BOX, linewidth=2))


def show_sheet(axes, tiles, captions=("",) * 4):
    """Show four tiles of 128×128 in two rows."""
    framed = [np.pad(tile, 2, constant_values=255) for tile in tiles]
    show(axes, np.block([framed[:2], framed[2:]]))
    for number, caption in enumerate(captions):
        place = 66 + 132 * (number % 2), 116 + 132 * (number // 2)
        plate = {"color": "white", "pad": 1.5}
        axes.text(*place, caption, ha="center", fontsize=9, bbox=plate)


def measure(example, overview):
    figure, (left, *others) = panels(1, 3, 3.2)
    show(left, example.image, "image")
    for axes, name in zip(others, example.maps.dtype.names, strict=True):
        figure.colorbar(show_heat(axes, example.maps[name], name), shrink=0.9)
    show(overview[0], example.image)
    show_heat(overview[1], example.maps["contrast"])
    return figure


def classify(example, overview):
    figure, rows = panels(2, 6, 3.9)
    known, labels, new = example.images[::2], example.dataset.labels[::2], example.images[1::2]
    for axes, index in zip(rows[0], (0, 4, 7, 11, 14, 18), strict=True):
        show(axes, known[index], labels[index])
    new = [new[index] for index in (9, 2, 16, 5, 20, 12)]
    predicted, shares = example.model.predict(new), example.model.predict_proba(new).max(axis=1)
    for axes, image, label, share in zip(rows[1], new, predicted, shares, strict=True):
        show(axes, image, f"{label}, {share:.2f}")
    rows[0, 0].set_ylabel("labelled", fontsize=12)
    rows[1, 0].set_ylabel("predicted", fontsize=12)
    show_sheet(overview[0], new[:4])
    show_sheet(overview[1], new[:4], predicted[:4])
    return figure


def segment(example, overview):
    figure, (left, middle, right) = panels(1, 3, 3.7)
    show(left, example.image, "image")
    show_labels(middle, example.image, example.strokes, "strokes", opacity=1)
    show_labels(right, example.image, example.labels, "labels")
    show_labels(overview[0], example.image, example.strokes, opacity=1)
    show_labels(overview[1], example.image, example.labels)
    return figure


def defects(example, overview):
    figure, (first, second, third, fourth) = panels(1, 4, 2.9)
    inspection = example.detector.inspect(example.image)
    show(first, example.good[0], f"one of {len(example.good)} good images")
    show(second, example.image, "image to inspect")
    show_heat(third, example.detector.anomaly_map(example.image), "anomaly map")
    show_boxes(fourth, example.image, inspection, "defects")
    show(overview[0], example.image)
    show_boxes(overview[1], example.image, inspection)
    return figure


def search(example, overview):
    figure, rows = panels(3, 6, 5.6)
    queries = sorted({match["query"] for match in example.matches})[::2]
    for row, query in zip(rows, queries, strict=True):
        matches = [match for match in example.matches if match["query"] == query]
        images = [texgeo.read_image(match["path"]) for match in matches]
        show(row[0], texgeo.read_image(query), "query")
        for axes, image, match in zip(row[1:], images, matches, strict=True):
            show(axes, image, f"distance {match['distance']:.2f}")
    show(overview[0], texgeo.read_image(query))
    show_sheet(overview[1], images[:4], ["1st", "2nd", "3rd", "4th"])
    return figure


def save(figure, name):
    """Write a PNG of 256 colours, which takes about a third of the bytes."""
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    picture = Image.open(stream).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    picture.save(HERE / f"{name}.png", optimize=True)


JOBS = {
    "measure": ("measure.md", measure),
    "classify": ("classifier.md", classify),
    "segment": ("segmentation.md", segment),
    "find defects": ("defects.md", defects),
    "search": ("search.md", search),
}


def main():
    overview, (inputs, results) = panels(2, len(JOBS), 4.3)
    for (title, (page, draw)), *column in zip(JOBS.items(), inputs, results, strict=True):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            save(draw(run_example(page), column), draw.__name__)
        column[0].set_title(title, fontsize=13)
    inputs[0].set_ylabel("input", fontsize=12)
    results[0].set_ylabel("result", fontsize=12)
    save(overview, "jobs")


if __name__ == "__main__":
    main()
