"""Runs the `python` and `sh` blocks of each page, in order, in an empty folder.

`docs-0.1.0` holds the blocks of that release's pages, which must go on running unchanged.
"""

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
RELEASED = sorted(ROOT.glob("tests/docs-0.1.0/*.md.txt"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELL = 'texgeo() { "$PYTHON" -m texgeo "$@"; }; python() { "$PYTHON" "$@"; }\n'


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in blocks if language in ("python", "sh")]


def pages(chosen):
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def is_still_shown(released):
    """Tell whether a present page starts with the same examples, and so runs them already."""
    old = examples(released)
    return any(examples(page)[: len(old)] == old for page in PAGES)


@pages([*filter(examples, PAGES), *(page for page in RELEASED if not is_still_shown(page))])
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


def test_the_cpp_page_names_every_public_header():
    page = (ROOT / "docs/cpp.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`(\w+\.hpp)`", page))
    assert named == {header.name for header in ROOT.glob("cpp/include/texgeo/*.hpp")}


@pages(PAGES)
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
