"""Writes an output whole or not at all, and never over an input."""

import errno
import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_FLUSH_LAG_BYTES = 2**25
_drafts: set[Path] = set()


def check_output(
    path: PathLike, inputs: Iterable[PathLike | None] = (), suffixes: Collection[str] = ()
) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    path = Path(path)
    if suffixes and not path.name.lower().endswith(tuple(suffixes)):
        raise ValueError(f"{path}: the name of this output must end in {', '.join(suffixes)}")
    try:
        path.stat()
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"{path}: the folder {folder} does not exist; create it first")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"{path} is write-protected; choose another output")
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"{path} is not an ordinary file; choose another output")
    if any(other.exists() and path.samefile(other) for other in _with_sources(inputs)):
        raise ValueError(f"{path} is also an input; choose another output")


def _with_sources(inputs: Iterable[PathLike | None]) -> Iterator[Path]:
    """Yield each input, and the files that a VRT is made of."""
    for path in map(Path, filter(None, inputs)):
        yield path
        if path.suffix.lower() == ".vrt":
            from texgeo.io.local import check_local

            # A VRT that cannot be used is named when it is read.
            with suppress(ValueError, OSError, SyntaxError):
                yield from check_local(path)


def check_distinct(*outputs: PathLike | None) -> None:
    """Refuse two outputs of one job under one name."""
    paths = [os.path.realpath(output) for output in outputs if output]
    for path in paths:
        if paths.count(path) > 1:
            raise ValueError(f"{path} is given for two outputs; give each its own name")


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Give a temporary path that replaces ``path`` if the block ends well, and is gone if not.

    The files that described an old raster go too, since a GIS would show them with the new one.
    """
    check_output(path)
    target = Path(path).resolve()
    replaces = target.exists()
    draft = target.with_name(f".texgeo-{secrets.token_hex(8)}{Path(path).suffix}")
    _drafts.add(draft)
    try:
        draft.touch(exist_ok=False)
        if replaces:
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
    for name in {Path(path), target}:
        if name.suffix.lower() in (".tif", ".tiff", ".png"):
            for sidecar in filter(os.path.lexists, _sidecars(name, replaces)):
                sidecar.unlink()


def _sidecars(path: Path, replaces: bool) -> Iterator[Path]:
    """Yield the files that would describe ``path``, but no world file that another image uses."""
    for ending in (".ovr", ".aux.xml", ".msk", ".MSK", ".msk.ovr", ".aux"):
        yield path.with_name(path.name + ending)
    kind = path.suffix[1:].lower()
    sharers = {
        f"{kind}w": (),
        f"{kind[0]}{kind[-1]}w": ("tif", "tiff") if kind != "png" else (),
        **({"wld": ("tif", "tiff", "png", "jpg", "jpeg", "jp2", "bmp", "gif")} if replaces else {}),
    }
    for world, kinds in sharers.items():
        others = (path.with_suffix(f".{end}") for each in kinds for end in (each, each.upper()))
        if not any(other != path and other.exists() for other in others):
            yield from (path.with_suffix(f".{end}") for end in (world, world.upper()))


def write_at(descriptor: int, content: memoryview, offset: int) -> None:
    """Write all of ``content`` at ``offset``. Threads may do so at once."""
    rest = content.cast("B")
    while rest:
        written = os.pwrite(descriptor, rest, offset)
        rest, offset = rest[written:], offset + written


def start_flushing(descriptor: int, start: int, length: int) -> None:
    """Send new bytes to the disk now, so that no long wait is left for the end.

    Older bytes, which are there by now, leave the cache: reusing their pages is cheaper than
    getting fresh ones. All of them are named, since a page that a range cuts through would stay.
    """
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(descriptor, start, length, os.POSIX_FADV_DONTNEED)
        if start > _FLUSH_LAG_BYTES:
            os.posix_fadvise(descriptor, 0, start - _FLUSH_LAG_BYTES, os.POSIX_FADV_DONTNEED)


def remove_drafts() -> None:
    """Delete every unfinished output, for a process that must exit without unwinding."""
    for draft in _drafts.copy():
        draft.unlink(missing_ok=True)
