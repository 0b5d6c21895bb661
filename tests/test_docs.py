"""Runs the `python` and `sh` blocks of each page, in order, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

import texgeo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELL = 'texgeo() { "$PYTHON" -m texgeo "$@"; }; python() { "$PYTHON" "$@"; }\n'


def pages(condition=lambda text: True):
    chosen = [page for page in PAGES if condition(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pages(re.compile("^```(python|sh)$", re.MULTILINE).search)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    try:
        for block in BLOCK.finditer(text):
            language, code = block.groups()
            if language == "python":
                padding = "\n" * text.count("\n", 0, block.start(2))  # for true line numbers
                exec(compile(padding + code, page, "exec"), names)
            elif language == "sh":
                environment = os.environ | {"PYTHON": sys.executable}
                subprocess.run(["sh", "-exc", SHELL + code], env=environment, check=True)
    finally:
        texgeo.set_num_threads(None)


@pages()
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
