"""A process that keeps the rules loaded for the hooks of one remote server, and exits when it is idle.

It has no token and no state of its own: each hook brings its options. So it can be ended at any time.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from dialectic_mcp.hook import handover, listener
from dialectic_mcp.hook.options import Options, Remote, read_options
from dialectic_mcp.hook.remote import asking

IDLE_SECONDS = 300.0
_LOOK_EVERY = 1.0
if sys.platform == "win32":
    # Windows has no sessions. A console of its own, unseen, keeps the relay from ending with the host's.
    _APART = subprocess.CREATE_NO_WINDOW
else:
    _APART = 0


def start(options: Options) -> None:
    """Start a relay for the next events, if one could be reached. It outlives the hook, and holds none of its pipes."""
    if not options.remote or options.problem or not _idle_seconds() or not handover.folder(create=True):
        return
    variables = {name: value for name, value in os.environ.items() if name != "DIALECTIC_TOKEN"}
    # The URL is not yet checked, and could hold a password, so it is no argument.
    variables["DIALECTIC_URL"] = options.remote.url
    with suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env=variables,
            start_new_session=True,
            creationflags=_APART,
        )


class _Relay:
    fields = listener.FIELDS + 4

    def __init__(self, remote: Remote) -> None:
        self.name = handover.relay_name(remote)
        self.url = remote.url
        self.used_at = time.monotonic()

    def answer(self, fields: list[str], event: bytes) -> bytes:
        self.used_at = time.monotonic()
        allow_http, token, token_file, last_seen_folder = fields[listener.FIELDS :]
        remote = Remote(self.url, bool(allow_http), token, token_file, last_seen_folder)
        return asking.answer(listener.options_in(fields, "", remote), fields[4], event, float(fields[5]))


def _idle_seconds() -> float:
    """How long a relay stays. With 0 none is started."""
    try:
        return max(0.0, float(os.environ.get("DIALECTIC_RELAY_SECONDS", "")))
    except ValueError:
        return IDLE_SECONDS


def _serve(remote: Remote, folder: str) -> None:
    """Answer hooks until none has come for a while, or the socket is removed. Of several relays, one stays."""
    relay = _Relay(remote)
    lock = Path(folder, f"lock-{handover.prefix(relay.name)}relay")
    with lock.open("a") as held:
        try:
            _lock(held.fileno())
        except OSError:
            return
        with listener.answering_hooks(relay) as door:
            while door and door.exists() and time.monotonic() - relay.used_at < _idle_seconds():
                time.sleep(_LOOK_EVERY)
        # Windows removes no file that is open. The next relay locks the same one.
        with suppress(OSError):
            lock.unlink()


def _lock(descriptor: int) -> None:
    """Lock an open file until it is closed. Raise OSError if another process has."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


if (
    __name__ == "__main__"
    and (server := read_options([], os.environ).remote)
    and (place := handover.folder())
):
    _serve(server, place)
