"""The `dialectic` command. A failure is one line on stderr with a non-zero status."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from dialectic_mcp import __version__
from dialectic_mcp.cli import (
    demo,
    doctor,
    findings,
    hook,
    inspecting,
    install,
    record,
    replay,
    reporting,
    serve,
    settling,
    tokens,
)
from dialectic_mcp.cli.common import Config, Db, plain
from dialectic_mcp.errors import Refusal

app = typer.Typer(
    name="dialectic",
    help="Governed review for agents, on terms that are checked and followed up.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (serve, demo, inspecting, findings, settling, reporting, record, tokens, doctor, hook):
    module.register(app)
app.command(rich_help_panel="Connect a host")(install.install)
app.command(rich_help_panel="Connect a host")(install.uninstall)
app.command(rich_help_panel="Tune")(replay.replay)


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


def run(arguments: Sequence[str]) -> None:
    try:
        app(list(arguments), prog_name="dialectic")
    except Refusal as refusal:
        sys.exit(plain(" ".join(str(refusal).splitlines())))
