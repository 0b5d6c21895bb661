"""Runs the examples in the docstrings of the installed package, each in an empty folder."""

import doctest
from importlib import import_module
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import texgeo

PACKAGE = Path(texgeo.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module, tmp_path, monkeypatch):
    matplotlib.use("agg")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    names = {"__name__": module, "np": np, "texgeo": texgeo}
    for docstring in doctest.DocTestFinder().find(import_module(module), globs=names):
        (tmp_path / docstring.name).mkdir()
        monkeypatch.chdir(tmp_path / docstring.name)
        try:
            runner.run(docstring)
        finally:
            texgeo.set_num_threads(None)
    assert runner.failures == 0
