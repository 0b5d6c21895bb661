"""Reproduces "The Tangent Kernel Approach to Illumination-Robust Texture Classification".

Prints the error tables of the paper's figures 1 to 4, and of all the Brodatz images in the folder,
and writes their plots.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from texgeo import Cooccurrence, NormalizeGain, TangentKernelSVC, cut_tiles, read_image

PATCH = 128
PAPER_IMAGES = ("1.3.04", "1.3.05")
PAPER_SIZES = (2, 3, 5, 10, 20, 50)
FIGURES = {1: (16, 0.0), 2: (16, 0.1), 3: (16, 0.5), 4: (32, 0.5)}  # levels and α
MANY_CLASS_SIZES = (2, 5, 20)
MANY_CLASS_ALPHAS = (0.0, 0.1, 0.5)

# Each method is a treatment of the images and a classifier of their matrices.
PLAIN = TangentKernelSVC(gamma=0, embedding="identity")
PAPER_METHODS = {
    "SVM": ("none", PLAIN),
    "tangent kernel, as published": ("none", TangentKernelSVC(embedding="identity")),
}
ALL_METHODS = {
    **PAPER_METHODS,
    "SVM, contrast stretched": ("stretch", PLAIN),
    "SVM, equalised": ("equalise", PLAIN),
    "TangentKernelSVC": ("none", TangentKernelSVC()),
    "TangentKernelSVC, contrast stretched": ("stretch", TangentKernelSVC()),
    "TangentKernelSVC, equalised": ("equalise", TangentKernelSVC()),
    "NormalizeGain + TangentKernelSVC": (
        "none",
        make_pipeline(NormalizeGain(), TangentKernelSVC()),
    ),
}


def read_patches(path):
    return np.array(list(cut_tiles(read_image(path), PATCH).values()))


def equalise(patch):
    """Replace each value by its middle rank, on the scale of 8 bits."""
    counts = np.bincount(patch.ravel())
    return ((np.cumsum(counts) - counts / 2) * 256 / patch.size)[patch]


def describe(patches, treatment, levels):
    value_range = "image" if treatment == "stretch" else (0, 256)
    images = [equalise(patch) for patch in patches] if treatment == "equalise" else patches
    return Cooccurrence(levels, [(0, 1)], value_range).transform(images)


def learning_curves(classes, methods, levels, alpha, sizes, runs, seed):
    """Return each method's errors in percent, one row a hold-out and one column a size."""
    rng = np.random.default_rng(seed)
    patches = np.concatenate(classes)
    labels = np.repeat(np.arange(len(classes)), [len(members) for members in classes])
    treatments = {treatment for treatment, _ in methods.values()}
    errors = {name: np.empty((runs, len(sizes))) for name in methods}
    for run in range(runs):
        gains = rng.uniform(1 - alpha, 1, (len(patches), 1, 1)).astype(np.float32)
        lit = np.rint(patches * gains).astype(np.uint8)
        matrices = {treatment: describe(lit, treatment, levels) for treatment in treatments}
        orders = [rng.permutation(np.flatnonzero(labels == c)) for c in range(len(classes))]
        tests, pools = zip(*(np.split(o, [round(0.2 * len(o))]) for o in orders), strict=True)
        test = np.concatenate(tests)
        for column, size in enumerate(sizes):
            train = np.concatenate([pool[:size] for pool in pools])
            for name, (treatment, model) in methods.items():
                X = matrices[treatment]
                score = model.fit(X[train], labels[train]).score(X[test], labels[test])
                errors[name][run, column] = 100 * (1 - score)
    return errors


def report(title, errors, sizes, axes):
    """Print a table of means and standard errors, and plot it."""
    print(f"\n{title}: error in % by training patches a class\n")
    print("| method | " + " | ".join(map(str, sizes)) + " |\n" + "| --- " * (len(sizes) + 1) + "|")
    for name, runs in errors.items():
        means, margins = runs.mean(0), runs.std(0) / np.sqrt(max(len(runs) - 1, 1))
        cells = (f"{mean:.1f} ± {margin:.1f}" for mean, margin in zip(means, margins, strict=True))
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
        axes.errorbar(sizes, means, margins, marker="o", capsize=2, label=name)
    axes.set(title=title, xscale="log", xlabel="training patches a class", ylabel="error (%)")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.set_ylim(bottom=0)


def save(figure, path):
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=120)
    print(f"\nWrote {path}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder with 1.3.01.tiff to 1.3.13.tiff, or above it"
    )
    parser.add_argument("--runs", type=int, default=30, help="hold-outs (default: 30)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path(), help="folder for the plots")
    options = parser.parse_args()
    images = {path.stem: read_patches(path) for path in sorted(options.data.rglob("1.3.??.tiff"))}
    if not set(PAPER_IMAGES) <= set(images):
        parser.error(f"{options.data} does not hold 1.3.04.tiff and 1.3.05.tiff")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    options.output.mkdir(parents=True, exist_ok=True)
    repeats = options.runs, options.seed

    figure = Figure((10, 8), layout="constrained")
    pair = [images[name] for name in PAPER_IMAGES]
    for number, (levels, alpha) in FIGURES.items():
        errors = learning_curves(pair, PAPER_METHODS, levels, alpha, PAPER_SIZES, *repeats)
        title = f"Figure {number}, {levels} levels, α = {alpha:g}"
        report(title, errors, PAPER_SIZES, figure.add_subplot(2, 2, number))
    save(figure, options.output / "tangent-kernel-figures.png")

    figure = Figure((14, 5), layout="constrained")
    classes = list(images.values())
    for axes, alpha in zip(figure.subplots(1, 3), MANY_CLASS_ALPHAS, strict=True):
        errors = learning_curves(classes, ALL_METHODS, 32, alpha, MANY_CLASS_SIZES, *repeats)
        report(f"{len(classes)} classes, 32 levels, α = {alpha:g}", errors, MANY_CLASS_SIZES, axes)
    save(figure, options.output / "tangent-kernel-classes.png")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):  # the matrices are too small to share
        main()
