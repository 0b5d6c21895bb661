"""What needs a process of its own: start-up, terminals, signals and a full disk."""

import contextlib
import os
import signal
import time
from pathlib import Path

import pytest

import texgeo

pty = pytest.importorskip("pty")
COMMANDS = ["demo", "evaluate", "train", "predict", "features", "map", "segment"]
COMMANDS += ["similar", "cluster"]
FORKED = 640  # files enough for worker processes
# A decoder that never returns, and cannot be interrupted.
STUCK_DECODER = (
    "import os, time, texgeo.workflows.features as s; "
    "s.open_raster = lambda *_, **__: time.sleep(999)"
)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_help_loads_no_heavy_library(start):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    out, modules = start("--help", before=listing).communicate()
    assert all(command in out for command in COMMANDS)
    assert "texgeo" in modules.split()
    assert not {"sklearn", "matplotlib", "scipy", "numpy", "cv2"} & set(modules.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(shell, command):
    assert f"texgeo {command}" in shell(command, "--help").out.partition("Examples:")[2]


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (MemoryError("std::bad_alloc"), "error: out of memory (std::bad_alloc); "),
        (RuntimeError("can't start\nnew thread"), "error: can't start new thread\n"),
        (KeyError(7), "error: KeyError: 7\n"),
    ],
)
def test_any_failure_gives_one_line_and_leaves_no_draft(shell, monkeypatch, error, line):
    def fail(*_):
        raise error

    monkeypatch.setattr(texgeo.WaveletGGD, "transform", lambda _, images: images and fail())
    before = snapshot()
    err = shell("features new -d ggd -o out.csv", code=1).err
    assert err.startswith(line) and err.count("\n") == 1
    assert snapshot() == before


def test_the_logs_of_libraries_stay_out_of_the_terminal(start):
    log = "import atexit, logging; atexit.register(logging.getLogger('distributed').error, 'lost')"
    assert start("--version", before=log).communicate()[1] == ""


def test_version(shell):
    assert shell("--version").out == f"texgeo {texgeo.__version__}\n"


def on_terminal(start, line, *streams):
    """Return what the terminal shows, and what went to stdout if that is not the terminal."""
    reader, writer = pty.openpty()
    process = start(line, env=os.environ | {"TERM": "xterm"}, **dict.fromkeys(streams, writer))
    os.close(writer)
    shown = b""
    with contextlib.suppress(OSError):
        while part := os.read(reader, 4096):
            shown += part
    os.close(reader)
    return shown.decode(), process.communicate()[0]


def test_a_terminal_gets_progress_and_a_table(start):
    shown, _ = on_terminal(start, "features new -d ggd", "stdout", "stderr")
    assert "Reading" in shown
    assert "-------" in shown and "path,scale_0" not in shown


def test_progress_stays_out_of_piped_output(start):
    shown, out = on_terminal(start, "features new -d ggd", "stderr")
    assert "6/6" in shown
    assert out.startswith("path,scale_0") and len(out.splitlines()) == 7


def test_a_map_shows_progress(start):
    assert "Mapping" in on_terminal(start, "map mosaic.png -o map.npy", "stderr")[0]


def test_a_closed_pipe_ends_quietly(start):
    process = start("features photos -d cooccurrence")
    assert process.stdout.read(4) == "path"
    process.stdout.close()
    assert process.stderr.read() == ""


@pytest.mark.parametrize(
    "line",
    [
        "train photos -o photos/brick/brick-00.png",
        "train labels.csv -o ./labels.csv",
        "evaluate labels.csv -o link.csv",
        "map scene.tif -o scene.tif",
        "map mosaic.png -o map.tif --preview mosaic.png",
        "features mosaic.png --regions regions.png --preview regions.png",
        "segment mosaic.png --strokes strokes.png -o strokes.png",
        "segment mosaic.png --strokes strokes.png -o out.png --save-model mosaic.png",
    ],
)
def test_an_input_is_never_overwritten(shell, line):
    rows = (f"{path},{path.parent.name}\n" for path in Path("photos").glob("*/*"))
    Path("labels.csv").write_text("path,label\n" + "".join(rows))
    Path("link.csv").symlink_to("labels.csv")
    texgeo.write_image("scene.tif", texgeo.read_image("mosaic.png"))
    before = snapshot()
    assert "is also an input" in shell(line, code=1).err
    assert snapshot() == before


@pytest.mark.parametrize(
    "line",
    [
        "train photos -m sirv -o old.texgeo",
        "features photos -o old.csv",
        "map mosaic.png -o old.npy",
        "map scene.tif -o old.tif",
    ],
)
def test_a_full_disk_leaves_the_old_output(start, line):
    name = line.split()[-1]
    Path(name).write_text("old")
    texgeo.write_image("scene.tif", texgeo.read_image("mosaic.png"))
    before = snapshot()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    process = start(line, before=f"import sys; sys.dont_write_bytecode = True; {limit}")
    err = process.communicate()[1]
    assert process.returncode == 1
    assert f"error: {name}: " in err and "Traceback" not in err
    assert snapshot() == before


def working(start, files, before="pass"):
    """Start a long job in a process group of its own, and wait for its draft."""
    line = "features -d sirv --threads 2 -o old.csv" + " mosaic.png" * files
    process = start(line, before, start_new_session=True)
    while not any(Path().glob(".texgeo-*")):
        assert process.poll() is None
        time.sleep(0.02)
    time.sleep(0.2)
    return process


@pytest.mark.parametrize(
    ("number", "files", "before"),
    [
        (signal.SIGINT, FORKED, "pass"),
        (signal.SIGTERM, FORKED, "pass"),
        (signal.SIGHUP, 500, "pass"),
        (signal.SIGINT, 500, STUCK_DECODER),
        (signal.SIGHUP, FORKED, STUCK_DECODER),
    ],
)
def test_a_signal_leaves_the_old_output(start, number, files, before):
    Path("old.csv").write_text("old")
    old = snapshot()
    process = working(start, files, before)
    os.killpg(process.pid, number)
    err = process.communicate(timeout=30)[1]  # The pipe ends only when every worker has gone.
    assert process.returncode == 128 + number
    assert err == f"error: stopped by {number.name}\n"
    assert snapshot() == old


def test_a_killed_worker_gives_one_line(start):
    kill = STUCK_DECODER.replace("time.sleep(999)", "os.kill(os.getpid(), 9)")
    old = snapshot()
    process = start("features -d sirv --threads 2 -o old.csv" + " mosaic.png" * FORKED, kill)
    err = process.communicate(timeout=30)[1]
    assert process.returncode == 1 and snapshot() == old
    assert err.startswith("error: a worker was killed") and err.count("\n") == 1


def test_workers_give_the_table_and_the_errors_of_one_thread(start, shell):
    Path("new/empty.png").touch()
    texgeo.write_image("new/dot.png", texgeo.read_image("mosaic.png")[:9, :9])
    texgeo.write_image("large.npy", texgeo.read_image("mosaic.png").repeat(5, 0))
    line = "features --tile 128" + " new" * (FORKED // 16) + " large.npy" + " new" * (FORKED // 16)
    out, err = start(f"{line} --threads 2").communicate()
    alone = shell(line, "--threads", 1, code=3)
    assert (out, sorted(err.splitlines())) == (alone.out, sorted(alone.err.splitlines()))
