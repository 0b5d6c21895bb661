"""Everything that the commands show: tables, progress, warnings and errors."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import typer

from texgeo.io.atomic import check_output
from texgeo.io.tables import TABLE_SUFFIXES, WRITERS, Row, write_table
from texgeo.runtime.progress import Progress, silent

T = TypeVar("T")


def printable(text: object) -> str:
    """Spell out control characters, so that a file's name cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def note(message: object) -> None:
    with suppress(OSError):  # The terminal may have hung up.
        print(printable(message), file=sys.stderr)


def show_error(error: BaseException) -> None:
    """Give the cause in one line."""
    cause = " ".join(str(error).splitlines())
    if isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        cause = f"out of memory ({cause or 'an allocation failed'}); use --tile or fewer --threads"
    elif not isinstance(error, ValueError | TypeError | OSError | ImportError | RuntimeError):
        cause = f"{type(error).__name__}: {cause}"
    note(f"error: {cause}")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show progress on stderr if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    with progress.Progress(
        *progress.Progress.get_default_columns(),
        progress.MofNCompleteColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bars:

        def track(steps: Iterable[T], /, *, total: int, description: str) -> Iterable[T]:
            return bars.track(steps, total=total, description=description)

        yield track


class Failures:
    """Shows each file that could not be used, and remembers to fail at the end."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: Exception) -> None:
        self.count += 1
        show_error(error)

    def guard(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Stop before an empty table replaces an old output."""
        row = None
        for row in rows:
            yield row
        if row is None and self.count:
            raise typer.Exit(1)

    def finish(self) -> None:
        if self.count:
            note(f"{self.count} error(s); the other files are done")
            raise typer.Exit(3)


def tabulate(
    job: Callable[..., Iterable[Row]],
    inputs: list[Path],
    output: Path | None,
    form: str | None,
) -> None:
    """Write the rows of a ``job`` that takes ``on_error`` and ``progress``."""
    check_table(output, form, inputs)
    failures = Failures()
    with progress_bars() as progress:
        emit(failures.guard(job(on_error=failures, progress=progress)), output, form)
    failures.finish()


def check_table(output: Path | None, form: str | None, inputs: Iterable[Path]) -> None:
    """Refuse, before the work, what `emit` could not write."""
    if output:
        check_output(output, inputs, TABLE_SUFFIXES)
        if form and output.suffix.lower() != f".{form}":
            raise ValueError(f"--format {form} disagrees with the name {output}; give only one")


def emit(rows: Iterable[Row], output: Path | None, form: str | None) -> None:
    """Write ``rows`` to ``output``; or to stdout, as a table for people and as CSV for programs."""
    if output:
        write_table(rows, output)
        return
    form = form or ("table" if sys.stdout.isatty() else "csv")
    if form == "table":
        _print_table(list(rows))
    else:
        WRITERS[form](rows, sys.stdout)


def _print_table(rows: list[Row]) -> None:
    """Pad columns without cutting or wrapping them, so that every path stays whole."""
    from rich.cells import cell_len

    if not rows:
        return
    lines = [list(map(printable, rows[0])), *([*map(_cell, row.values())] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    on_left = [isinstance(value, str) for value in rows[0].values()]
    for line in lines:
        gaps = (" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
        cells = zip(line, gaps, on_left, strict=True)
        print("  ".join(text + gap if left else gap + text for text, gap, left in cells).rstrip())


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 5e-4 else f"{value:.0e}"
    return printable(value)
