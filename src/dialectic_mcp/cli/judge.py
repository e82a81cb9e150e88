"""The child that judges a relay's calls while no server runs. It lives until the relay closes its input.

It reads one event a line, after the name of its attempt, and writes one answer a line. Meanwhile it listens as
a server does, so that the relays of other servers need no child of their own.
"""

import os
import sys
import time
from contextlib import ExitStack, suppress

from dialectic_mcp.cli.hold_pages import HoldPages
from dialectic_mcp.hook.listener import listening
from dialectic_mcp.hook.local import LocalService
from dialectic_mcp.hook.options import EVENT_SECONDS, read_options
from dialectic_mcp.machine import ctrl_z
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.wrap.judging import HOST


def main() -> None:
    """Answer the events on stdin. The relay has put its options into this process's variables."""
    ctrl_z.handle()
    options, pages = read_options(["--host", HOST], os.environ), HoldPages()
    with ExitStack() as stack:
        service = LocalService(pages.show)
        stack.callback(service.close)
        # Each answer says what is wrong with a database's address.
        with suppress(Refusal):
            stack.enter_context(listening(locate(options.db), pages.show))
        for line in sys.stdin.buffer:
            attempt, _, event = line.partition(b" ")
            answer = service.answer_surely(options, attempt.decode(), event, time.time() + EVENT_SECONDS)
            sys.stdout.buffer.write(answer + b"\n")
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError, KeyboardInterrupt):
        main()
    # A thread may be stuck on the database.
    os._exit(0)
