"""Having a call judged, and its result recorded: by a running server, or else by a child process."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

from dialectic_mcp.hook import handover
from dialectic_mcp.hook.options import EVENT_SECONDS, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The name under which `hosts.relayed` reads these events.
HOST = "wrap"
# Seconds for the child's answer. It keeps to the deadline of an event, but may first have to start.
_CHILD_SECONDS = EVENT_SECONDS + 10
_UNJUDGED = "Dialectic could not judge this call, so it was not made. Ask the user to run `dialectic doctor`."


class Judge:
    """Answers the events of one wrapped server."""

    def __init__(self, server: str, options: Options, folder: str) -> None:
        self._options = options
        # Some hosts name the conversation in a variable of their servers.
        variables = {name: value for name, value in os.environ.items() if name.endswith("_SESSION_ID")}
        variables |= options.passed
        self._fields = {"server": server, "folder": folder, "cwd": os.getcwd(), "variables": variables}  # noqa: PTH109
        self._child: subprocess.Popen[bytes] | None = None
        self._asking = threading.Lock()

    def ask(self, attempt: str, **fields: "Any") -> dict[str, str]:
        """Return any `denial`, `advice` and `notice` for an event. What nobody could judge is denied."""
        try:
            event = json.dumps(self._fields | fields).encode()
            output = handover.ask(self._options, attempt, event) or self._ask_child(attempt, event)
            answer: dict[str, str] = json.loads(output)
        except (OSError, ValueError, RecursionError):
            return {"denial": _UNJUDGED, "notice": _UNJUDGED}
        return answer

    def close(self) -> None:
        """End the child, if there is one."""
        child, self._child = self._child, None
        if child is None:
            return
        with suppress(OSError, ValueError, subprocess.TimeoutExpired):
            child.communicate(timeout=1)
        child.kill()
        child.wait()

    def _ask_child(self, attempt: str, event: bytes) -> bytes:
        """Send one line and read one. A child that fails or hangs is ended, and the next event gets another."""
        with self._asking:
            if self._child is None or self._child.poll() is not None:
                self._child = self._start_child()
            child = self._child
            assert child.stdin
            assert child.stdout
            deadline = threading.Timer(_CHILD_SECONDS, child.kill)
            deadline.start()
            try:
                child.stdin.write(b"%s %s\n" % (attempt.encode(), event))
                child.stdin.flush()
                return child.stdout.readline()
            finally:
                deadline.cancel()

    def _start_child(self) -> subprocess.Popen[bytes]:
        # The database's address may have a password, so it is no argument.
        options = self._options
        chosen = {"DB": options.db, "CONFIG": options.config, "AGENT": options.agent, "URL": ""}
        variables = os.environ | {f"DIALECTIC_{name}": value for name, value in chosen.items()}
        command = [sys.executable, "-P", "-m", "dialectic_mcp.cli.judge"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
