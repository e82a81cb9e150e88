"""`dialectic hook`: read one event, have it answered, and print the answer.

This runs twice for every tool call. Up to the server's answer it imports only modules that are
built in or that Python has already loaded, as do `options` and `handover`.
"""

import os
import select
import sys
import time

from dialectic_mcp.hook import handover
from dialectic_mcp.hook.options import EVENT_SECONDS, Options, read_options

READING_SECONDS = 3.0
# Of a longer event, only this much and its end are kept.
LARGEST = 32 << 20
_END = 1 << 20
_BROKEN = b'{"systemMessage": "The dialectic hook failed, and checked nothing. Run `dialectic doctor`."}'
_NO_RULES = (
    "Dialectic's hook cannot run its rules ({}). Run `dialectic doctor`, or install the package again."
)


def run(arguments: list[str]) -> None:
    """Never raises: a host would take some exit statuses for a denial."""
    until = time.time() + EVENT_SECONDS
    try:
        options, event = read_options(arguments, os.environ), _read_event()
        try:
            output = _answer(options, event, until)
        except Exception as error:
            output = _answer_without_rules(options, event, error)
    except Exception:
        output = _BROKEN
    try:
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    except (OSError, AttributeError):
        return


def _answer(options: Options, event: bytes, until: float) -> bytes:
    # It names this run, so that a second attempt at the event can tell what the first one did.
    attempt = os.urandom(8).hex()
    output = None if options.problem else handover.ask(options, attempt, event)
    if output is None and options.remote:
        from dialectic_mcp.hook.remote import asking, relay

        output = asking.answer(options, attempt, event, until)
        relay.start(options)
    elif output is None:
        from dialectic_mcp.hook.local import answer_here
        from dialectic_mcp.machine import ctrl_z

        ctrl_z.handle()
        output = answer_here(options, attempt, event, until)
    return output


def _answer_without_rules(options: Options, raw: bytes, error: Exception) -> bytes:
    """Deny all but reading and asking the user, since not even a pause can be looked up.

    The hosts' adapters need no library, so they still load where a dependency is broken.
    """
    from dialectic_mcp.hosts import HOSTS
    from dialectic_mcp.rules.observation.model import Answer

    host = HOSTS.get(options.host, HOSTS["claude-code"])
    event = host.parse(raw)
    cause = _NO_RULES.format(type(error).__name__)
    if event.moment == "before" and not all(call.harmless for call in event.calls):
        return host.render(event, Answer(denial=f"{cause} Stop, and tell the user.", notice=cause))
    return host.render(event, Answer(notice=cause))


def _read_event() -> bytes:
    """What has come by the end of stdin, or of the time for it."""
    kept, end = bytearray(), b""
    give_up = time.monotonic() + READING_SECONDS
    while (left := give_up - time.monotonic()) > 0:
        # Windows can wait only for sockets.
        if os.name != "nt" and not select.select([0], [], [], left)[0]:
            break
        if not (chunk := os.read(0, 1 << 16)):
            break
        if len(kept) < LARGEST:
            kept += chunk
        else:
            end = end[-_END:] + chunk
    return bytes(kept) + end
