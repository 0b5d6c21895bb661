"""Times one job beside its peer, and checks that the answers agree."""

import ctypes
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

import texgeo


def relative_error(ours: Any, theirs: Any) -> float:
    """Return the largest difference as a share of the peer's largest value.

    The peer may have done only the first items.
    """
    theirs = np.asarray(theirs, float)
    ours = np.asarray(ours, float)[: len(theirs)]
    return float(np.abs(ours - theirs).max() / (np.abs(theirs).max() or 1))


@dataclass
class Case:
    job: str
    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    tolerance: float
    error: Callable[[Any, Any], float] = relative_error
    target: float = 1
    """The least ratio of the peer's time to ours."""
    items: int = 1
    peer_items: int | None = None
    """Given if a slow peer does only the first items. Times are for one item."""
    threads: int = 1
    """Ours; the peer has one."""
    peer_clock: Callable[[], float] | None = None
    """Given if the peer runs in another process, and counts its own time."""


def textures(count: int, rows: int, cols: int, dtype: Any = np.uint8, seed: int = 0) -> np.ndarray:
    """Return correlated, heavy-tailed images with values from 0 to 255."""
    random = np.random.default_rng(seed)
    shape = (count, rows, cols)
    grain = gaussian_filter(random.standard_normal(shape, np.float32), (0, 1.1, 0.7))
    light = gaussian_filter(random.standard_normal(shape, np.float32), (0, 3, 3))
    values = grain / grain.std() * np.exp(0.4 * light / light.std())
    return np.clip(128 + 28 * values, 0, 255).astype(dtype)


def with_threads(count: int, function: Callable[[], Any]) -> Callable[[], Any]:
    def run() -> Any:
        texgeo.set_num_threads(count)
        return function()

    return run


def measure(
    case: Case, seconds: float, clock: Callable[[], float] = time.perf_counter
) -> dict[str, Any]:
    """Alternate the two sides for about ``seconds``, and take the median of each."""
    ours, peer = with_threads(case.threads, case.ours), with_threads(1, case.peer)
    _keep_freed_memory()
    with threadpool_limits(1):
        answer, megabytes = _with_peak_memory(ours)
        error = case.error(answer, peer())
        del answer
        our_times, peer_times = [], []
        end = time.perf_counter() + seconds
        while len(our_times) < (3 if seconds else 1) or time.perf_counter() < end:
            our_times.append(_time(ours, seconds / 40, clock))
            peer_times.append(_time(peer, seconds / 40, case.peer_clock or clock))
    our_time = statistics.median(our_times) / case.items
    peer_time = statistics.median(peer_times) / (case.peer_items or case.items)
    return {
        "job": case.job,
        "peer": case.peer_name,
        "seconds": our_time,
        "peer_seconds": peer_time,
        "ratio": peer_time / our_time,
        "target": case.target,
        "error": error,
        "agrees": bool(error <= case.tolerance),
        "peak_megabytes": megabytes,
    }


def _keep_freed_memory() -> None:
    """Stop glibc from returning pages, which slows a peer's temporaries up to tenfold."""
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def _time(function: Callable[[], Any], least: float, clock: Callable[[], float]) -> float:
    start, end, calls = clock(), time.perf_counter() + least, 0
    while calls == 0 or time.perf_counter() < end:
        function()
        calls += 1
    return (clock() - start) / calls


def _with_peak_memory(function: Callable[[], Any]) -> tuple[Any, float]:
    """Return the result, and how far the call raised resident memory, output included (Linux)."""

    def resident(field: str) -> float:
        return (
            int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
        )

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    result = function()
    return result, max(0.0, resident("VmHWM") - before)
