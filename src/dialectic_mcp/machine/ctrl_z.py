"""Letting Ctrl-Z stop a process only while no other process waits for it.

Ctrl-Z sends SIGTSTP to a host and to all that it started. Nothing can take SQLite's lock from a stopped
process, so a stop inside a write would hold up every other window. The stop is therefore put off until
each `postponed` block has ended.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# While a stop is due, a new block gives those under way this many seconds to end. It cannot wait for ever,
# because one of them may depend on it.
_GIVING_WAY = 0.1

# Called just before the process stops.
before_stop: list[Callable[[], None]] = []

# Re-entrant, since the signal's handler may interrupt the main thread while that holds it.
_lock = threading.RLock()
_blocks = 0
_stop_is_due = False


def handle() -> None:
    """Take over SIGTSTP. Call it in the main thread, before any other starts."""
    if sys.platform == "win32" or signal.getsignal(signal.SIGTSTP) is not signal.SIG_DFL:
        return
    # No shell would continue the group of a session's leader, so the system does not stop it either.
    if os.getpgrp() == os.getsid(0):
        return
    # A blocked SIGCONT still continues the process, and then stays pending until the next signal to stop.
    # So it is pending exactly if it came last, which the order of Python's handlers would not tell.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCONT})
    signal.signal(signal.SIGTSTP, _on_signal)


@contextmanager
def postponed() -> Iterator[None]:
    """Keep Ctrl-Z from stopping the process during the block, which must not wait for a person or a pipe."""
    global _blocks
    if _stop_is_due:
        time.sleep(_GIVING_WAY)
    with _lock:
        _blocks += 1
    try:
        yield
    finally:
        with _lock:
            _blocks -= 1
            _stop_if_free()


def _on_signal(*_: object) -> None:
    global _stop_is_due
    with _lock:
        _stop_is_due = True
        _stop_if_free()


def _stop_if_free() -> None:
    """Stop the process if that is due, no block is under way, and it has not been continued meanwhile."""
    global _stop_is_due
    if sys.platform == "win32" or not _stop_is_due or _blocks:
        return
    _stop_is_due = False
    for prepare in before_stop:
        prepare()
    if signal.SIGCONT not in signal.sigpending():
        # Sent to this very thread, it takes effect before the lock is released.
        signal.raise_signal(signal.SIGSTOP)
