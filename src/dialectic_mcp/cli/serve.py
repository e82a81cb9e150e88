"""Running the server."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db
from dialectic_mcp.rules.errors import Refusal

HOST, PORT = "127.0.0.1", 8765

Http = Annotated[
    bool, typer.Option("--http", help="Serve /mcp, /console and /healthz over HTTP, with bearer tokens.")
]
Host = Annotated[
    str | None, typer.Option("--host", metavar="ADDRESS", help=f"Where to listen; default {HOST}.")
]
Port = Annotated[
    int | None, typer.Option("--port", metavar="PORT", help=f"Default {PORT}; 0 takes a free one.")
]
PublicNames = Annotated[
    list[str] | None,
    typer.Option("--public-name", metavar="NAME", help="A host name by which clients reach it. Repeatable."),
]


def serve(
    http: Http = False,
    host: Host = None,
    port: Port = None,
    public_names: PublicNames = None,
    db: Db = None,
    agent: AgentName = None,
    config: Config = None,
) -> None:
    """Run the MCP server: over stdio for one host, or over HTTP for a fleet.

    With --url URL it only passes a host's calls on to that remote server; `install --url` sets that up.

    Example: dialectic serve --agent builder

    Example: dialectic serve --http --port 8765 --public-name dialectic.example.com
    """
    if not http and (host or port is not None or public_names):
        raise Refusal("invalid_argument", "--host, --port and --public-name are for HTTP. Add --http.")

    with _loading():
        import anyio

        from dialectic_mcp.cli.hold_pages import HoldPages
        from dialectic_mcp.server import stdio
        from dialectic_mcp.settings import load_settings

    try:
        settings = load_settings(db, agent, config)
    except Refusal as refusal:
        if not (http or sys.stdin.isatty()):
            from dialectic_mcp.server import misconfigured

            anyio.run(misconfigured.serve, refusal)
        raise
    if http:
        from dialectic_mcp.cli.console import for_fleet
        from dialectic_mcp.server.http import serve as serve_http

        serve_http(settings, host or HOST, PORT if port is None else port, public_names or (), for_fleet)
    else:
        anyio.run(stdio.serve, settings, HoldPages().show)


@contextmanager
def _loading() -> Iterator[None]:
    """Suspend garbage collection during the imports, and exempt what they made from it.

    What is imported lives as long as the server, so looking for garbage in it only slows the start.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
