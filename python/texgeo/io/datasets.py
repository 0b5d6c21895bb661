"""Finds image files and their labels, in folders and in tables."""

import csv
import errno
import io
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bs4.dammit import UnicodeDammit

from texgeo.io.atomic import PathLike
from texgeo.io.formats import IMAGE_SUFFIXES
from texgeo.io.tables import unguard

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_MAX_TABLE_BYTES = 2**28
_HEADER_ROWS = 50
_PATH_HEADERS = ("path", "filepath", "imagepath", "file", "filename", "image")
_LABEL_HEADERS = ("label", "class", "classname", "category")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir")
_UNREAD_SUFFIXES = frozenset(
    {".heic", ".heif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".dcm", ".exr", ".psd"}
)


@dataclass(frozen=True)
class Dataset:
    """Image files and their labels, ordered by label and then by path."""

    paths: list[Path]
    labels: list[str]


def find_images(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return the files given, and the images at any depth in the folders given, in a stable order.

    Hidden files and folders, and files of other types, are passed over.
    """
    paths: list[Path] = []
    for source in map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources):
        if not source.is_dir():
            paths.append(source)
            continue
        files = [(path.suffix.lower(), path) for path in _walk(source, ())]
        if unread := [path for suffix, path in files if suffix in _UNREAD_SUFFIXES]:
            warnings.warn(
                f"{len(unread)} picture(s) of a format that is not read are passed over, such as "
                f"{unread[0]}; convert them to PNG or TIFF",
                stacklevel=2,
            )
        found = [path for suffix, path in files if suffix in IMAGE_SUFFIXES]
        if not found:
            raise ValueError(f"{source} holds no image ({', '.join(sorted(IMAGE_SUFFIXES))})")
        paths += found
    return paths


def read_dataset(source: PathLike | Dataset, *, file_classes: bool = False) -> Dataset:
    """Read a folder with one sub-folder a class, or a table with columns ``path`` and ``label``.

    With ``file_classes``, a folder without sub-folders holds one class a file.
    """
    if isinstance(source, Dataset):
        return source
    source = Path(source)
    if not source.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(source))
    labels = _read_folder(source, file_classes) if source.is_dir() else _read_table(source)
    classes = set(labels.values())
    if not classes:
        raise ValueError(f"{source} lists no image; add a row for each below the header")
    if len({name.casefold() for name in classes}) < len(classes):
        warnings.warn(
            f"{source}: labels that differ only in case are separate classes", stacklevel=2
        )
    paths = sorted(labels, key=lambda path: (labels[path], path.parts))
    return Dataset(paths, [labels[path] for path in paths])


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        path = folder / entry.name
        if entry.is_dir():
            yield from _walk(path, (*ancestors, real))
        else:
            yield path


def _read_folder(folder: Path, file_classes: bool) -> dict[Path, str]:
    paths, depth = find_images(folder), len(folder.parts)
    labels = {path: _as_label(path.parts[depth]) for path in paths if len(path.parts) > depth + 1}
    if not labels and file_classes:
        return {path: _as_label(path.stem) for path in paths}
    if not labels:
        raise ValueError(
            f"{folder} has no sub-folders of images; make one a class, give a table of paths and "
            "labels, or cut each file into tiles (--tile) as a class of its own"
        )
    if loose := [path for path in paths if path not in labels]:
        warnings.warn(
            f"{len(loose)} image(s) outside the class folders are not used, such as {loose[0]}",
            stacklevel=3,
        )
    return labels


def _read_table(table: Path) -> dict[Path, str]:
    labels: dict[Path, str] = {}
    listing = cache(_by_folded_name)
    for line, name, label in _table_rows(table):
        where = f"{table}, line {line}"
        if not name or not label:
            raise ValueError(f"{where}: the {'label' if name else 'path'} is empty; fill it in")
        path = _locate(table.parent / name.replace("\\", "/"), listing)
        if not path.is_file():
            raise ValueError(
                f"{where}: there is no file {name!r}; paths start from the table's folder"
            )
        if labels.setdefault(path, label) != label:
            raise ValueError(f"{where}: {name!r} is labelled both {labels[path]!r} and {label!r}")
    return labels


def _table_rows(table: Path) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, path and label of each row below the header."""
    if table.suffix.lower() not in _TABLE_SUFFIXES or table.stat().st_size > _MAX_TABLE_BYTES:
        raise ValueError(f"{table} is not a folder or a CSV table under 256 MB; save it as CSV")
    text = UnicodeDammit(table.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for delimiter in ",;\t|":
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for header in reader:
                if columns := _find_columns(header):
                    for row in reader:
                        cells = [unguard(cell.strip()) for cell in row] + [""] * len(header)
                        if any(cells[len(header) :]):
                            raise ValueError(
                                f"{table}, line {reader.line_num}: more cells than the header "
                                f"has; put quotes around text that holds {delimiter!r}"
                            )
                        if any(cells) and row != header:
                            yield reader.line_num, cells[columns[0]], _as_label(cells[columns[1]])
                    return
                if reader.line_num > _HEADER_ROWS:
                    break
        except csv.Error as error:
            raise ValueError(f"{table}, line {reader.line_num}: {error}") from error
    raise ValueError(f"{table} has no header row that names both columns, 'path' and 'label'")


def _find_columns(header: list[str]) -> tuple[int, ...] | None:
    names = [re.sub(r"[\W_]", "", cell).lower().removesuffix("s") for cell in header]
    found = [
        [names.index(name.removesuffix("s")) for name in known if name.removesuffix("s") in names]
        for known in (_PATH_HEADERS, _LABEL_HEADERS)
    ]
    return tuple(columns[0] for columns in found) if all(found) else None


def _locate(path: Path, listing: Callable[[Path], dict[str, list[Path]]]) -> Path:
    """Find a path typed on a system that ignores letter case, if only one file can be meant."""
    if path.exists() or path.parent == path:
        return path
    matches = listing(_locate(path.parent, listing)).get(_composed(path.name).casefold(), [])
    return matches[0] if len(matches) == 1 else path


def _by_folded_name(folder: Path) -> dict[str, list[Path]]:
    names: dict[str, list[Path]] = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        names.setdefault(_composed(path.name).casefold(), []).append(path)
    return names


def _as_label(text: str) -> str:
    """Make one class of labels that look the same: any space is a plain one."""
    return re.sub(r"\s", " ", re.sub("[\0\u200b\ufeff]", "", _composed(text))).strip()


def _composed(text: str) -> str:
    """Spell accents one way, since macOS splits them from their letters in file names."""
    return unicodedata.normalize("NFC", text)
