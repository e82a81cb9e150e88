"""The real Claude Code in a terminal of its own, driven by a model on loopback."""

import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager

from tests import tools
from tests.hosts.scripted_claude import scripted_model

KEY = "unused"
PATIENCE = 90


class Terminal:
    def __init__(self, socket, environment):
        self.program = shutil.which("tmux") or tools.missing("tmux", "install it and put it on PATH")
        self.socket, self.environment = socket, environment

    def tmux(self, *arguments, check=True):
        command = [self.program, "-u", "-f", "/dev/null", "-S", self.socket, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=check
        ).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    def wait_for(self, text):
        """Return the screen once it shows this text."""
        give_up = time.monotonic() + PATIENCE
        while text not in (screen := self.screen()):
            assert time.monotonic() < give_up, f"no {text!r} in:\n{screen}"
            time.sleep(0.1)
        return screen

    def answer(self, question, key):
        """Press a key until the question is gone. A prompt ignores keys for a moment after it opens."""
        give_up = time.monotonic() + PATIENCE
        while question in (screen := self.screen()):
            assert time.monotonic() < give_up, f"{key} does not answer:\n{screen}"
            self.press(key)
            time.sleep(0.7)


@contextmanager
def claude_in_terminal(calls, environment, folder, allowed, mode="default"):
    """Start a conversation whose model makes each (tool, input) call in turn. None ends a turn."""
    claude = [tools.claude(), "Go.", "--permission-mode", mode, "--allowedTools", allowed]
    # The path of a socket has to be short.
    with scripted_model(calls) as model, tempfile.TemporaryDirectory() as short:
        api = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}", "ANTHROPIC_API_KEY": KEY}
        terminal = Terminal(f"{short}/tmux", environment | api | {"LANG": "C.UTF-8"})
        threading.Thread(target=model.serve_forever, args=(0.05,), daemon=True).start()
        try:
            terminal.tmux("new-session", "-d", "-x", 200, "-y", 100, "-c", folder, *claude)
            yield terminal
        finally:
            terminal.tmux("kill-server", check=False)
            model.shutdown()
