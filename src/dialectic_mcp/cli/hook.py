"""The hook's place in the help. `__main__` runs it without loading the command line."""

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Connect a host")(hook)


def hook(db: Db = None, config: Config = None, agent: AgentName = None) -> None:
    """Answer one Claude Code event on stdin. `install claude-code` sets this up.

    It prints nothing to let a call through, and always exits with 0.

    Example: dialectic hook --agent builder < event.json
    """
    from dialectic_mcp.hosts.hook import run

    given = {"--db": db, "--config": config, "--agent": agent}
    run([f"{flag}={value}" for flag, value in given.items() if value])
