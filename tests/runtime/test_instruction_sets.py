"""Runs the tests that are marked `kernel` again on each narrower instruction set."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import texgeo

CONFIG = texgeo.get_config()


def run_with(isa, *arguments):
    environment = {**os.environ, "TEXGEO_ISA": isa}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "isa", [isa for isa in CONFIG["instruction_sets"] if isa != CONFIG["instruction_set"]]
)
def test_kernels_match_their_oracles(isa):
    shown = run_with(isa, "-c", "import texgeo; texgeo.show_config()")
    assert f"instruction set: {isa}\n" in shown.stdout
    result = run_with(isa, "-m", "pytest", "-q", "-m", "kernel", str(Path(__file__).parents[1]))
    assert result.returncode == 0, result.stdout


def test_unknown_instruction_set_is_refused():
    assert "TEXGEO_ISA is 'mmx'" in run_with("mmx", "-c", "from texgeo import *").stderr
