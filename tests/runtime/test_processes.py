"""Threads, forks, signals and memory."""

import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

import texgeo
from oracles.images import texture

PRELUDE = "import numpy as np, texgeo\ntexgeo.set_num_threads(2)\nrng = np.random.default_rng(0)\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's memory accounts")


def run(code, first=""):
    result = subprocess.run(
        [sys.executable, "-c", first + PRELUDE + code], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def everything(images):
    sirv, ggd = texgeo.WaveletSIRV().transform(images), texgeo.WaveletGGD().transform(images)
    samples = np.abs(images[0]).reshape(-1, 4)
    results = [
        sirv,
        ggd,
        texgeo.WaveletGGD(method="ml").transform(images),
        texgeo.LocalBinaryPatterns().transform(images),
        texgeo.swt2(images),
        texgeo.jeffrey(sirv, sirv),
        texgeo.centroid(ggd),
        texgeo.TangentSpace().fit_transform(sirv),
        texgeo.fit_tyler(samples),
        texgeo.fit_weibull(samples.ravel()),
    ]
    return [result.tobytes() for result in results]


@pytest.fixture
def set_threads():
    yield texgeo.set_num_threads
    texgeo.set_num_threads(None)


@pytest.mark.parametrize(("count", "shape"), [(40, (32, 32)), (1, (400, 500))])
def test_results_do_not_depend_on_the_thread_count(set_threads, count, shape):
    images = np.stack([texture(shape, seed) for seed in range(count)])
    images[0, 5:20, 9] = np.nan
    set_threads(1)
    expected = everything(images)
    for threads in (2, 5):
        set_threads(threads)
        assert everything(images) == expected


def test_python_threads_and_joblib_workers_agree():
    images = np.stack([texture((32, 32), seed) for seed in range(20)])
    expected = everything(images)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(everything, [images] * 8)) == [expected] * 8
    describe = joblib.delayed(texgeo.WaveletSIRV().transform)
    results = joblib.Parallel(2)(describe(images) for _ in range(3))
    assert [result.tobytes() for result in results] == expected[:1] * 3


FORK_POOL = """
import multiprocessing
images = rng.random((200, 32, 32))
expected = texgeo.swt2(images)
with multiprocessing.get_context("fork").Pool(2) as pool:
    results = pool.map_async(texgeo.swt2, [images] * 3).get(60)
print(all(np.array_equal(result, expected) for result in [*results, texgeo.swt2(images)]))
"""


def test_a_fork_pool_works_after_a_threaded_call():
    assert run(FORK_POOL) == "True\n"


@linux_only
@pytest.mark.parametrize("mode", [os.RTLD_LOCAL, os.RTLD_GLOBAL])
def test_an_old_openmp_that_was_loaded_first_serves_and_forks(tmp_path, mode):
    """PyTorch 2.6 brings a libgomp that lacks omp_pause_resource_all, and here a copy mimics it."""
    loaded = re.search(r"/\S+/libgomp\.so\S*", run("print(open('/proc/self/maps').read())"))
    if not loaded:
        pytest.skip("texgeo does not use the system's libgomp")
    content = Path(loaded[0]).read_bytes().replace(b"omp_pause_", b"omp_other_")
    if mode == os.RTLD_GLOBAL:  # Under another name, it comes before the system's.
        content = content.replace(b"libgomp.so.1\0", b"libgomp.so.0\0")
    (old := tmp_path / "libgomp.so").write_bytes(content)
    assert run(FORK_POOL, first=f"import ctypes; ctypes.CDLL({str(old)!r}, {mode})\n") == "True\n"


def test_ctrl_c_stops_long_calls_and_leaves_the_library_usable():
    # Left alone, each call would run for minutes.
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
patch, large = rng.random((64, 64)), rng.random((1500, 1500))
describe = texgeo.WaveletSIRV(levels=4, neighborhood=(16, 16)).transform
for images in ([patch, large[:900, :900]], [large[:900, :900], patch], large):
    try:
        print("started", flush=True)
        describe(images)
    except KeyboardInterrupt:
        print(texgeo.swt2(patch).shape, flush=True)
"""
    command = [sys.executable, "-c", PRELUDE + code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            for _ in range(3):
                assert process.stdout.readline() == "started\n"
                time.sleep(0.8)
                process.send_signal(signal.SIGINT)
                sent = time.monotonic()
                assert process.stdout.readline() == "(6, 64, 64)\n"
                assert time.monotonic() - sent < 5
        finally:
            process.kill()


@linux_only
def test_input_past_a_limit_is_refused_under_a_memory_cap():
    code = """
import resource, pytest
sirv, ggd, patterns = texgeo.WaveletSIRV, texgeo.WaveletGGD, texgeo.LocalBinaryPatterns
small, huge = rng.random((32, 32)), np.broadcast_to(np.uint8(1), (10**6, 10**6))
ggd().transform(rng.random((99, 32, 32)))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, used + 2**28))
for describe in (texgeo.swt2, sirv().transform, ggd().transform, patterns().transform):
    with pytest.raises(ValueError, match="limit"):
        describe(huge)
    with pytest.raises(MemoryError):
        describe(huge[:30_000, :30_000])
for transformer in (sirv(levels=10**6), sirv(neighborhood=(10**5, 10**5)), patterns([1e9])):
    with pytest.raises(ValueError):
        transformer.transform(small)
print(sirv("db38", 12).transform(small).shape)
"""
    assert run(code) == "(36,)\n"


@linux_only
def test_memory_beyond_input_and_output_stays_small():
    code = """
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
batch = rng.integers(256, size=(4000, 64, 64), dtype=np.uint8)
transformers = [texgeo.WaveletGGD(), texgeo.LocalBinaryPatterns(), texgeo.WaveletSIRV(levels=1)]
before = peak()
for transformer in transformers:
    transformer.transform(batch)
print(peak() - before)
"""
    assert float(run(code)) < 40  # the batch's subbands alone would take 400 MB


def test_array_functions_load_neither_scikit_learn_nor_matplotlib():
    code = "import sys\ntexgeo.swt2(np.eye(9))\nprint({'sklearn', 'matplotlib'} & set(sys.modules))"
    assert run(code) == "set()\n"
