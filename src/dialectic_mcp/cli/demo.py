"""The demo command."""

import typer

from dialectic_mcp.cli.common import console


def register(app: typer.Typer) -> None:
    """Add `demo` to the "Run" panel."""
    app.command(rich_help_panel="Run", epilog="Example: dialectic demo")(demo)


def demo() -> None:
    """Show a whole review between two real servers, on a scratch database."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    import anyio

    from dialectic_mcp.cli import story

    with TemporaryDirectory(prefix="dialectic-demo-") as folder:
        anyio.run(story.tell, Path(folder), console())
