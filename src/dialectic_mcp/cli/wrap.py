"""The relay's place in the help. `__main__` runs it without loading the command line."""

from typing import Annotated

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="The server's name: its tools are called mcp__NAME__TOOL.")
]
Command = Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What starts the server.")]


def wrap(name: Name, command: Command, db: Db = None, config: Config = None, agent: AgentName = None) -> None:
    """Run another MCP server with its tool calls judged, for a host that has no hooks.

    `install claude-desktop --wrap` sets this up. All other messages pass unchanged.

    Example: dialectic wrap files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
    """
    from dialectic_mcp.wrap.process import run

    given = {"--db": db, "--config": config, "--agent": agent}
    flags = [f"{flag}={value}" for flag, value in given.items() if value]
    raise typer.Exit(run(["wrap", name, *flags, "--", *command]))
