"""Running the server."""

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Run")(serve)


def serve(db: Db = None, agent: AgentName = None, config: Config = None) -> None:
    """Run the MCP server over stdio."""
    import anyio

    from dialectic_mcp.server import stdio
    from dialectic_mcp.settings import load_settings

    anyio.run(stdio.serve, load_settings(db, agent, config))
