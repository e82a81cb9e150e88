"""The hook's place in the help. `__main__` runs it without loading the command line."""

from typing import Annotated

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db

HostName = Annotated[
    str | None, typer.Option("--host", metavar="HOST", help="Whose event it is; default claude-code.")
]
Url = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", help="A remote server, as its MCP clients name it; or DIALECTIC_URL."
    ),
]
AllowHttp = Annotated[
    bool, typer.Option("--allow-http", help="Let the token travel over plain HTTP beyond this machine.")
]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Connect a host")(hook)


def hook(
    db: Db = None,
    config: Config = None,
    agent: AgentName = None,
    host: HostName = None,
    url: Url = None,
    allow_http: AllowHttp = False,
) -> None:
    """Answer one of a host's events on stdin. `install claude-code` sets this up.

    It prints nothing to let a call through, and always exits with 0.

    Example: dialectic hook --agent builder < event.json
    """
    from dialectic_mcp.hook.process import run

    given = {"--db": db, "--config": config, "--agent": agent, "--host": host, "--url": url}
    arguments = [f"{flag}={value}" for flag, value in given.items() if value]
    run([*arguments, "--allow-http"] if allow_http else arguments)
