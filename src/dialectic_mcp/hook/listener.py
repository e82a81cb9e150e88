"""The other end of the hook's socket, in a stdio server or a relay. The rules load with the first event."""

import hmac
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from dialectic_mcp.hook import handover
from dialectic_mcp.hook.doors import Door, open_door
from dialectic_mcp.hook.options import PASSED, Options, Remote
from dialectic_mcp.machine import ctrl_z
from dialectic_mcp.machine.location import Location
from dialectic_mcp.machine.logs import logger

if TYPE_CHECKING:
    from dialectic_mcp.hook.local import LocalService
    from dialectic_mcp.settings import Settings

# Puts a page of the console before the user, without waiting.
ShowPage = Callable[["Settings", str], None]
# How many fields every hook sends between the service's name and the event.
FIELDS = 6 + len(PASSED)
# Seconds between two looks at whether a server's socket is still there.
LOOK_EVERY = 0.5


class Answerer(Protocol):
    """What answers the hooks that ask for `name`, each of which sends this many `fields` and its event."""

    name: bytes
    fields: int

    def answer(self, fields: list[str], event: bytes) -> bytes:
        """Return what the hook is to print."""


@contextmanager
def listening(db: Location, show: ShowPage | None = None) -> Iterator[None]:
    """Answer the hooks of this database meanwhile. Without a socket they answer for themselves."""
    with closing(_Database(db, show)) as database, answering_hooks(database, renewing=True):
        yield


@contextmanager
def answering_hooks(answerer: Answerer, *, renewing: bool = False) -> Iterator[Path | None]:
    """Pass the events of hooks to `answerer` meanwhile, and yield the socket's file, if one could be opened.

    With `renewing`, a socket that is deleted is made again.
    """
    with closing(_Listener(answerer)) as listener:
        listener.open()
        if renewing:
            threading.Thread(target=listener.keep_open, daemon=True).start()
        yield listener.door.path if listener.door else None


def options_in(fields: list[str], db: str, remote: Remote | None = None) -> Options:
    """Rebuild a hook's options from the fields that every hook sends."""
    config, usual_config, agent, host, _, _, *passed = fields[:FIELDS]
    variables = dict(zip(PASSED, passed, strict=True))
    return Options(db, config, usual_config, agent, host, passed=variables, remote=remote)


class _Listener:
    """A socket, and the threads that answer at it."""

    def __init__(self, answerer: Answerer) -> None:
        self.answerer = answerer
        self.door: Door | None = None
        self._closed = threading.Event()
        self._changing = threading.Lock()
        # Hooks would wait for the greeting of a stopped server. `keep_open` makes the socket again.
        ctrl_z.before_stop.append(self._hide)

    def open(self) -> None:
        """Make a socket in place of any earlier one. If that fails, hooks answer for themselves."""
        with ctrl_z.postponed(), self._changing, suppress(OSError):
            where = handover.folder(create=True)
            if where is None or self._closed.is_set():
                return
            self._shut()
            self.door = open_door(Path(where), self.answerer.name)
            threading.Thread(target=self._accept, args=(self.door,), daemon=True).start()

    def keep_open(self) -> None:
        """Until it is closed, make the socket again whenever it is missing."""
        while not self._closed.wait(LOOK_EVERY):
            if not (self.door and self.door.is_open and os.path.exists(self.door.path)):  # noqa: PTH110
                self.open()

    def close(self) -> None:
        ctrl_z.before_stop.remove(self._hide)
        with self._changing:
            self._closed.set()
            self._shut()

    def _shut(self) -> None:
        if self.door:
            self.door.shut()

    def _hide(self) -> None:
        if self.door:
            self.door.hide()

    def _accept(self, door: Door) -> None:
        with door.socket:
            with suppress(OSError, RuntimeError):
                while door.is_open:
                    # Windows reports here a caller that has already hung up.
                    with suppress(ConnectionError):
                        hook = door.socket.accept()[0]
                        threading.Thread(target=self._serve, args=(door, hook), daemon=True).start()
            # Once it accepts no more, hooks must not wait for a greeting.
            door.shut()

    def _serve(self, door: Door, hook: socket.socket) -> None:
        # A hook that has been greeted waits for its answer.
        with ctrl_z.postponed(), hook, suppress(OSError):
            hook.settimeout(handover.ANSWER_SECONDS)
            # Whoever takes the port of a door that has shut may be sent its key, which must then be worthless.
            if not (hmac.compare_digest(hook.recv(len(door.key)), door.key) and door.is_open):
                return
            hook.sendall(door.greeting)
            with hook.makefile("rb") as incoming:
                parts = incoming.read(2 * handover.LARGEST).split(handover.END, self.answerer.fields + 1)
            if len(parts) == self.answerer.fields + 2 and parts[0] == self.answerer.name:
                try:
                    output = self.answerer.answer([os.fsdecode(part) for part in parts[1:-1]], parts[-1])
                except Exception:
                    # The hook's own process may do better, as after an upgrade under this one.
                    logger().exception("hook_failed")
                else:
                    hook.sendall(output + handover.END)


class _Database:
    """Answers hooks from the database of this server."""

    fields = FIELDS

    def __init__(self, db: Location, show: ShowPage | None) -> None:
        self.db, self._show = db, show
        self.name = handover.service_name(db.target)
        self._local: LocalService | None = None

    def close(self) -> None:
        if self._local:
            self._local.close()

    def answer(self, fields: list[str], event: bytes) -> bytes:
        from dialectic_mcp.hook.local import LocalService

        self._local = self._local or LocalService(self._show)
        attempt, until = fields[4:6]
        return self._local.answer(options_in(fields, self.db.target), attempt, event, float(until))
