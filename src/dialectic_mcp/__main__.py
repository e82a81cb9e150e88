"""Entry points. They import nothing until they know which command runs."""

import gc
import os
import sys

# New objects between two looks for garbage. At the usual 700, the looks take a fifth of a command's time.
# A server keeps the usual, for the sake of its memory.
_COLLECT_EVERY = 20_000


def main() -> None:
    arguments = sys.argv[1:]
    command = _light_command(arguments)
    if command == "hook":
        # The process ends with its one event.
        gc.disable()
        # Pydantic would search every installed package for a plugin.
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
        from dialectic_mcp.hook import process

        process.run(arguments)
        # The host waits for the exit, so it must not wait for a thread that is stuck on the database.
        os._exit(0)
    if command == "wrap":
        from dialectic_mcp.wrap.process import run

        # A thread may still be reading from the host.
        os._exit(run(arguments))
    if not arguments and "CLAUDE_PROJECT_DIR" in os.environ and not os.isatty(0):
        # Another host has run Claude Code's entry without its `args`. The help's exit code would deny the call.
        print(
            "dialectic: no command was given, so nothing was checked. Run `dialectic doctor`.",
            file=sys.stderr,
        )
        return

    _run(arguments)


def serve() -> None:
    _run(["serve", *sys.argv[1:]])


def _run(arguments: list[str]) -> None:
    """Run a command. A stdio server with a URL only passes calls on, so it loads neither typer nor a config."""
    if arguments[:1] != ["serve"]:
        gc.set_threshold(_COLLECT_EVERY)
    elif not {"--http", "--help", "-h"} & {*arguments}:
        from dialectic_mcp.hook.options import read_options

        options = read_options(arguments, os.environ)
        if options.remote and not options.problem:
            from dialectic_mcp.server import bridge

            bridge.serve(options.remote)
            return

    from dialectic_mcp.cli.app import run
    from dialectic_mcp.machine import ctrl_z

    ctrl_z.handle()
    try:
        run(arguments)
    finally:
        # Or Python would look through all that was imported once more, only to exit.
        gc.freeze()


def _light_command(arguments: list[str]) -> str:
    """Name the command, unless its help is asked for.

    `hook` and `wrap` go round typer, which is slow to load and answers a bad flag with 2: for a hook, a denial.
    """
    from dialectic_mcp.hook.options import FLAGS

    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    at = 0
    while at < len(own) and own[at].startswith("-"):
        at += 2 if own[at] in FLAGS else 1
    return "" if at >= len(own) or {"--help", "-h"} & {*own} else own[at]


if __name__ == "__main__":
    main()
