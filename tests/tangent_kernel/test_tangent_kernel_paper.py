import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SCRIPT = Path(__file__).parents[2] / "bench" / "tangent_kernel_paper.py"
paper = runpy.run_path(str(SCRIPT))


def mean_errors(paths, methods, runs):
    """At 32 levels, α = 0.5 and 5 patches a class."""
    classes = [paper["read_patches"](path) for path in paths]
    errors = paper["learning_curves"](classes, methods, 32, 0.5, [5], runs, seed=0)
    return [rows.mean() for rows in errors.values()]


@pytest.mark.data
def test_the_tangent_kernel_removes_a_quarter_of_the_errors(data):
    paths = [data / "sipi-brodatz" / f"{name}.tiff" for name in paper["PAPER_IMAGES"]]
    plain, tangent = mean_errors(paths, paper["PAPER_METHODS"], 30)
    assert tangent < 0.75 * plain


@pytest.mark.data
def test_normalizing_the_gain_copes_with_13_classes(data):
    paths, name = sorted(data.glob("sipi-brodatz/*.tiff")), "NormalizeGain + TangentKernelSVC"
    assert len(paths) == 13
    assert mean_errors(paths, {name: paper["ALL_METHODS"][name]}, 10)[0] < 8


def test_the_command_writes_its_tables_and_plots(rng, tmp_path, monkeypatch, capsys):
    for name, top in zip(paper["PAPER_IMAGES"], (80, 256), strict=True):
        Image.fromarray(rng.integers(top, size=(256, 384), dtype=np.uint8)).save(
            tmp_path / f"{name}.tiff"
        )
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--runs", "1", "--output", str(tmp_path)])
    paper["main"]()
    assert capsys.readouterr().out.count("| tangent kernel, as published |") == 4 + 3
    assert len(list(tmp_path.glob("*.png"))) == 2
