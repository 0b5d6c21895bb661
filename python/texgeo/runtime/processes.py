"""Forked workers, for steps that hold Python's lock too long to share it among threads."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

_allowed = False
_inherited: Callable[..., Any]


def allow_forks() -> None:
    """Declare that texgeo owns this process. In a user's, another thread may hold any lock."""
    global _allowed
    _allowed = sys.platform == "linux"


def may_fork() -> bool:
    return _allowed


@contextmanager
def forked_pool(count: int, function: Callable[..., Any]) -> Iterator[Executor]:
    """Give a pool in which `call_inherited` calls ``function``, which is never pickled."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (function,))
    try:
        yield pool
    except BrokenExecutor as error:
        raise RuntimeError(
            "a worker was killed or crashed, as when memory runs out; try fewer --threads"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def call_inherited(*arguments: Any) -> Any:
    return _inherited(*arguments)


def _start(function: Callable[..., Any]) -> None:
    """Leave the terminal and its signals to the parent, and end when it does."""
    global _inherited
    _inherited = function
    gc.freeze()  # A collection would write to, and so copy, the pages of the parent's objects.
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stderr = sys.__stderr__
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
