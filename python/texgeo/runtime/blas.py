"""Holds BLAS to one thread, where it neither fights the core's threads nor varies its sums."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Condition, get_ident

from threadpoolctl import ThreadpoolController

_changed = Condition()
_holders: list[int] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS until every thread that asked has left.

    The limit belongs to the process, and threadpoolctl lets only the thread that set it lift it. So
    that thread waits for the others.
    """
    with _changed:
        limit, is_first = ExitStack(), not _holders
        if is_first:
            limit.enter_context(_blas().limit(limits=1))
        _holders.append(get_ident())
    try:
        yield
    finally:
        with _changed, limit:
            try:
                _changed.wait_for(lambda: not is_first or len(_holders) == 1)
            finally:
                _holders.remove(get_ident())
                _changed.notify_all()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
