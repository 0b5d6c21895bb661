"""Writes rows of results as CSV or JSON, one row at a time."""

import csv
import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from texgeo.files.atomic import PathLike, atomic_output, check_output

Row: TypeAlias = dict[str, Any]

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_table(rows: Iterable[Row], path: PathLike) -> None:
    """Write ``rows``, which share their keys, to a ``.csv`` or ``.json`` file, atomically."""
    check_output(path, suffixes=TABLE_SUFFIXES)
    with (
        atomic_output(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        WRITERS[Path(path).suffix.lower()[1:]](rows, file)


def write_csv(rows: Iterable[Row], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(map(_guard, row))
        writer.writerow([_guard(v) if isinstance(v, str) else _finite(v) for v in row.values()])


def write_json(rows: Iterable[Row], file: TextIO) -> None:
    file.write("[")
    for number, row in enumerate(rows):
        file.write(",\n" if number else "\n")
        file.write(json.dumps({name: _finite(value) for name, value in row.items()}))
    file.write("\n]\n")


WRITERS = {"csv": write_csv, "json": write_json}
TABLE_SUFFIXES = tuple(f".{name}" for name in WRITERS)


def unguard(text: str) -> str:
    """Return a CSV cell as it was before it was written."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = text.replace("\r", "\n")  # The writer quotes only its own line end.
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
