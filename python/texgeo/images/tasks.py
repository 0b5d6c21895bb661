"""Runs tasks on threads or on a Dask cluster, in order, and only a little ahead of their use."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from texgeo.images.lazy import run_on_threads, run_serially
from texgeo.runtime.config import get_config

Item = TypeVar("Item")
T = TypeVar("T")

_CONNECT_SECONDS = 10


def side_by_side(
    function: Callable[[Item], T],
    items: Iterable[Item],
    count: int | None = None,
    *,
    at_once: int | None = None,
    threads_each: int | None = None,
) -> Iterator[T]:
    """Yield ``function`` of each item, with one thread an item.

    Items that are too few to keep the threads busy take turns, and the kernels share each among
    the threads. Give their ``count`` if ``items`` has no length.

    To bound memory, no more than ``at_once`` items run, and these divide the threads among them,
    up to ``threads_each``.
    """
    threads = get_config()["threads"]
    share = -(-threads // (at_once or threads))
    workers, share = threads // share, min(share, threads_each or share)
    count = len(items) if isinstance(items, Sized) else count
    if workers == 1 or (count is not None and count < 2 * workers):
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, "texgeo-task")
    try:
        tasks = (partial(function, item) for item in items)
        futures = ((0, pool.submit(run_on_threads, share, task)) for task in tasks)
        yield from in_order(futures, 2 * workers)
    finally:
        pool.shutdown(cancel_futures=True)  # no task may outlive a file that it uses


def on_cluster(tasks: Iterable[Callable[[], T]], client: Any) -> Iterator[T]:
    """Yield the result of each task, computed by one thread of a Dask ``client``'s workers."""
    from distributed.comm.core import CommClosedError

    address = client.scheduler.address
    try:
        if not (threads := sum(client.nthreads().values())):
            warnings.warn("the scheduler has no workers; waiting for one", stacklevel=2)
        futures = ((0, client.submit(run_serially, task, pure=False)) for task in tasks)
        yield from in_order(futures, 2 * max(threads, 1))
    except Exception as error:
        if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
            raise ConnectionError(f"the scheduler at {address} stopped; start it again") from error
        raise


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """Give a Dask client for a scheduler's address; pass a client, or None, through."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not find_spec("distributed"):
        raise ModuleNotFoundError("a scheduler needs Dask; install texgeo[dask]")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(
            f"no scheduler answers at {scheduler}; start one with `dask scheduler`, "
            "or leave out --scheduler"
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # One tile of wide pixels.
        yield client


def in_order(
    futures: Iterable[tuple[int, "Future[T]"]], ahead: int, most_bytes: int = 0
) -> Iterator[T]:
    """Yield the results of ``futures``, each given with the bytes that it holds until then.

    They are drawn at most ``ahead`` before their use, and only one beyond ``most_bytes``.
    """
    pending: deque[tuple[int, Future[T]]] = deque()
    held = 0
    for entry in futures:
        pending.append(entry)
        held += entry[0]
        while len(pending) > ahead or (held > most_bytes and len(pending) > 1):
            held -= pending[0][0]
            yield pending.popleft()[1].result()
    while pending:
        yield pending.popleft()[1].result()
