"""Every public name is documented in NumPy's style. test_docstrings.py runs the examples."""

import dataclasses
import doctest
import inspect
import re

import pytest

import texgeo

NAMES = [name for name in texgeo.__all__ if not name.startswith("_")]
HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)
ENTRY = re.compile(r"^[*\w][*\w, ]*(?= :|$)", re.MULTILINE)


def sections(thing):
    _, *parts = HEADING.split(inspect.cleandoc(thing.__doc__ or ""))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(section):
    return {name.strip(" *") for line in ENTRY.findall(section) for name in line.split(",")}


def is_record(thing):
    return dataclasses.is_dataclass(thing) or hasattr(thing, "_fields")


@pytest.mark.parametrize("name", NAMES)
def test_has_an_example_that_uses_it(name):
    thing = getattr(texgeo, name)
    examples = doctest.DocTestParser().get_examples(sections(thing).get("Examples", ""))
    assert not any(example.options.get(doctest.SKIP) for example in examples)
    code = "".join(example.source for example in examples)
    assert code
    assert name in code or is_record(thing)  # a record is returned by another name


@pytest.mark.parametrize("name", NAMES)
def test_describes_its_parameters_and_result(name):
    thing = getattr(texgeo, name)
    signature, parts = inspect.signature(thing), sections(thing)
    described = entries(parts.get("Parameters", "")) | entries(parts.get("Attributes", ""))
    assert {each for each in signature.parameters if each not in described} == set()
    if inspect.isfunction(thing) and signature.return_annotation not in (None, "None"):
        assert "Returns" in parts or "Yields" in parts


@pytest.mark.parametrize("name", [name for name in NAMES if inspect.isclass(getattr(texgeo, name))])
def test_methods_have_docstrings(name):
    methods = inspect.getmembers(getattr(texgeo, name), inspect.isfunction)
    ours = {key: each for key, each in methods if each.__module__.startswith("texgeo")}
    assert [key for key in ours if key[0] != "_" and not inspect.getdoc(ours[key])] == []
