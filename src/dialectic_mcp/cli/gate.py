"""Asking what the hook would do with a command."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.arguments import text_of
from dialectic_mcp.cli.common import Config, Db, Json, print_json

if TYPE_CHECKING:
    from dialectic_mcp.hook.explaining import Explanation

Command = Annotated[
    str,
    typer.Argument(
        metavar="COMMAND",
        parser=text_of,
        help="A shell line, or mcp__SERVER__TOOL {JSON}, in quotes. It is not run.",
    ),
]
PowerShell = Annotated[bool, typer.Option("--powershell", help="Read the line as PowerShell.")]
Whole = Annotated[bool, typer.Option("--all", help="Name all that would be lost, not the first ten.")]
_HEADLINES = {
    "pass": ("Passes", "green"),
    "hold": ("Held until a review approves it", "bold red"),
    "operator_only": ("Denied to every agent", "bold red"),
}


def gate(
    command: Command,
    powershell: PowerShell = False,
    whole: Whole = False,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Say whether the hook would hold a command or a tool's call here, and why. Runs and writes nothing.

    Examples:
      dialectic gate 'git reset --hard'
      dialectic gate 'cd infra && terraform destroy' --json
      dialectic gate 'mcp__db__query {"sql": "DROP TABLE orders"}'
    """
    from dialectic_mcp.hook.explaining import explain
    from dialectic_mcp.hook.options import read_options

    flags = [f"{flag}={value}" for flag, value in (("--db", db), ("--config", config)) if value]
    found = explain(
        read_options(flags, os.environ), command, str(Path.cwd()), powershell=powershell, whole=whole
    )
    if json:
        print_json(found)
    else:
        _show(found)


def _show(found: "Explanation") -> None:
    from dialectic_mcp.cli.pages.layout import Page, one_line

    page = Page()
    page.line(_HEADLINES[found.answer], ": ", (found.command, "bold"))
    fields = {
        "Folder": found.folder,
        "Why": found.why,
        "Listed as": "\n".join(found.patterns),
        "Would lose": "\n".join(map(one_line, found.lost)),
        "Unless": "The agent alone has changed these files." if found.unless_own_files else None,
        "Safe way": found.safe_way,
    }
    for label, text in fields.items():
        page.field(label, text, indent=2)
