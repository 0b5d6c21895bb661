"""Writes an output whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_drafts: set[Path] = set()


def check_output(
    path: PathLike, inputs: Iterable[PathLike | None] = (), suffixes: Collection[str] = ()
) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    path = Path(path)
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"{path}: the name of this output must end in {', '.join(suffixes)}")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"{path}: the folder {folder} does not exist; create it first")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"{path} is write-protected; choose another output")
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"{path} is not an ordinary file; choose another output")
    if any(other and Path(other).exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is also an input; choose another output")


def check_distinct(*outputs: PathLike | None) -> None:
    """Refuse two outputs of one job under one name."""
    paths = [Path(output).resolve() for output in outputs if output]
    for path in paths:
        if paths.count(path) > 1:
            raise ValueError(f"{path} is given for two outputs; give each its own name")


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Give a temporary path that replaces ``path`` if the block ends well, and is gone if not."""
    check_output(path)
    target = Path(path).resolve()
    draft = target.with_name(f".texgeo-{secrets.token_hex(8)}{Path(path).suffix}")
    _drafts.add(draft)
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, str(draft)) or isinstance(error, ConnectionError):
            raise
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
        _drafts.remove(draft)


def remove_drafts() -> None:
    """Delete every unfinished output, for a process that must exit without unwinding."""
    for draft in _drafts.copy():
        draft.unlink(missing_ok=True)
