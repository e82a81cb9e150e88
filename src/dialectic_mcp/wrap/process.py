"""`dialectic wrap`: read the command line, start the server, and relay until one side has gone."""

# ruff: noqa: PTH109, PTH111, PTH112, PTH117

import os
import signal
import sys
from contextlib import closing

from dialectic_mcp.hook.options import EMPTY_ARGS, Options, read_options
from dialectic_mcp.wrap.judging import HOST, Judge
from dialectic_mcp.wrap.relay import Relay
from dialectic_mcp.wrap.server import Server

FLAGS = ("--db", "--config", "--agent")
USAGE = "dialectic wrap NAME [--db PATH|URL] [--config FILE] [--agent NAME] -- COMMAND..."
# What a shell reports for a wrong command line, and for a program that it cannot start.
_WRONG_USE, _NOT_STARTED = 2, 127


def run(arguments: list[str]) -> int:
    """Return the status to exit with, which is the server's. `arguments` follow the program's name."""
    try:
        name, options, command = read_command_line(arguments)
    except ValueError as error:
        print(f"usage: {error}. Run it as: {USAGE}", file=sys.stderr)
        return _WRONG_USE
    try:
        server = Server(command)
    except OSError as error:
        print(f"dialectic wrap: cannot start {command[0]!r}: {error.strerror}.", file=sys.stderr)
        return _NOT_STARTED
    with closing(Judge(name, options, _folder_of(command))) as judge, closing(server):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: server.stop())
        return Relay(sys.stdin.buffer, sys.stdout.buffer, server, judge).run()


def read_command_line(arguments: list[str]) -> tuple[str, Options, list[str]]:
    """Return the server's name, this program's options and the server's command. Raises ValueError with the cause."""
    if "--" not in arguments[:-1]:
        raise ValueError("the server's command is missing")
    end = arguments.index("--")
    own, flags, words = [word for word in arguments[:end] if word != EMPTY_ARGS], [], []
    while own:
        word = own.pop(0)
        flag, equals, _ = word.partition("=")
        if flag in FLAGS:
            flags += [word] if equals or not own else [word, own.pop(0)]
        elif word.startswith("-"):
            raise ValueError(f"it takes no {flag}")
        else:
            words.append(word)
    if len(words) != 2 or not words[1].strip():
        raise ValueError("it takes one name for the server")
    options = read_options([*flags, "--host", HOST], os.environ)
    if options.problem:
        raise ValueError(options.problem)
    if options.remote:
        raise ValueError("DIALECTIC_URL is set, but it works only on a database. Name one with --db")
    return words[1], options, arguments[end + 1 :]


def _folder_of(command: list[str]) -> str:
    """Find where the server takes relative paths from: the first folder that it is given, or else the current one."""
    given = (os.path.expanduser(word) for word in command[1:])
    return next((each for each in given if os.path.isabs(each) and os.path.isdir(each)), os.getcwd())
