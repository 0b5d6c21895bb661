"""Threads and facts about the build."""

from typing import Any

from texgeo import _core

__version__: str = _core.config()["version"]


def set_num_threads(n: int | None) -> None:
    """Use ``n`` threads. ``None`` restores the default: ``OMP_NUM_THREADS``, or every core."""
    _core.set_num_threads(0 if n is None else n)


def get_config() -> dict[str, Any]:
    """Return what `show_config` prints."""
    return _core.config()


def show_config() -> None:
    """Print the version, the instruction set in use, the thread count and the build."""
    for name, value in get_config().items():
        print(f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}")
