"""Threads and facts about the build."""

from typing import Any

from texgeo import _core

__version__: str = _core.config()["version"]


def set_num_threads(n: int | None) -> None:
    """Set the number of threads for the whole process. No result depends on it.

    Parameters
    ----------
    n : int or None
        ``None`` restores the default: ``OMP_NUM_THREADS``, or every core.

    Examples
    --------
    >>> texgeo.set_num_threads(1)
    >>> texgeo.get_config()["threads"]
    1
    >>> texgeo.set_num_threads(None)
    """
    _core.set_num_threads(0 if n is None else n)


def get_config() -> dict[str, Any]:
    """Return facts about the build and the processor.

    Returns
    -------
    dict
        ``version``, ``compiler``, ``openmp``, ``threads``, the ``instruction_set`` in use, and the
        ``instruction_sets`` that this processor can run.

    Examples
    --------
    >>> "baseline" in texgeo.get_config()["instruction_sets"]
    True
    """
    return _core.config()


def show_config() -> None:
    """Print what `get_config` returns, as for a bug report.

    Examples
    --------
    >>> texgeo.show_config()
    version: ...
    instruction set: ...
    """
    for name, value in get_config().items():
        print(f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}")
