"""What the self-contained HTML reports share."""

import base64
from collections.abc import Callable
from typing import Any

import jinja2
from matplotlib.figure import Figure

from texgeo.evaluation.figures import render_figure
from texgeo.io.atomic import PathLike, atomic_output
from texgeo.runtime.config import __version__

REPORT_SUFFIXES = (".html", ".htm")


def write_page(template: str, path: PathLike, **values: Any) -> None:
    """Fill a template of this folder, which extends ``page.html``. Text is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("texgeo.workflows", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["score"] = lambda value: "–" if value != value else f"{value:.3f}"
    page = templates.get_template(template).render(version=__version__, **values)
    with atomic_output(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")


def address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def figure_address(plot: Callable[[Any], object], size: tuple[float, float]) -> str:
    figure = Figure(size, layout="constrained")
    plot(figure.subplots())
    return address(render_figure(figure))
