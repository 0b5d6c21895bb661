"""Sphinx's settings. In the checkout, `sphinx-build -W -c docs . build/site` builds the site.

The README is the front page and its table of pages is the menu, so a page that the table lacks
is a warning. The API reference comes from `texgeo.__all__`.
"""

import inspect
import re
import shutil
from pathlib import Path

import texgeo

project, release = "texgeo", texgeo.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build*"]
myst_heading_anchors = 3
default_role = "literal"
autosummary_generate = False
autodoc_typehints = "none"  # the docstrings give the types, with their shapes
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]  # several names may share an entry
napoleon_use_param = napoleon_use_rtype = False
add_module_names = False
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_title = f"texgeo {release}"
html_show_copyright = html_copy_source = False
html_show_search_summary = False  # a browser may not fetch the pages from a disk

# The reference's sections, by the sub-package that defines a name.
SUBJECTS = {
    "Classifier, segmenter and defect detector": "estimators",
    "Descriptors": "descriptors",
    "Grey-level features": "greylevel",
    "Wavelet signatures": "wavelets",
    "Tangent kernel": "tangent_kernel",
    "Evaluation": "evaluation",
    "Jobs from files to files": "workflows",
    "Reading and writing": "io",
    "Images": "images",
    "Threads and the build": "runtime",
}


def menu(readme):
    """Return a table of contents for each row of the README's table of pages."""
    manual = readme.partition("\n## Manual\n")[2].partition("\n## ")[0]
    text = ""
    for caption, links in re.findall(r"^\| (.+?) \| (.*\]\(.*) \|$", manual, re.MULTILINE):
        pages = re.findall(r"\[([^]]+)\]\(([^)]+)\.md\)", links)
        lines = "".join(f"{title[0].upper()}{title[1:]} <{page}>\n" for title, page in pages)
        text += f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{lines}```\n"
    return text


def reference():
    """Return a summary and then the docstring of each public name, by subject."""
    names = {package: [] for package in SUBJECTS.values()}
    for name in sorted(set(texgeo.__all__) - {"__version__"}, key=str.lower):
        names[getattr(texgeo, name).__module__.split(".")[1]].append(name)
    text = ""
    for title, package in SUBJECTS.items():
        lines = [".. currentmodule:: texgeo", "", ".. autosummary::", "   :signatures: none", ""]
        lines += [f"   {name}" for name in names[package]]
        for name in names[package]:
            if inspect.isclass(getattr(texgeo, name)):
                lines += ["", f".. autoclass:: {name}", "   :members:", "   :inherited-members:"]
            else:
                lines += ["", f".. autofunction:: {name}"]
        text += "\n".join([f"\n## {title}\n", "```{eval-rst}", *lines, "```\n"])
    return text


def complete_page(app, page, source):
    if page == root_doc:
        source[0] += menu(source[0])
    elif page == "docs/api":
        source[0] += reference()


def skip_foreign_member(app, kind, name, member, skip, options):
    """Leave out what a class inherits from other libraries, and the attributes that it lists."""
    function = member.fget if isinstance(member, property) else member
    return skip or not (inspect.isfunction(function) and function.__module__.startswith("texgeo"))


def write_index(app, error):
    if error is None and app.builder.name == "html":
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", complete_page)
    app.connect("autodoc-skip-member", skip_foreign_member)
    app.connect("build-finished", write_index)
