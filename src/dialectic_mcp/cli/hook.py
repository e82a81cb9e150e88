"""The hook's place in the help. `__main__` runs it without loading the command line."""

import typer

from dialectic_mcp.hook.options import ALLOW_HTTP, ALLOW_HTTP_HELP, FLAGS


def register(app: typer.Typer) -> None:
    flags = {f"{flag} {flag[2:].upper()}": meaning for flag, meaning in FLAGS.items()}
    flags[ALLOW_HTTP] = ALLOW_HTTP_HELP
    app.command(
        rich_help_panel="Connect a host",
        epilog="\n\n".join(f"{flag}: {meaning}" for flag, meaning in flags.items()),
        # The hook reads its own flags, and answers a wrong one with a warning.
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(hook)


def hook(context: typer.Context) -> None:
    """Answer one of a host's events on stdin. `install claude-code` sets this up.

    It prints nothing to let a call through, and always exits with 0.

    Example: dialectic hook --agent builder < event.json
    """
    from dialectic_mcp.hook.process import run

    run(context.args)
