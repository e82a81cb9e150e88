"""`dialectic console`: the operator's pages, on this machine."""

from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, note, open_service, plain
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    import socket

    from dialectic_mcp.server.http_names import Names
    from dialectic_mcp.server.runtime import Runtime
    from dialectic_mcp.web.console.app import Console

PORT = 8764

Port = Annotated[
    int | None,
    typer.Option("--port", metavar="PORT", help=f"0 takes a free one. Default: {PORT}, if it is free."),
]
NoOpen = Annotated[bool, typer.Option("--no-open", help="Only print the link; open no browser.")]


def console(port: Port = None, no_open: NoOpen = False, db: Db = None, config: Config = None) -> None:
    """See what needs you and settle it, in a live page. The link that it prints signs you in, once.

    Examples:
      dialectic console
      dialectic console --port 0 --no-open
    """
    import asyncio

    from dialectic_mcp.notify.notifier import notifying
    from dialectic_mcp.server import http_process
    from dialectic_mcp.server.http_names import Names
    from dialectic_mcp.server.runtime import Runtime
    from dialectic_mcp.web.console.app import Console
    from dialectic_mcp.web.console.entrances import OneTimeLink

    with open_service(db, config, create=db is None) as service, _listen(port) as listener:
        runtime = Runtime(service.settings, service)
        entrance = OneTimeLink(listener.getsockname()[1])
        pages = Console(runtime, Names(()), entrance, plain)

        def started() -> None:
            print(entrance.link, flush=True)
            note("This link signs one browser in, once. Ctrl-C stops the console.")
            if not no_open:
                _open_browser(entrance.link)

        with notifying(service.settings, lambda: service):
            asyncio.run(http_process.run(pages, listener, started, pages.release))


def for_fleet(runtime: "Runtime", names: "Names") -> "Console":
    """Make the console of `serve --http`, which operators' tokens open."""
    from dialectic_mcp.web.console.app import Console
    from dialectic_mcp.web.console.entrances import OperatorTokens

    return Console(runtime, names, OperatorTokens(runtime), plain)


def _listen(port: int | None) -> "socket.socket":
    """Listen on loopback. With no port asked for, any free one will do in place of the usual."""
    from dialectic_mcp.server.http_process import listen

    try:
        return listen("127.0.0.1", PORT if port is None else port, "--port")
    except Refusal:
        if port is not None:
            raise
        return listen("127.0.0.1", 0, "--port")


def _open_browser(link: str) -> None:
    """Open the link without waiting: some browsers return only once they are closed."""
    import threading
    import webbrowser

    threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
