"""The demo command."""

from dialectic_mcp.cli.common import console


def demo() -> None:
    """Show a reviewed push, then a false claim, a pause and its terms, with the real hook in a scratch project.

    Example: dialectic demo
    """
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
