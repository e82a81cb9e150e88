"""The `dialectic` command. A failure is one line on stderr with a non-zero status."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from copy import copy
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperArgument, TyperOption

from dialectic_mcp import __version__
from dialectic_mcp.cli import (
    console,
    critique,
    demo,
    doctor,
    findings,
    gate,
    hook,
    inspecting,
    install,
    notify,
    project,
    pruning,
    record,
    replay,
    reporting,
    reviewer,
    reviewing,
    serve,
    settling,
    tokens,
    undo,
    watching,
    wrap,
)
from dialectic_mcp.cli.common import Config, Db, note, plain
from dialectic_mcp.rules.errors import Refusal

# What a shell reports of any tool whose reader has left.
CLOSED_PIPE = 141

# The commands by their headings in the help, in the order in which a new user needs them.
PANELS: dict[str, list[Callable[..., object]]] = {
    "Set up": [
        demo.demo,
        install.install,
        doctor.doctor,
        reviewer.reviewer,
        notify.notify,
        install.uninstall,
    ],
    "Reviews": [
        critique.critique,
        inspecting.sessions,
        inspecting.show,
        reviewing.review,
        settling.decide,
        settling.attest,
    ],
    "Step in": [
        console.console,
        inspecting.inbox,
        undo.undo,
        settling.pause,
        settling.resume,
        settling.retire,
    ],
    "Look back": [
        inspecting.activity,
        inspecting.agents,
        inspecting.agent,
        inspecting.stats,
        watching.watch,
        findings.findings,
        reporting.report,
    ],
    "This project": [project.init, project.trust, project.allow, project.off, project.on],
    "Try the rules": [gate.gate, replay.replay],
    "The record": [record.backup, record.verify, record.export, record.import_, pruning.prune],
    "Servers and hooks": [serve.serve, wrap.wrap],
}

app = typer.Typer(
    name="dialectic",
    help="Have a coding agent's work reviewed, and stop it before it destroys yours.",
    epilog="Start with `dialectic demo`, then `dialectic install HOST`. Later, `dialectic inbox` lists what needs you.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in PANELS.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_"), rich_help_panel=panel)(command)
app.command("hook", rich_help_panel="Servers and hooks", **hook.SETTINGS)(hook.hook)
app.add_typer(tokens.group, name="token", rich_help_panel="Servers and hooks")


def _value_in_help(parameter: Any, ctx: object) -> str | None:
    """Name the value that an option takes. A flag takes none, and an argument's name already says it."""
    if isinstance(parameter, TyperArgument) or parameter.is_flag:
        return None
    return str(parameter.metavar or parameter.display_type(ctx))


# Typer has no setting for this, and would print Python's types, such as <bool> and <list[Path]>.
for kind in (TyperArgument, TyperOption):
    kind.display_type_rich = _value_in_help  # type: ignore[method-assign, assignment]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"dialectic {__version__}")
        raise typer.Exit


@app.callback()
def options(
    db: Db = None,
    config: Config = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # Given before the command, these act as their environment variables do.
    for name, value in (("DIALECTIC_DB", db), ("DIALECTIC_CONFIG", config)):
        if value:
            os.environ[name] = value


def run(arguments: Sequence[str]) -> NoReturn:
    """Run one command, and exit with its status. A closed pipe ends it quietly."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _status_of(list(arguments) or ["--help"])
        sys.stdout.flush()
    except (SystemExit, OSError) as error:
        # Typer and rich each turn a closed pipe into an exit of their own.
        if isinstance(error, BrokenPipeError) or isinstance(error.__context__, BrokenPipeError):
            status = CLOSED_PIPE
        elif isinstance(error, OSError):
            status = plain(error)
        else:
            raise
        # What is still buffered cannot be written, and Python would complain of it at exit.
        sys.stdout = io.StringIO()
    sys.exit(status)


def _status_of(arguments: list[str]) -> int | str:
    """Run the command, and return its exit status or the line to fail with."""
    try:
        return _app_for(arguments[0])(arguments, prog_name="dialectic", standalone_mode=False) or 0
    except Refusal as refusal:
        return plain(" ".join(str(refusal).splitlines()))
    except typer.Abort:
        return "Stopped."
    except typer.TyperException as error:
        _explain_usage(error)
        return error.exit_code


def _app_for(first: str) -> typer.Typer:
    """Leave out the commands that are not named, since typer would prepare the options of them all."""
    named = [each for each in app.registered_commands if each.name == first]
    if not named:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = named, []
    return narrowed


def _explain_usage(error: typer.TyperException) -> None:
    message = " ".join(error.format_message().replace("Value error, ", "").split())
    # A group that was given no command has printed its help, and has no message.
    if message:
        context = getattr(error, "ctx", None)
        stop = "" if message.endswith((".", "?")) else "."
        note(f"usage: {message}{stop} See `{context.command_path if context else 'dialectic'} --help`.")
