"""Where a server waits for hooks: at a Unix socket, or on Windows at a port. `handover` has the protocol."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from dialectic_mcp.hook import handover


class Door:
    """A listening socket, which hooks find by a file in the user's private folder."""

    def __init__(self, path: Path, listening: socket.socket, key: bytes, greeting: bytes) -> None:
        self.path, self.socket = path, listening
        self.key, self.greeting = key, greeting
        self.is_open = True

    def shut(self) -> None:
        """Take no more hooks, and end any wait in `accept`."""
        self.is_open = False
        self.hide()
        # Closing alone does not end that wait on Linux.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def hide(self) -> None:
        """Remove the file, so that no more hooks come."""
        with suppress(OSError):
            self.path.unlink()


class _Port(Door):
    """A port on loopback. Its file has the port and the secrets, and stays open to show that the server lives."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, socket.socket(), os.urandom(16).hex().encode(), os.urandom(16).hex().encode())
        try:
            if sys.platform == "win32":
                # Otherwise Windows may let another process bind the same port.
                self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            self.socket.bind((handover.LOOPBACK, 0))
            self.socket.listen()
            self._file = path.open("xb", buffering=0)
            self._file.write(b"%d %s %s" % (self.socket.getsockname()[1], self.key, self.greeting))
        except OSError:
            self.socket.close()
            raise

    def shut(self) -> None:
        super().shut()
        # On Windows only closing ends the wait.
        self.socket.close()

    def hide(self) -> None:
        self._file.close()
        super().hide()


def open_door(folder: Path, name: bytes) -> Door:
    """Listen for the hooks that ask for `name`."""
    _sweep(folder)
    path = folder / f"{handover.prefix(name)}{os.urandom(3).hex()}-{os.getpid()}"
    if handover.BY_PORT:
        return _Port(path)
    return Door(path, socket.create_server(str(path), family=socket.AF_UNIX), b"", handover.GREETING)


def _sweep(folder: Path) -> None:
    """Remove the files of servers that were killed."""
    for path in folder.iterdir():
        pid = path.name.rpartition("-")[2]
        if not pid.isdecimal():
            continue
        if handover.BY_PORT:
            handover.remove_unless_held(str(path))
        elif not _lives(int(pid)):
            path.unlink(missing_ok=True)


def _lives(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True
