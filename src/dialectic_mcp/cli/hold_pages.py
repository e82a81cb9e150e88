"""Showing a held call in the user's browser, from the process that judged it. The console starts with the first."""

import subprocess
import sys
import threading
import time
from typing import TYPE_CHECKING

from dialectic_mcp.cli.common import plain
from dialectic_mcp.machine.logs import logger

if TYPE_CHECKING:
    from starlette.types import Receive, Scope, Send

    from dialectic_mcp.settings import Settings
    from dialectic_mcp.web.console.app import Console
    from dialectic_mcp.web.console.entrances import OneTimeLink

# Seconds in which a tab that was asked for is still expected to appear.
EXPECTED = 60.0
# A process of its own opens the link, so that nothing of the browser's reaches the protocol's streams.
_OPENER = "import sys, webbrowser; webbrowser.open(sys.stdin.read())"


class HoldPages:
    """Opens a hold's page, unless a tab of this console is open or on its way. An open tab shows new holds itself."""

    def __init__(self) -> None:
        self._entrance: OneTimeLink | None = None
        self._console: Console
        self._showing = threading.Lock()
        self._open_tabs = 0
        self._expected_until = 0.0

    def show(self, settings: "Settings", page: str) -> None:
        """Have the page shown. This returns at once."""
        threading.Thread(target=self._show, args=(settings, page), daemon=True).start()

    def _show(self, settings: "Settings", page: str) -> None:
        with self._showing:
            if self._open_tabs or time.monotonic() < self._expected_until:
                return
            try:
                self._entrance = self._entrance or self._start_console(settings)
                self._expected_until = time.monotonic() + EXPECTED
                opener = _start_browser(self._entrance.new_link(then=page))
            except Exception as error:
                logger().error("hold_not_shown", cause=str(error))
                return
        opener.wait()

    def _start_console(self, settings: "Settings") -> "OneTimeLink":
        """Serve the console on a free port of loopback for as long as this process lives."""
        import asyncio

        from dialectic_mcp.server import http_process
        from dialectic_mcp.server.http_names import Names
        from dialectic_mcp.server.runtime import Runtime
        from dialectic_mcp.web.console.app import Console
        from dialectic_mcp.web.console.entrances import OneTimeLink

        listener = http_process.listen("127.0.0.1", 0)
        entrance = OneTimeLink(listener.getsockname()[1])
        self._console = Console(Runtime(settings), Names(()), entrance, plain)
        serving = http_process.run(self, listener, lambda: None, self._console.release)
        threading.Thread(target=asyncio.run, args=(serving,), daemon=True).start()
        return entrance

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        """Pass a request to the console, and count the event streams, of which open tabs hold one."""
        if scope["path"] != "/events":
            await self._console(scope, receive, send)
            return
        self._open_tabs += 1
        self._expected_until = 0.0
        try:
            await self._console(scope, receive, send)
        finally:
            self._open_tabs -= 1


def _start_browser(link: str) -> "subprocess.Popen[bytes]":
    """Start the opener in a session of its own, so that a host which ends its servers leaves the browser alone."""
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPENER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert opener.stdin
    with opener.stdin:
        opener.stdin.write(link.encode())
    return opener
