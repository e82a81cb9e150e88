"""The hook's place in the help. `__main__` runs it without loading the command line."""

from typing import Annotated

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db

HostName = Annotated[
    str | None, typer.Option("--host", metavar="HOST", help="Whose event it is; default claude-code.")
]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Connect a host")(hook)


def hook(db: Db = None, config: Config = None, agent: AgentName = None, host: HostName = None) -> None:
    """Answer one of a host's events on stdin. `install claude-code` sets this up.

    It prints nothing to let a call through, and always exits with 0.

    Example: dialectic hook --agent builder < event.json
    """
    from dialectic_mcp.hook.process import run

    given = {"--db": db, "--config": config, "--agent": agent, "--host": host}
    run([f"{flag}={value}" for flag, value in given.items() if value])
