import csv
import io
import shutil
import subprocess
import sys
import warnings
from dataclasses import dataclass

import pytest

import texgeo
from texgeo.cli.app import run

# A child inherits the signals that its parent ignores, as a background job does SIGINT.
DEFAULT_SIGNALS = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "signal.signal(signal.SIGHUP, signal.SIG_DFL)"
)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def here(example, tmp_path, monkeypatch):
    """Work in a copy of the example files."""
    shutil.copytree(example, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def shell(here, capsys, monkeypatch):
    """Run a command in this process, and check its exit code."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # so that what --threads sets is undone

    def call(line, *more, code=0):
        with pytest.raises(SystemExit) as stop, warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            run([*line.split(), *map(str, more)])
        outcome = Outcome(stop.value.code, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    yield call
    texgeo.set_num_threads(None)


@pytest.fixture
def start(here):
    """Start a command in a process of its own, after the Python statements in ``before``."""
    started = []

    def call(line, before="pass", **options):
        program = f"{DEFAULT_SIGNALS}\n{before}\nfrom texgeo.cli.app import main\nmain()"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen([sys.executable, "-c", program, *line.split()], **options))
        return started[-1]

    yield call
    for process in started:
        with process:
            process.kill()
