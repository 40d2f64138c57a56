"""The `xylem` command. Each command imports the library inside its function, so that `--help` is instant."""

import signal
import sys
from typing import Annotated

import typer

from xylem_core import __version__
from xylem_core.cli import analysis, doctor, files, models
from xylem_core.cli.console import show_notes
from xylem_core.errors import XylemError, one_line

app = typer.Typer(
    name="xylem",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"xylem {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Measure vessels and growth rings in micrographs of wood."""
    show_notes(quiet)


def main() -> None:
    """Run the command line. An error that the user can act on becomes one line and exit status 1."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a job's time limit tidies up too
    try:
        app(prog_name="xylem")
    except (XylemError, OSError) as error:
        typer.echo(f"Error: {one_line(error)}", err=True)
        sys.exit(1)


# Commands, in the order of the work.
for command in (
    *(analysis.segment, analysis.suggest, analysis.measure, analysis.analyze, analysis.batch),
    *(files.export, files.report, files.import_project, files.recalibrate, files.relink),
    *(models.teach, models.train, models.evaluate, models.simulate, doctor.doctor),
):
    app.command(command.__name__.removesuffix("_project"))(command)
