"""The entry point: the list of commands, and what becomes of their errors."""

import io
import logging
import sys
import warnings
from typing import Annotated

import typer

import texgeo
from texgeo.cli import evaluate, features, predict, rasters, search, segment, train
from texgeo.cli.options import Command, examples
from texgeo.cli.signals import stop_on_signals
from texgeo.cli.terminal import note, show_error
from texgeo.runtime.processes import allow_forks

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples("demo", "train photos -o model.texgeo", "predict model.texgeo new-photos"),
)
for module in (evaluate, train, predict, features, rasters, segment, search):
    for command in module.commands.registered_commands:
        command.cls = Command
    app.add_typer(module.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"texgeo {texgeo.__version__}")
        raise typer.Exit


@app.callback()
def _texgeo(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Measure, classify, segment, inspect and search images by their texture.

    Exit codes: 0 done, 1 failed, 2 wrong usage, 3 some files failed, 130 interrupted.
    """


def run(arguments: list[str] | None = None) -> None:
    """Run one command and exit. A failure gives one line, or a traceback in `python -X dev`."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        try:
            app(arguments, prog_name="texgeo")
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            show_error(error)
            sys.exit(1)


def main() -> None:
    """Set the process up, and run the command on its command line."""
    stop_on_signals()
    allow_forks()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not sys.flags.dev_mode:
        # Decoders and Dask log, with tracebacks, the failures that are raised here anyway.
        logging.disable()
    run()
