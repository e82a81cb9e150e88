"""The hook's place in the help. `__main__` runs it without loading the command line."""

from typing import Any

import typer

from dialectic_mcp.hook.options import ALLOW_HTTP, ALLOW_HTTP_HELP, FLAGS

_FLAGS = {f"{flag} {flag[2:].upper()}": meaning for flag, meaning in FLAGS.items()}
_FLAGS[ALLOW_HTTP] = ALLOW_HTTP_HELP
# The hook reads its own flags, and answers a wrong one with a warning. So typer only lists them.
SETTINGS: dict[str, Any] = {
    "epilog": "\n\n".join(f"{flag}: {meaning}" for flag, meaning in _FLAGS.items()),
    "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True},
}


def hook(context: typer.Context) -> None:
    """Answer one of a host's events on stdin. `install` sets this up.

    It prints nothing to let a call through, and always exits with 0.

    Example: dialectic hook --agent builder < event.json
    """
    from dialectic_mcp.hook.process import run

    run(context.args)
