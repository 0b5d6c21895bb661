"""How long jobs tell their progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Wraps the steps of a job, as ``rich.progress.track`` does."""

    def __call__(self, steps: Iterable[T], /, *, total: int, description: str) -> Iterable[T]: ...


def silent(steps: Iterable[T], /, *, total: int, description: str) -> Iterable[T]:
    """Show no progress."""
    return steps
