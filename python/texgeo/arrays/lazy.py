"""What the functions that accept Dask arrays share. Dask is imported only by the user."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from texgeo import _core

Result = TypeVar("Result")


def is_lazy(value: Any) -> bool:
    """Tell whether ``value`` is a Dask array."""
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def run_serially(function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Call ``function`` with the core on this thread alone, as a task in another pool should."""
    previous = _core.set_serial(True)
    try:
        return function(*args, **kwargs)
    finally:
        _core.set_serial(previous)
