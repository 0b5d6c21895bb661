"""Reads a table of paths, labels and groups, as people and spreadsheets save it."""

import codecs
import csv
import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from texgeo.io.tables import unguard

_SUFFIXES = (".csv", ".tsv", ".txt")
_MAX_BYTES = 2**28
_HEADER_ROWS = 50
_PATH_HEADERS = ("path", "filepath", "imagepath", "file", "filename", "image")
_LABEL_HEADERS = ("label", "class", "classname", "category")
_GROUP_HEADERS = ("group", "patient", "specimen")


class _Row(NamedTuple):
    line: int
    name: str
    label: str
    groups: dict[str, str]
    """The cell of each column of groups, by its header."""


def read_table(table: Path, group: str | None) -> tuple[dict[Path, str], dict[Path, str] | None]:
    """Return the label of each file, and its group if the table gives groups."""
    rows = list(_rows(table, group))
    headers = {header: None for row in rows for header, cell in row.groups.items() if cell or group}
    labels: dict[Path, str] = {}
    memberships: list[tuple[Path, str, str]] = []
    listing = cache(_by_folded_name)
    for line, name, label, groups in rows:
        where = f"{table}, line {line}"
        if not name or not label:
            empty = "label" if name else "path"
            raise ValueError(f"{where}: the {empty} is empty; fill it in, or delete the row")
        path = _locate(table.parent / name.replace("\\", "/"), listing)
        if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a name that is too long)
            raise ValueError(
                f"{where}: there is no file {name!r}; paths start from the table's folder"
            )
        if labels.setdefault(path, label) != label:
            raise ValueError(f"{where}: {name!r} is labelled both {labels[path]!r} and {label!r}")
        for header in headers:
            if not groups[header]:
                raise ValueError(
                    f"{where}: {header!r} is empty; fill it in, or rename the column if the "
                    "images are not to be kept together by it"
                )
            memberships.append((path, header, groups[header]))
    return labels, _join_groups(memberships) if memberships else None


def as_label(text: str) -> str:
    """Make one class of labels that look the same: any space is a plain one."""
    return re.sub(r"\s", " ", re.sub("[\0\u200b\ufeff]", "", _composed(text))).strip()


def _join_groups(memberships: list[tuple[Path, str, str]]) -> dict[Path, str]:
    """Put files that share a value in any column, in any letter case, into one group."""
    leaders: dict[object, object] = {}

    def leader(member: object) -> object:
        while (above := leaders.setdefault(member, member)) != member:
            leaders[member] = member = leaders.setdefault(above, above)
        return member

    for path, header, value in memberships:
        leaders[leader(path)] = leader((header, value.casefold()))
    names: dict[object, str] = {}
    for path, header, value in memberships:
        if header == memberships[0][1]:
            names[leader(path)] = min(value, names.get(leader(path), value))
    return {path: names[leader(path)] for path, _, _ in memberships}


def _rows(table: Path, group: str | None) -> Iterator[_Row]:
    """Yield the rows below the header."""
    text = _read_text(table)
    for delimiter in ",;\t|":
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for header in reader:
                keys = [_key(cell) for cell in header]
                paths, labels = _find(keys, _PATH_HEADERS), _find(keys, _LABEL_HEADERS)
                if (paths and labels) or reader.line_num > _HEADER_ROWS:
                    break
            else:
                continue
            if not (paths and labels):
                continue
            columns = _group_columns(table, header, group)
            for row in reader:
                cells = [unguard(cell.strip()) for cell in row] + [""] * len(header)
                if any(cells[len(header) :]):
                    raise ValueError(
                        f"{table}, line {reader.line_num}: more cells than the header has; "
                        f"put quotes around text that holds {delimiter!r}"
                    )
                if any("\n" in cells[n] and delimiter in cells[n] for n in (paths[0], labels[0])):
                    raise ValueError(
                        f"{table}, line {reader.line_num} or above: a quotation mark joins several "
                        "rows into one cell; close or remove it"
                    )
                if any(cells) and row != header:
                    groups = {header[n].strip(): as_label(cells[n]) for n in columns}
                    yield _Row(reader.line_num, cells[paths[0]], as_label(cells[labels[0]]), groups)
            return
        except csv.Error as error:
            raise ValueError(f"{table}, line {reader.line_num}: {error}") from error
    raise ValueError(f"{table} has no header row that names both columns, 'path' and 'label'")


def _read_text(table: Path) -> str:
    if table.suffix.lower() not in _SUFFIXES or table.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{table} is not a folder or a CSV table under 256 MB; save it as CSV")
    content = table.read_bytes()
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in content[:2]:  # UTF-16 without its mark
        encodings = []
    else:
        encodings = ["utf-8-sig"] + ["cp1252"] * (not content.startswith(codecs.BOM_UTF8))
    for encoding in encodings:
        try:
            return content.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise ValueError(f'{table} is not valid UTF-8 or Windows-1252 text; save it as "CSV UTF-8"')


def _group_columns(table: Path, header: list[str], group: str | None) -> list[int]:
    keys = [_key(cell) for cell in header]
    if group is None:
        keys = [key.removesuffix("id") for key in keys]
        # Sites are few and hold many patients, so a site counts only if nothing finer is given.
        return _find(keys, _GROUP_HEADERS) or _find(keys, ("site",))
    if group and _key(group) not in keys:
        raise ValueError(f"{table} has no column {group!r}, only: {', '.join(header)}")
    return _find(keys, (group,)) if group else []


def _find(keys: list[str], names: tuple[str, ...]) -> list[int]:
    return [keys.index(key) for key in map(_key, names) if key in keys]


def _key(header: str) -> str:
    """Spell a header without its case, punctuation or plural."""
    return re.sub(r"[\W_]", "", _composed(header)).lower().removesuffix("s")


def _locate(path: Path, listing: Callable[[Path], dict[str, list[Path]]]) -> Path:
    """Find a path typed on a system that ignores letter case, if only one file can be meant."""
    if os.path.lexists(path) or path.parent == path:
        return path
    matches = listing(_locate(path.parent, listing)).get(_composed(path.name).casefold(), [])
    return matches[0] if len(matches) == 1 else path


def _by_folded_name(folder: Path) -> dict[str, list[Path]]:
    names: dict[str, list[Path]] = {}
    for path in folder.iterdir() if os.path.lexists(folder) and folder.is_dir() else ():
        names.setdefault(_composed(legible(path.name)).casefold(), []).append(path)
    return names


def legible(name: str) -> str:
    """Return a file's name as text. One that is not UTF-8 comes from an older, Latin-1 system."""
    name = os.fsencode(name).decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)


def _composed(text: str) -> str:
    """Spell accents one way, since macOS splits them from their letters in file names."""
    return unicodedata.normalize("NFC", text)
