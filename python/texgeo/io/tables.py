"""Writes rows of results as CSV or JSON, one row at a time."""

import json
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from types import NoneType
from typing import Any, TextIO, TypeAlias

import orjson

from texgeo.io.atomic import PathLike, atomic_output, check_output

Row: TypeAlias = dict[str, Any]

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_table(rows: Iterable[Row], path: PathLike) -> None:
    """Write rows of results as CSV or JSON, whole or not at all.

    Parameters
    ----------
    rows : iterable of dict
        They share their keys. Numbers read back exactly, and NaN and None are missing values.
    path : str or Path
        It ends in ``.csv`` or ``.json``. In CSV, text that a spreadsheet would run as a formula
        gets a leading apostrophe.

    Examples
    --------
    >>> from pathlib import Path
    >>> texgeo.write_table([{"label": "=1+1", "contrast": 0.25}], "out.csv")
    >>> Path("out.csv").read_text().splitlines()
    ['label,contrast', "'=1+1,0.25"]
    """
    check_output(path, suffixes=TABLE_SUFFIXES)
    with (
        atomic_output(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        WRITERS[Path(path).suffix.lower()[1:]](rows, file)


def write_csv(rows: Iterable[Row], file: TextIO) -> None:
    for number, row in enumerate(rows):
        if number == 0:
            file.write(_csv_line(row))
        file.write(_csv_line(row.values()))


def write_json(rows: Iterable[Row], file: TextIO) -> None:
    file.write("[")
    for number, row in enumerate(rows):
        # Only the standard library can spell a file name that is not valid Unicode.
        texts = {k: orjson.Fragment(json.dumps(v)) for k, v in row.items() if type(v) is str}
        file.write((",\n" if number else "\n") + _as_json(row | texts))
    file.write("\n]\n")


WRITERS = {"csv": write_csv, "json": write_json}
TABLE_SUFFIXES = tuple(f".{name}" for name in WRITERS)


def unguard(text: str) -> str:
    """Return a CSV cell as it was before it was written."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _as_json(value: Any) -> str:
    """Spell numbers exactly, and NaN as null. `repr` would cost more than computing them."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _csv_line(values: Iterable[Any]) -> str:
    cells = []
    for kind, run in groupby(values, type):
        if issubclass(kind, float | NoneType):
            cells.append(_as_json(list(run))[1:-1].replace("null", ""))
        else:
            cells += [_csv_cell(str(value)) for value in run]
    return ",".join(cells) + "\n"


def _csv_cell(text: str) -> str:
    """Quote text as needed, after an apostrophe if a spreadsheet would run it as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
