import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import texgeo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def data():
    """The folder of public texture sets; tests that use it carry the mark `data`."""
    if not os.environ.get("TEXGEO_DATA"):
        pytest.skip("TEXGEO_DATA is not set")
    return Path(os.environ["TEXGEO_DATA"]).resolve()


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The folder that `texgeo demo --save-data` writes. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("example")
    texgeo.write_example_data(folder)
    return folder


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
