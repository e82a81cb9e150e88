"""Options and output that the commands share. Nothing heavy is imported until a command runs."""

import json
import re
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from dialectic_mcp.service.core import Service

Db = Annotated[
    str | None,
    typer.Option("--db", metavar="PATH|URL", help="SQLite file or PostgreSQL URL (or DIALECTIC_DB)."),
]
Config = Annotated[
    str | None, typer.Option("--config", metavar="FILE", help="TOML settings (or DIALECTIC_CONFIG).")
]
AgentName = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="The agent to speak for (or DIALECTIC_AGENT).")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]

# Control characters but the line feed, and the marks that break or reorder lines.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Spell out control characters, so that the text cannot steer a terminal."""
    lines = str(text).replace("\r\n", "\n").expandtabs(4)
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), lines)


def note(text: object) -> None:
    """Print one line on stderr, after whatever has been printed."""
    sys.stdout.flush()
    print(plain(" ".join(str(text).splitlines())), file=sys.stderr)


def console(*, stderr: bool = False) -> "Console":
    """Make a console that reads no markup or emoji codes in what it prints."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    """Print a value as indented JSON, without the fields of models that are None."""
    from pydantic_core import to_jsonable_python

    json.dump(to_jsonable_python(value, exclude_none=True), sys.stdout, indent=2)
    print()


def open_service(db: str | None, config: str | None, *, create: bool = False) -> "Service":
    """Open the service on the chosen database. Without `create`, a named file must exist."""
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.settings import load_settings

    return Service(load_settings(db=db, config=config), create=create)
