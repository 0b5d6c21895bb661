"""Plots of an evaluation. Each draws on the axes given, or on new ones, and returns them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA

from texgeo.evaluation.curves import LearningCurve
from texgeo.wavelets.tangent_space import TangentSpace

_MOST_NAMES = 60


def plot_learning_curves(curves: Mapping[str, LearningCurve], ax: Axes | None = None) -> Axes:
    """Draw mean kappa against training size, in a band of one standard deviation.

    Parameters
    ----------
    curves : mapping
        A `LearningCurve` for each name.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import texgeo
    >>> from matplotlib.figure import Figure
    >>> texgeo.write_example_data("example")
    >>> curves = texgeo.evaluate("example/photos", "ggd", runs=2).curves
    >>> texgeo.plot_learning_curves(curves, Figure().subplots()).get_ylabel()
    'kappa'
    """
    ax = _axes(ax)
    lines = []
    for curve in curves.values():
        mean, deviation = curve.kappa.mean(axis=1), curve.kappa.std(axis=1)
        lines += ax.plot(curve.train_sizes, mean, marker="o")
        band = (mean - deviation, np.minimum(mean + deviation, 1))
        ax.fill_between(curve.train_sizes, *band, color=lines[-1].get_color(), alpha=0.15, lw=0)
    sizes = sorted({size for curve in curves.values() for size in curve.train_sizes})
    ax.set(xscale="log", xlabel="training samples a class", ylabel="kappa")
    ax.set_xticks(sizes, [str(size) for size in sizes])
    ax.minorticks_off()
    ax.grid(alpha=0.3)
    add_legend(ax, lines, as_plain(curves))
    return ax


def plot_confusion(curve: LearningCurve, ax: Axes | None = None) -> Axes:
    """Draw the share of each true class (rows) that went to each class, at the largest size.

    Parameters
    ----------
    curve : LearningCurve
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import texgeo
    >>> from matplotlib.figure import Figure
    >>> texgeo.write_example_data("example")
    >>> curves = texgeo.evaluate("example/photos", "ggd", runs=2).curves
    >>> texgeo.plot_confusion(curves["ggd"], Figure().subplots()).get_ylabel()
    'true class'
    """
    ax = _axes(ax)
    counts = curve.confusion
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The square root makes rare mistakes visible.
    picture = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, vmin=0, vmax=1))
    ax.figure.colorbar(picture, ax=ax, label="share of the true class", shrink=0.7)
    ax.set(xlabel="predicted class", ylabel="true class")
    if len(shares) <= _MOST_NAMES:
        names = as_plain(curve.classes)
        style: dict[str, Any] = {"parse_math": False, "fontsize": 9 if len(names) <= 20 else 7}
        ax.set_xticks(range(len(names)), names, rotation=90, **style)
        ax.set_yticks(range(len(names)), names, **style)
    if len(shares) <= 15:
        for row, column in np.argwhere(shares >= 0.005):
            share = shares[row, column]
            colour = "white" if share > 0.35 else "black"
            ax.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour, size=8)
    return ax


def plot_class_spread(descriptions: ArrayLike, labels: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw each class around its centroid, on the two principal axes of all samples.

    The ellipses lie at one standard deviation.

    Parameters
    ----------
    descriptions : (n, d) array
        Vectors; or signatures, which are mapped to their tangent space first.
    labels : (n,) array
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> from matplotlib.figure import Figure
    >>> vectors = np.random.default_rng(0).random((6, 4))
    >>> len(texgeo.plot_class_spread(vectors, [*"aaabbb"], Figure().subplots()).patches)
    2
    """
    ax = _axes(ax)
    vectors = np.asarray(descriptions)
    if vectors.dtype.names:
        vectors = TangentSpace().fit_transform(vectors)
    with np.errstate(invalid="ignore"):  # Equal samples have no share of variance to explain.
        points = PCA(2, random_state=0).fit_transform(vectors.reshape(len(vectors), -1))
    classes, codes = np.unique(np.asarray(labels), return_inverse=True)
    palette = colormaps["tab10" if len(classes) <= 10 else "tab20"]
    names, crosses = as_plain(classes), []
    for code, name in enumerate(names):
        own, colour = points[codes == code], palette(code % palette.N)
        centre = tuple(own.mean(axis=0))
        variances, directions = np.linalg.eigh(np.cov(own.T, ddof=0))
        width, height = 2 * np.sqrt(np.maximum(variances, 0))
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        ax.scatter(own[:, 0], own[:, 1], s=8, color=colour, alpha=0.6, linewidths=0)
        ax.add_patch(Ellipse(centre, width, height, angle=angle, color=colour, alpha=0.2))
        crosses += ax.plot(*centre, "X", markersize=9, color=colour, markeredgecolor="black")
        if palette.N < len(classes) <= _MOST_NAMES:
            ax.annotate(
                name, centre, (5, 4), textcoords="offset points", fontsize=8, parse_math=False
            )
    if len(classes) <= palette.N:
        add_legend(ax, crosses, names, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel="first principal axis", ylabel="second principal axis")
    return ax


def as_plain(names: Iterable[Any], most: int = 32, keep_end: bool = False) -> list[str]:
    """Return names as printable text of at ``most`` so many letters."""

    def shorten(text: str) -> str:
        return f"…{text[1 - most :]}" if keep_end else f"{text[: most - 1]}…"

    texts = ("".join(c if c.isprintable() else "?" for c in str(name)) for name in names)
    return [text if len(text) <= most else shorten(text) for text in texts]


def add_legend(owner: Any, handles: list[Any], names: list[str], **place: Any) -> None:
    """Give axes or a figure a legend whose names are not read as formulas."""
    for text in owner.legend(handles, names, **place).get_texts():
        text.set_parse_math(False)


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
