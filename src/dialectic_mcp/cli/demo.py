"""The demo command."""

import typer

from dialectic_mcp.cli.common import console


def register(app: typer.Typer) -> None:
    """Add `demo` to the "Run" panel."""
    app.command(rich_help_panel="Run", epilog="Example: dialectic demo")(demo)


def demo() -> None:
    """Show a reviewed push, then a false claim, a pause and its terms, with the real hook in a scratch project."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    import anyio

    from dialectic_mcp.cli import story

    with TemporaryDirectory(prefix="dialectic-demo-") as folder:
        try:
            anyio.run(story.tell, Path(folder), console())
        except* SystemExit:
            # That is how rich ends on a closed pipe, and the client's tasks wrap it.
            raise BrokenPipeError from None
