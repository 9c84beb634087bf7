"""The list of commands, and how a run ends. The heavy parts load only when a command runs."""

import sys
from collections.abc import Callable

import typer

from .. import __version__
from ..errors import InputError, ProgramFault
from ..util.invocation import typed_command
from . import analysis, data, library, recognition
from .options import CommandWithPanels
from .printing import discard, report_to_stderr, say

COMMANDS: list[Callable[..., None]] = [
    analysis.demo,
    analysis.run,
    data.scan,
    data.extract,
    analysis.rank,
    analysis.select,
    analysis.evaluate,
    analysis.compare,
    analysis.space,
    recognition.train,
    recognition.predict,
    library.find,
    library.similar,
    library.duplicates,
    library.audit,
    library.sort,
    library.browse,
    data.features,
]

app = typer.Typer(
    help="Timbre features, feature selection and instrument recognition. Try: instrumentfs demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in COMMANDS:
    app.command(cls=CommandWithPanels)(command)
app.add_typer(data.data_sets, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"instrumentfs {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def run(arguments: list[str] | None) -> None:
    """A user's mistake, or a failing disk, ends in one line and status 2; our own fault in 1."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    with report_to_stderr(), typed_command(sys.argv[1:] if arguments is None else arguments):
        try:
            try:
                app(arguments, prog_name="instrumentfs", windows_expand_args=False)
            finally:
                sys.stdout.flush()
        except InputError as error:
            say(f"error: {error}")
            sys.exit(2)
        except ProgramFault as error:
            say(f"error: {error}")
            sys.exit(1)
        except BrokenPipeError:  # as under `| head`; every file has been written by now
            discard(sys.stdout)
            sys.exit(1)
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            say(f"error: {error.strerror or error}{place}")
            discard(sys.stdout)
            sys.exit(2)
        except Exception as error:
            error.add_note("This is a fault of the program. Please report it, with this traceback.")
            raise
