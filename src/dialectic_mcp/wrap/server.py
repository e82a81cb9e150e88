"""The wrapped server's process, and making sure that nothing of it outlives the relay."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

# Seconds that the server has to end by itself once its input is closed, and again once it is told to.
GRACE = 2
# Ends the server's group when the relay's pipe closes, which happens even if the relay is killed.
_GUARD = f"trap '' TERM; read -r _; kill -TERM 0; sleep {GRACE}; kill -KILL 0"


class Server:
    """A server in a process group of its own, since `npx` and the like run the real one as a grandchild."""

    def __init__(self, command: list[str]) -> None:
        """Start it with this process's variables, folder and stderr. Raises OSError if it cannot be started."""
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._guard = None
        if sys.platform == "win32":
            from shutil import which

            # Windows finds a script such as npx.cmd only by its whole name.
            command = [which(command[0]) or command[0], *command[1:]]
        else:
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD], stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0
            )
        try:
            group = self._guard.pid if self._guard else None
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=group)
        except OSError:
            if self._guard:
                self._guard.kill()
            raise
        assert self._process.stdin
        assert self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout

    def wait(self) -> int:
        """Wait for its end, end whatever it has left running, and return its status as a shell would."""
        status = self._process.wait()
        self._end(at_once=False)
        return 128 - status if status < 0 else status

    def stop(self, after: float = 0) -> None:
        """Have it told to end after so many seconds, and killed if it does not. This returns at once."""
        threading.Timer(after, self._end, kwargs={"at_once": False}).start()
        threading.Timer(after + GRACE, self.close).start()

    def close(self) -> None:
        """Kill all that is left of it."""
        self._end(at_once=True)

    def _end(self, *, at_once: bool) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                if self._process.poll() is None:
                    tree = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
                    subprocess.run(tree, capture_output=True, check=False)
            elif self._guard:
                # The guard is never waited for, so no other process can come to have its number.
                os.killpg(self._guard.pid, signal.SIGKILL if at_once else signal.SIGTERM)
