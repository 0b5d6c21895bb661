import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure

import texgeo
from texgeo.evaluation.figures import render_figure

NAMES = ["$x^$", "<b>x", "_[red] 木"]
FILE = "<img src=x onerror=alert(1)>.png"


@pytest.fixture(scope="module")
def evaluation(example, tmp_path_factory):
    """Three oddly named classes, the first of which holds a photograph of the second."""
    folder = tmp_path_factory.mktemp("photos")
    for name, source in zip(NAMES, sorted((example / "photos").iterdir()), strict=True):
        shutil.copytree(source, folder / name)
    shutil.copy(example / "new/grass-14.png", folder / NAMES[0] / FILE)
    return texgeo.evaluate(folder, {"<i>$": "ggd", "_sirv": "sirv"}, runs=6)


@pytest.fixture
def browser():
    from selenium import webdriver

    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_the_report_in_a_browser(evaluation, browser, tmp_path):
    texgeo.write_report(evaluation, tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())

    def each(selector, expression="node.textContent"):
        nodes = "[...document.querySelectorAll(arguments[0])]"
        return browser.execute_script(f"return {nodes}.map(node => {expression})", selector)

    pictures = each("img", "node.src.startsWith('data:') && node.naturalWidth > 100")
    assert len(pictures) >= 6 and all(pictures)
    assert each("b, i, script, link") == []
    assert browser.get_log("browser") == []
    scores = texgeo.summarize_curves(evaluation.curves)
    assert each("#scores td:nth-child(1)") == [row["method"] for row in scores]
    assert each("#scores td:nth-child(3)") == [f"{row['kappa']:.3f}" for row in scores]
    assert sorted(each(".classes td:first-child")) == sorted(2 * NAMES)
    worst = each("figcaption")[0]
    assert f"{NAMES[0]} taken for {NAMES[1]}" in worst and FILE in worst
    assert each("html", "node.scrollWidth <= node.clientWidth") == [True]


def test_plots_draw_on_the_axes_given_and_keep_names_as_text(evaluation, rng):
    figure = Figure()
    curves, confusion, spread = figure.subplots(3)
    curve = evaluation.curves["_sirv"]
    assert texgeo.plot_learning_curves(evaluation.curves, curves) is curves
    assert texgeo.plot_confusion(curve, confusion) is confusion
    assert texgeo.plot_class_spread(rng.normal(size=(9, 4)), 3 * NAMES, spread) is spread
    assert [text.get_text() for text in curves.get_legend().get_texts()] == ["<i>$", "_sirv"]
    np.testing.assert_allclose(curves.lines[1].get_ydata(), curve.kappa.mean(axis=1))
    assert [text.get_text() for text in confusion.get_yticklabels()] == NAMES
    assert [text.get_text() for text in spread.get_legend().get_texts()] == NAMES
    assert render_figure(figure).startswith(b"\x89PNG")  # "$x^$" would not parse as mathematics
